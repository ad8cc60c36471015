"""Krippendorff's alpha with 2,000 cluster draws, against a loop over the krippendorff package."""

import krippendorff
import numpy as np
import polars as pl

from benchmarks.measuring import execute, seconds, show, workspace
from exante.stats.agreement import alpha_tally
from exante.stats.bootstrap import Draws, percentile_interval

DRAWS, CODERS = 2000, 8
PLAN = f"""
    @description
    Scenario: D1 Agreement
      Given the table "ratings" from "ratings.csv"
      And the outcome "mark"
      And ratings of "trace" and "cell" by "coder"
      And {DRAWS} bootstrap draws of "trace" with seed 1
      When "alpha" is the Krippendorff alpha
        | level | nominal |
"""


def compare(traces: int, cells: int, target: int) -> None:
    rng = np.random.default_rng(1)
    marks = ((rng.random((traces, cells, 1)) < 0.3) ^ (rng.random((traces, cells, CODERS)) < 0.15)).astype(float)
    ends = {}

    def loop() -> None:
        picks = np.random.default_rng(2).integers(traces, size=(DRAWS, traces))
        draws = [
            krippendorff.alpha(marks[pick].reshape(-1, CODERS).T, level_of_measurement="nominal") for pick in picks
        ]
        ends["loop"] = np.quantile(draws, [0.025, 0.975])

    def ours() -> None:
        tally = alpha_tally(marks.reshape(-1, CODERS), level="nominal")
        (draws,) = Draws(np.zeros(traces, np.int64), DRAWS, 1).estimates([(np.repeat(np.arange(traces), cells), tally)])
        interval = percentile_interval(draws, 0.95)
        ends["ours"] = [interval.low.value, interval.high.value]

    peer, size = seconds(loop, 3), f"{traces:,} x {cells} x {CODERS}"
    show(f"alpha, {size}: times quicker than the loop", peer / seconds(ours, 20), "x", least=target)
    np.testing.assert_allclose(ends["ours"], ends["loop"], atol=np.ptp(ends["loop"]) / 8)
    with workspace(PLAN) as root:
        columns = dict(zip(("trace", "cell", "coder"), np.indices(marks.shape).reshape(3, -1), strict=True))
        pl.DataFrame(columns | {"mark": marks.ravel().astype(int)}).write_csv(root / "ratings.csv")
        show(
            "  the whole study, with parsing its plan and reading its file", peer / seconds(lambda: execute(root)), "x"
        )


def main() -> None:
    compare(24, 14, 100)
    compare(1000, 10, 25)
    compare(10_000, 1, 25)
