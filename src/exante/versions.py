"""The versions of what a verdict's numbers depend on."""

import platform
from functools import cache
from importlib.metadata import version


@cache
def versions() -> dict[str, str]:
    libraries = ("pytest-exante", "numpy", "scipy", "polars", "statsmodels")
    return {"python": platform.python_version()} | {name: version(name) for name in libraries}
