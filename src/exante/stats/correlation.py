"""Correlations of two outcomes."""

from math import atanh, sqrt, tanh

import numpy as np
import scipy

from exante.stats.means import Estimate
from exante.stats.result import Alternative, Numbers, Probability, Result, difference, is_constant, mean_of, with_ties


def _correlate(a: Numbers, b: Numbers, alternative: Alternative, variant: str, confidence: float | None) -> Result:
    if is_constant(a) or is_constant(b):
        return Result(variant=variant, reason="one of the outcomes does not vary")
    x, y, n = a - a.mean(), b - b.mean(), len(a)
    r = mean_of(x * y) / sqrt(np.mean(x * x) * np.mean(y * y))
    r = r if difference(1, abs(r)) > 0 else float(np.sign(r))
    if n < 3:
        return Result(r, variant=variant, reason="a test needs three pairs")
    if abs(r) == 1:
        p = float(alternative == ("less" if r > 0 else "greater"))
    else:
        p = Estimate(r, sqrt((1 - r * r) / (n - 2)), n - 2, variant).p(0, alternative)
    if confidence is None or n < 4:
        return Result(r, p=p, variant=variant, reason="an interval needs four pairs" if confidence else None)
    margin = float(scipy.special.ndtri((1 + confidence) / 2)) / sqrt(n - 3)
    low, high = (r, r) if abs(r) == 1 else (tanh(atanh(r) - margin), tanh(atanh(r) + margin))
    return Result(r, low, high, p, variant=variant)


def pearson(
    a: Numbers, b: Numbers, *, alternative: Alternative = "two-sided", confidence: Probability = 0.95
) -> Result:
    """Pearson's r. Undefined, and not 0, if either outcome is constant."""
    return _correlate(a, b, alternative, "p from t; two-sided interval by Fisher's z", confidence)


def spearman(a: Numbers, b: Numbers, *, alternative: Alternative = "two-sided") -> Result:
    """Spearman's rho: Pearson's r of the mid-ranks. For an interval, use bootstrap draws."""
    x, y = (scipy.stats.rankdata(with_ties(values)) for values in (a, b))
    return _correlate(x, y, alternative, "mid-ranks; p from t, as R's exact = FALSE", None)
