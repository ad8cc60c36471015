"""How long the quickstart, the plugin and the quick commands take to start."""

import sys
from pathlib import Path
from tempfile import TemporaryDirectory

from benchmarks.measuring import EXANTE, PROJECT, PYTEST, added, commands, quickstart, show

BARE = "import polars, scipy.stats\n\n\ndef test_it():\n    assert polars and scipy.stats\n"
WITHOUT = ["-p", "no:exante"]


def main(repeats: int = 15) -> None:
    with quickstart() as root:
        (root / "test_bare.py").write_text(BARE)
        (study, _), (bare, _) = commands(root, PYTEST, [*PYTEST[:-1], *WITHOUT, "test_bare.py"], repeats=repeats)
    show("quickstart: times a pytest run that imports polars and scipy.stats", study / bare, "x", most=1.5)
    with TemporaryDirectory() as folder:
        (Path(folder) / "test_it.py").write_text("def test_it():\n    assert 1 + 1 == 2\n")
        # These come with exante, and so count against it.
        alone = [*PYTEST[:-1], *WITHOUT, "-p", "no:pytest-bdd", "-p", "no:allure_pytest", "-p", "no:hypothesispytest"]
        own, brought = (added(Path(folder), PYTEST[:-1], bare) for bare in ([*PYTEST[:-1], *WITHOUT], alone))
    show("the plugin: added to a pytest run with no studies", 1000 * own, "ms", most=50)
    show("  with the plugins of pytest-bdd, Allure and Hypothesis", 1000 * brought, "ms")
    quick = [[*EXANTE, "check"], [*EXANTE, "--help"]]
    (peer, _), *runs = commands(PROJECT, [sys.executable, "-c", "import pytest"], *quick, repeats=repeats)
    for command, (seconds, _) in zip(quick, runs, strict=True):
        show(f"exante {command[-1]}, in this repository: times importing pytest", seconds / peer, "x", most=3)
