"""What every statistic returns, and the arguments that they share."""

from dataclasses import dataclass, field
from typing import Annotated, Literal

import numpy as np
from annotated_types import Gt, Lt
from numpy.typing import NDArray

from exante.tolerance import TOLERANCE

Alternative = Literal["two-sided", "greater", "less"]
Probability = Annotated[float, Gt(0), Lt(1)]
Numbers = NDArray[np.float64]
Truths = NDArray[np.bool_]


@dataclass(frozen=True)
class Result:
    """A statistic. A field is None where the method does not define it, or the data leave it undefined."""

    estimate: float | None = None
    low: float | None = None
    high: float | None = None
    p: float | None = None
    n: int | None = None
    extra: dict[str, float | None] = field(default_factory=dict)
    """Further fields, which a plan reads as `name.field`."""
    variant: str = ""
    """Which of the method's variants this is, so that a difference from another tool explains itself."""
    reason: str | None = None
    """Why something is undefined."""


def difference(a: float, b: float) -> float:
    """a - b, which is 0 where they differ only by rounding."""
    return 0.0 if abs(a - b) <= TOLERANCE * max(abs(a), abs(b)) else float(a - b)


def differences(a: Numbers, b: Numbers) -> Numbers:
    """a - b for pairs. Differences that are alike but for rounding are made alike, so 1.1 - 1 ties with 2.1 - 2."""
    gaps, scale = a - b, np.maximum(np.abs(a), np.abs(b))
    gaps[np.abs(gaps) <= TOLERANCE * scale] = 0.0
    return np.sign(gaps) * with_ties(np.abs(gaps), scale)


def with_ties(x: Numbers, scale: Numbers | None = None) -> Numbers:
    """Give values that differ only by rounding, beside `scale` or themselves, one value."""
    order = np.argsort(x, kind="stable")
    ordered, size = x[order], np.abs(x if scale is None else scale)[order]
    starts = np.r_[True, np.diff(ordered) > TOLERANCE * np.maximum(size[1:], size[:-1])][: len(x)]
    tied = np.empty_like(ordered)
    tied[order] = ordered[starts][np.cumsum(starts) - 1]
    return tied


def is_constant(x: Numbers) -> bool:
    """Whether the values differ by no more than rounding."""
    return difference(x.max(), x.min()) == 0


def mean_of(x: Numbers) -> float:
    """The mean, which is 0 where the values cancel but for rounding."""
    return difference(x[x > 0].sum(), -x[x < 0].sum()) / len(x)
