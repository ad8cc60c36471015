"""Ten clauses on a million rows, against a script that only loads the file and imports scipy.stats."""

import sys

import numpy as np
import polars as pl

from benchmarks.measuring import PYTEST, commands, show, workspace

ARMS = np.array(["control", "treated", "placebo", "active"])
PLAN = """
    Background:
      Given the table "trials" from "{file}"
      And the column "correct" is outcome == "correct"

    @gate
    Scenario: G1 Each item once in each arm
      Given one row per "item" and "arm"
      Then it passes if all(latency > 0)
      And it fails otherwise

    @gate
    Scenario: G2 The arms are alike in size
      Given for each "arm"
      When "rows" is computed as count()
      Then it passes if count(rows) == 4 and min(rows) == max(rows)
      And it fails otherwise

    @exclusion
    Scenario: X1 Slow trials
      Given exclusions are counted by "arm"
      When rows where latency > mean(latency, by=arm) + 3 * sd(latency, by=arm) are excluded as "slow"

    @description
    Scenario: D1 Accuracy
      Given the outcome "correct"
      And for each "arm" and "site"
      When "accuracy" is the rate

    @description
    Scenario: D2 Latency
      Given for each "arm"
      When "typical" is computed as median(latency)

    @hypothesis
    Scenario: H1 More are correct
      Given the outcome "correct"
      And the comparison of "treated" with "control" in "arm"
      When "lift" is the Fisher exact test
        | alternative | greater |
      Then it is confirmed if lift.p < 0.05
      And it is refuted otherwise

    @hypothesis
    Scenario: H2 Item by item too
      Given the outcome "correct"
      And the comparison of "treated" with "control" in "arm"
      And pairs matched by "item"
      And incomplete pairs are left out
      When "lift" is the exact McNemar test
        | alternative | greater |
      Then it is confirmed if lift.p < 0.05
      And it is refuted otherwise

    @hypothesis
    Scenario: H3 Quicker at every site
      Given the outcome "latency"
      And the comparison of "treated" with "control" in "arm"
      And for each "site"
      When "gap" is the Welch t test
        | alternative | less |
      And the p-values of "gap" are adjusted by Holm
      Then it is confirmed if all(gap.adjusted_p < 0.05)
      And it is refuted otherwise

    @hypothesis
    Scenario: H4 Longer answers take longer
      Given the outcome "tokens" and "latency"
      When "r" is the Pearson correlation
      Then it is confirmed if r.low > 0
      And it is refuted otherwise

    @decision
    Scenario: Z1 What follows
      Then the decision is "adopt" if H1.verdict == "confirmed" and H3.verdict == "confirmed"
      And the decision is "keep" otherwise
"""


def trials(rows: int) -> pl.DataFrame:
    rng, arm = np.random.default_rng(1), np.arange(rows) % 4
    columns = {
        "item": np.arange(rows) // 4,
        "arm": pl.Series(ARMS)[arm],
        "site": pl.Series(["north", "south", "east", "west", "centre"])[np.arange(rows) // 4 % 5],
        "outcome": pl.Series(["wrong", "correct"])[(rng.random(rows) < 0.5 + 0.05 * (arm == 1)).astype(int)],
        "latency": rng.lognormal(0, 0.5, rows).round(4),
        "tokens": rng.integers(10, 500, rows),
    }
    return pl.DataFrame(columns).with_columns(item="item-" + pl.col("item").cast(pl.String))


def main() -> None:
    for file, kind in (("trials.jsonl", "ndjson"), ("trials.csv", "csv")):
        with workspace(PLAN.format(file=file)) as root:
            getattr(trials(1_000_000), f"write_{kind}")(root / file)
            script = [sys.executable, "-c", f"import polars, scipy.stats; polars.read_{kind}({file!r})"]
            (peer, _), (ours, peak) = commands(root, script, PYTEST)
            show(f"{file}, a million rows: times the cost of only loading it", ours / peer, "x", most=3)
            show("  peak memory", peak, "MB", most=1000)
            getattr(trials(10_000_000), f"write_{kind}")(root / file)
            show(
                "  ten million rows: times the cost of one million",
                commands(root, PYTEST, repeats=1)[0][0] / ours,
                "x",
                most=12,
            )
