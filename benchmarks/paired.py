"""A paired binary bootstrap of 100,000 pairs and 20,000 draws, against scipy.stats.bootstrap."""

import numpy as np
import polars as pl
from scipy.stats import bootstrap

from benchmarks.measuring import PYTEST, commands, execute, seconds, show, workspace
from exante.stats.bootstrap import Draws, percentile_interval
from exante.stats.tallies import of_paired_difference

PAIRS, DRAWS, PEER_DRAWS = 100_000, 20_000, 1000
PLAN = f"""
    @description
    Scenario: D1 Lift
      Given the table "pairs" from "pairs.csv"
      And the outcome "a" and "b"
      And {DRAWS} bootstrap draws of "task" with seed 1
      When "lift" is the exact McNemar test
        | alternative | greater |
"""


def main() -> None:
    rng = np.random.default_rng(1)
    a, b = rng.random(PAIRS) < 0.6, rng.random(PAIRS) < 0.5
    ends = {}

    def lift(x: np.ndarray, y: np.ndarray, axis: int) -> np.ndarray:
        return x.mean(axis=axis) - y.mean(axis=axis)

    def scipys() -> None:
        found = bootstrap((a, b), lift, paired=True, n_resamples=PEER_DRAWS, batch=50, method="percentile", rng=2)
        ends["peer"] = found.confidence_interval

    def ours() -> None:
        (draws,) = Draws(np.zeros(PAIRS, np.int64), DRAWS, 1).estimates(
            [(np.arange(PAIRS), of_paired_difference(a, b))]
        )
        interval = percentile_interval(draws, 0.95)
        ends["ours"] = [interval.low.value, interval.high.value]

    peer = seconds(scipys, 3) * DRAWS / PEER_DRAWS
    show(
        f"paired: times quicker than scipy, extrapolated from {PEER_DRAWS:,} draws",
        peer / seconds(ours, 20),
        "x",
        least=1000,
    )
    np.testing.assert_allclose(ends["ours"], ends["peer"], atol=np.ptp(ends["peer"]) / 8)
    with workspace(PLAN) as root:
        pl.DataFrame({"task": np.arange(PAIRS), "a": a, "b": b}).write_csv(root / "pairs.csv")
        show(
            "  the whole study, with parsing its plan and reading its file", peer / seconds(lambda: execute(root)), "x"
        )
        show("  peak memory of pytest features/", commands(root, PYTEST, repeats=3)[0][1], "MB", most=200)
