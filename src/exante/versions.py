"""The versions of what a verdict's numbers depend on."""

import platform
from importlib.metadata import version


def versions() -> dict[str, str]:
    libraries = ("pytest-exante", "numpy", "scipy", "polars", "statsmodels")
    return {"python": platform.python_version()} | {name: version(name) for name in libraries}
