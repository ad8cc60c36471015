"""Rates, and comparisons of two rates."""

from math import hypot
from typing import Literal

import numpy as np
import scipy

from exante.stats.result import Alternative, Probability, Result, Truths

RateInterval = Literal["Wilson", "Clopper-Pearson"]


def rate_interval(successes: int, n: int, confidence: float, interval: RateInterval = "Wilson") -> tuple[float, float]:
    test = scipy.stats.binomtest(successes, n)
    low, high = test.proportion_ci(confidence, method="wilson" if interval == "Wilson" else "exact")
    return float(low), float(high)


def rate(x: Truths, *, interval: RateInterval = "Wilson", confidence: Probability = 0.95) -> Result:
    """The share of outcomes that are true, with its interval."""
    successes, n = int(x.sum()), len(x)
    low, high = rate_interval(successes, n, confidence, interval)
    variant = "Wilson score interval, no continuity correction" if interval == "Wilson" else "Clopper-Pearson interval"
    return Result(successes / n, low, high, n=n, extra={"count": successes}, variant=variant)


def fisher_exact(a: Truths, b: Truths, *, alternative: Alternative, confidence: Probability = 0.95) -> Result:
    """Fisher's exact test of two independent rates. The estimate is their difference, with Newcombe's interval.

    Newcombe (1998), Statistics in Medicine 17:873, method 10.
    """
    counts = np.array([[arm.sum(), (~arm).sum()] for arm in (a, b)])
    p = float(scipy.stats.fisher_exact(counts, alternative=alternative).pvalue)
    rate_a, rate_b = float(a.mean()), float(b.mean())
    (low_a, high_a), (low_b, high_b) = (rate_interval(int(arm.sum()), len(arm), confidence) for arm in (a, b))
    gap = rate_a - rate_b
    return Result(
        gap,
        max(-1.0, gap - hypot(rate_a - low_a, high_b - rate_b)),
        min(1.0, gap + hypot(high_a - rate_a, rate_b - low_b)),
        p,
        n=len(a) + len(b),
        extra={"rate_a": rate_a, "rate_b": rate_b, "n_a": len(a), "n_b": len(b)},
        variant="first rate minus second; Newcombe's two-sided Wilson-based interval; conditional exact p",
    )


def mcnemar_p(first_only: int, second_only: int, alternative: Alternative) -> float:
    """P-value of the exact McNemar test: a binomial test on the discordant pairs."""
    discordant = first_only + second_only
    if discordant == 0:
        return 1.0
    return float(scipy.stats.binomtest(first_only, discordant, alternative=alternative).pvalue)


def mcnemar_exact(a: Truths, b: Truths, *, alternative: Alternative) -> Result:
    """The exact McNemar test of two paired rates. The estimate is their difference."""
    first_only, second_only = int((a & ~b).sum()), int((b & ~a).sum())
    return Result(
        (first_only - second_only) / len(a),
        p=mcnemar_p(first_only, second_only, alternative),
        n=len(a),
        extra={"first_only": first_only, "second_only": second_only, "rate_a": a.mean(), "rate_b": b.mean()},
        variant="first rate minus second; exact binomial p on the discordant pairs, not mid-p; n counts pairs",
    )
