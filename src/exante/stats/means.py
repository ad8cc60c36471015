"""Means and quantiles, and comparisons of means by Student's t."""

from dataclasses import replace
from math import sqrt
from typing import Annotated, Literal, NamedTuple

import numpy as np
import scipy
from annotated_types import Gt

from exante.errors import PlanError
from exante.stats.result import (
    Alternative,
    Numbers,
    Probability,
    Result,
    difference,
    differences,
    is_constant,
    mean_of,
)

QuantileType = Literal[4, 5, 6, 7, 8, 9]
_NUMPY_NAMES: dict[
    int, Literal["interpolated_inverted_cdf", "hazen", "weibull", "linear", "median_unbiased", "normal_unbiased"]
] = {
    4: "interpolated_inverted_cdf",
    5: "hazen",
    6: "weibull",
    7: "linear",
    8: "median_unbiased",
    9: "normal_unbiased",
}
_NO_SPREAD = "the values are too few or do not vary, so there is no standard error"


class Estimate(NamedTuple):
    """An estimate whose error follows Student's t. `se` is 0 where the data cannot give one."""

    value: float
    se: float
    df: float
    variant: str

    def p(self, null: float, alternative: Alternative) -> float:
        t = difference(self.value, null) / self.se
        tail = {"greater": -t, "less": t, "two-sided": -abs(t)}[alternative]
        return float(scipy.special.stdtr(self.df, tail)) * (2 if alternative == "two-sided" else 1)

    def result(self, confidence: float, alternative: Alternative | None = None, null: float = 0) -> Result:
        variant = f"{self.variant}; two-sided t interval"
        if not self.se:
            return Result(self.value, variant=variant, reason=_NO_SPREAD)
        margin = self.se * float(scipy.special.stdtrit(self.df, (1 + confidence) / 2))
        extra: dict[str, float | None] = {"se": self.se, "df": self.df}
        extra["statistic"] = difference(self.value, null) / self.se
        p = self.p(null, alternative) if alternative else None
        return Result(self.value, self.value - margin, self.value + margin, p, extra=extra, variant=variant)


def variance_of(x: Numbers) -> float:
    return 0.0 if is_constant(x) else float(x.var(ddof=1))


def pooled_variance(a: Numbers, b: Numbers) -> float:
    return ((len(a) - 1) * variance_of(a) + (len(b) - 1) * variance_of(b)) / max(len(a) + len(b) - 2, 1)


def _one_mean(x: Numbers, variant: str = "mean") -> Estimate:
    return Estimate(mean_of(x), sqrt(variance_of(x) / len(x)), len(x) - 1, variant)


def _two_means(a: Numbers, b: Numbers, paired: bool) -> Estimate:
    if paired:
        return _one_mean(differences(a, b), "mean of first minus second; n counts pairs")
    gap, variant = difference(mean_of(a), mean_of(b)), "first mean minus second; Welch's degrees of freedom"
    parts = [variance_of(arm) / len(arm) for arm in (a, b)]
    if min(len(a), len(b)) < 2 or not sum(parts):
        return Estimate(gap, 0, 0, variant)
    df = sum(parts) ** 2 / (parts[0] ** 2 / (len(a) - 1) + parts[1] ** 2 / (len(b) - 1))
    return Estimate(gap, sqrt(sum(parts)), df, variant)


def mean(x: Numbers, *, confidence: Probability = 0.95) -> Result:
    """The mean, with its t interval."""
    return _one_mean(x).result(confidence)


def median(x: Numbers) -> Result:
    """The median. For an interval, use bootstrap draws."""
    return Result(float(np.median(x)), variant="the mean of the middle two, where n is even")


def interquartile_range(x: Numbers, *, type: QuantileType = 7) -> Result:
    """The third quartile less the first. `type` is Hyndman and Fan's: 7 is R's default, and 6 that of SPSS."""
    q1, middle, q3 = map(float, np.quantile(x, [0.25, 0.5, 0.75], method=_NUMPY_NAMES[type]))
    return Result(difference(q3, q1), extra={"q1": q1, "median": middle, "q3": q3}, variant=f"quantiles of type {type}")


def one_sample_t(x: Numbers, *, alternative: Alternative, null: float = 0, confidence: Probability = 0.95) -> Result:
    """Student's t test of a mean against `null`. The estimate is the mean itself."""
    return _one_mean(x).result(confidence, alternative, null)


def welch_t(a: Numbers, b: Numbers, *, alternative: Alternative, confidence: Probability = 0.95) -> Result:
    """The t test of two independent means that does not assume equal variances."""
    return _two_means(a, b, paired=False).result(confidence, alternative)


def student_t(a: Numbers, b: Numbers, *, alternative: Alternative, confidence: Probability = 0.95) -> Result:
    """The t test of two independent means that pools their variances."""
    se = sqrt(pooled_variance(a, b) * (1 / len(a) + 1 / len(b)))
    gap = difference(mean_of(a), mean_of(b))
    return Estimate(gap, se, len(a) + len(b) - 2, "first mean minus second; pooled variance").result(
        confidence, alternative
    )


def paired_t(a: Numbers, b: Numbers, *, alternative: Alternative, confidence: Probability = 0.95) -> Result:
    """The t test of the mean difference within pairs. Undefined if the differences are all alike."""
    return _two_means(a, b, paired=True).result(confidence, alternative)


def equivalence(
    a: Numbers, b: Numbers, paired: bool, *, lower: float, upper: float, confidence: Probability = 0.90
) -> Result:
    """Two one-sided t tests that the difference of means lies between `lower` and `upper`; `p` is the larger.

    It is paired if the design is, and otherwise Welch's. The 90% interval corresponds to tests at 0.05.
    """
    if lower >= upper:
        raise PlanError('The bound "lower" must be below "upper". Correct them.')
    estimate = _two_means(a, b, paired)
    estimate = estimate._replace(variant=f"{estimate.variant}; p is the larger of two one-sided tests")
    result = estimate.result(confidence)
    if not estimate.se:
        return result
    p_lower, p_upper = estimate.p(lower, "greater"), estimate.p(upper, "less")
    return replace(result, p=max(p_lower, p_upper), extra=result.extra | {"p_lower": p_lower, "p_upper": p_upper})


def non_inferiority(
    a: Numbers,
    b: Numbers,
    paired: bool,
    *,
    margin: Annotated[float, Gt(0)],
    better: Literal["higher", "lower"],
    confidence: Probability = 0.95,
) -> Result:
    """The one-sided t test that the first mean is not worse than the second by `margin` or more.

    It is paired if the design is, and otherwise Welch's. For rates, compare the bound of Fisher's interval instead.
    """
    estimate = _two_means(a, b, paired)
    null = -margin if better == "higher" else margin
    estimate = estimate._replace(variant=f"{estimate.variant}; one-sided p against {null:g}")
    return estimate.result(confidence, "greater" if better == "higher" else "less", null)


def shapiro_wilk(x: Numbers) -> Result:
    """The Shapiro-Wilk test of normality, for 3 to 5,000 values. The estimate is W."""
    variant = "Royston's approximation"
    if not 3 <= len(x) <= 5000 or is_constant(x):
        return Result(variant=variant, reason="it needs 3 to 5,000 values that vary")
    test = scipy.stats.shapiro(x)
    return Result(float(test.statistic), p=float(test.pvalue), variant=variant)
