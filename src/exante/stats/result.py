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
