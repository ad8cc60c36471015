"""The documented conventions on rounding, ties and tails, stated a second time."""

from math import erfc, fsum, sqrt
from statistics import NormalDist

import numpy as np
from numpy.typing import NDArray

Fields = dict[str, float | None]
"""None means undefined by convention. A field that is left out has no second route."""
Numbers = NDArray[np.float64]
Truths = NDArray[np.bool_]

TIE = 1e-12
"""Values that are this close, relatively, are one value."""
LAST_DIGITS = 4e-15
"""What a few operations on floats can lose, relatively."""
AGREEMENT = 1e-9
"""How closely two closed forms must agree. A field that rounding alone could move further is left out."""


class Within(float):
    """A figure that is known only to within `slack`, as is the outcome of a search."""

    slack: float

    def __new__(cls, value: float, slack: float) -> "Within":
        figure = super().__new__(cls, value)
        figure.slack = slack
        return figure


def undefined(names: str) -> Fields:
    return dict.fromkeys(names.split())


def gap(a: float, b: float) -> float:
    """a - b, or 0 if they tie."""
    return float(a - b) if abs(a - b) > TIE * max(abs(a), abs(b)) else 0.0


def is_flat(x: Numbers) -> bool:
    return not gap(x.max(), x.min())


def average(x: Numbers) -> float:
    """The correctly rounded sum over n, or 0 if the positive and negative parts tie."""
    total = fsum(x.tolist())
    larger_part = (float(np.abs(x).sum()) + abs(total)) / 2
    return Within(total / len(x) if abs(total) > TIE * larger_part else 0.0, LAST_DIGITS * larger_part / len(x))


def gap_of_means(a: Numbers, b: Numbers) -> float:
    return Within(gap(average(a), average(b)), LAST_DIGITS * float(max(abs(a).mean(), abs(b).mean())))


def tied(x: Numbers, sizes: Numbers | None = None) -> Numbers:
    """Replace each run of neighbours that tie, beside `sizes` or themselves, with its least member."""
    order = x.argsort(kind="stable")
    merged = []
    least = previous = -np.inf
    previous_size = 0.0
    for value, size in zip(x[order].tolist(), np.abs(x if sizes is None else sizes)[order].tolist(), strict=True):
        if value - previous > TIE * size and value - previous > TIE * previous_size:
            least = value
        merged.append(least)
        previous, previous_size = value, size
    result = np.empty(len(x))
    result[order] = merged
    return result


def paired_gaps(a: Numbers, b: Numbers) -> Numbers:
    """a - b, with ties judged beside the values that were subtracted."""
    sizes = np.maximum(abs(a), abs(b))
    lengths = np.where(abs(a - b) > TIE * sizes, abs(a - b), 0.0)
    return np.copysign(tied(lengths, sizes), a - b) + 0.0


def places(x: Numbers, among: Numbers) -> Numbers:
    """For each of x, how many of `among` are below it, with a half for each that is equal."""
    values, which = np.unique(x, return_inverse=True)
    ordered = np.sort(among)
    return np.asarray((ordered.searchsorted(values, "left") + ordered.searchsorted(values, "right"))[which] / 2)


def tail(less: float, greater: float, alternative: str) -> float:
    """The p for an alternative. A two-sided one doubles the smaller tail."""
    return min(1.0, float({"less": less, "greater": greater, "two-sided": 2 * min(less, greater)}[alternative]))


def normal_below(z: float) -> float:
    return erfc(-z / sqrt(2)) / 2


def normal_reach(confidence: float) -> float:
    """How many standard errors a two-sided normal interval extends on each side."""
    return -NormalDist().inv_cdf((1 - confidence) / 2)
