"""The aggregates of the language. Each builds a polars aggregation over values `x` and whole-number weights `w`."""

import inspect
from collections.abc import Callable

import polars as pl

from exante.errors import PlanError
from exante.plan.expressions import FUNCTIONS, Function
from exante.plan.vocabulary import F
from exante.tables import exact
from exante.tables.functions import plain_signature

READS: dict[str, str | None] = {}
"""What each aggregate reads its values as; None leaves them as they are."""
TAKE_SORTED = ("quantile", "median", "iqr")
"""These are given their values in order, which is quicker than sorting within each group."""
ZERO_WHEN_EMPTY = ("count", "sum", "distinct")

# Hyndman and Fan (1996): the p-th quantile lies at position n p + a + b p among the sorted values.
_PLOTTING_POSITIONS = {4: (0, 0), 5: (1 / 2, 0), 6: (0, 1), 7: (1, -1), 8: (1 / 3, 1 / 3), 9: (3 / 8, 1 / 4)}


def _aggregate(reads: str | None) -> Callable[[F], F]:
    def record(compute: F) -> F:
        name = compute.__name__.rstrip("_")
        signature = plain_signature(compute, hidden=1)
        x, *settings = signature.parameters.values()
        x = x.replace(default=None) if name == "count" else x
        settings = [setting.replace(kind=inspect.Parameter.KEYWORD_ONLY) for setting in settings]
        FUNCTIONS[name] = Function(name, compute, signature.replace(parameters=[x, *settings]), is_aggregate=True)
        READS[name] = reads
        return compute

    return record


@_aggregate(None)
def count(w: pl.Expr, x: pl.Expr) -> pl.Expr:
    """The number of rows, or of a result's groups.

    Example: count(where=arm == "treated") == 8
    """
    return w.sum().cast(pl.Float64)


@_aggregate("label")
def distinct(w: pl.Expr, x: pl.Expr) -> pl.Expr:
    """The number of different values.

    Example: distinct(arm) == 2
    """
    return x.n_unique().cast(pl.Float64)


@_aggregate(None)
def only(w: pl.Expr, x: pl.Expr) -> pl.Expr:
    """The value that all the rows share. Undefined if they differ.

    Example: only(arm, where=person == "p01") == "treated"
    """
    return pl.when(x.n_unique() == 1).then(x.first())


@_aggregate("truth")
def all_(w: pl.Expr, x: pl.Expr) -> pl.Expr:
    """Whether every value is true. Undefined over no rows, so that a gate cannot pass on nothing.

    Example: all(score >= 0)
    """
    return x.all()


@_aggregate("truth")
def any_(w: pl.Expr, x: pl.Expr) -> pl.Expr:
    """Whether some value is true. Undefined over no rows. For "at least k", use `count(where=...) >= k`.

    Example: any(score > 8)
    """
    return x.any()


@_aggregate("number")
def sum_(w: pl.Expr, x: pl.Expr) -> pl.Expr:
    """The total.

    Example: sum(passed) == 9
    """
    return exact.total(w * x)


@_aggregate("number")
def mean(w: pl.Expr, x: pl.Expr) -> pl.Expr:
    """The mean; of truth values, the share that is true.

    Example: mean(passed) == 9 / 16
    """
    return exact.total(w * x) / w.sum()


@_aggregate("number")
def variance(w: pl.Expr, x: pl.Expr) -> pl.Expr:
    """The sample variance, with n - 1 below the line.

    Example: variance(score) == sd(score) ** 2
    """
    spread = (w * (x - (w * x).sum() / w.sum()) ** 2).sum()
    return pl.when(exact.near(x.min(), x.max())).then(0.0).otherwise(spread) / (w.sum() - 1)


@_aggregate("number")
def sd(w: pl.Expr, x: pl.Expr) -> pl.Expr:
    """The sample standard deviation.

    Example: all(abs(score - mean(score, by=arm)) < 3 * sd(score, by=arm))
    """
    return variance(w, x).sqrt()


@_aggregate("number")
def min_(w: pl.Expr, x: pl.Expr) -> pl.Expr:
    """The smallest value.

    Example: min(score) == 1
    """
    return x.min()


@_aggregate("number")
def max_(w: pl.Expr, x: pl.Expr) -> pl.Expr:
    """The largest value.

    Example: max(mean(score, by=arm)) == 6.5
    """
    return x.max()


@_aggregate("number")
def quantile(w: pl.Expr, x: pl.Expr, p: float, type: int = 7) -> pl.Expr:
    """The quantile at `p`, by Hyndman and Fan's `type` 4 to 9. Type 7 is R's default, and 6 that of SPSS.

    Example: quantile(score, p=0.5) == median(score)
    """
    if type not in _PLOTTING_POSITIONS or isinstance(p, str) or p is None or not 0 <= p <= 1:
        raise PlanError("A quantile takes p from 0 to 1, and a type from 4 to 9.")
    a, b = _PLOTTING_POSITIONS[type]
    position = (w.sum() * p + a + b * p).clip(1, w.sum())
    below = exact.floor(position)
    ranks = (rank.cast(pl.Int64) for rank in (below, (below + 1).clip(1, w.sum())))
    low, high = (x.get(w.cum_sum().search_sorted(rank).first()) for rank in ranks)
    return exact.add(low, exact.add(position, -below) * (high - low))


@_aggregate("number")
def median(w: pl.Expr, x: pl.Expr) -> pl.Expr:
    """The median.

    Example: median(score) == 5
    """
    return quantile(w, x, 0.5)


@_aggregate("number")
def iqr(w: pl.Expr, x: pl.Expr, type: int = 7) -> pl.Expr:
    """The interquartile range, with `type` as for `quantile`.

    Example: iqr(score, type=6) >= iqr(score)
    """
    return exact.add(quantile(w, x, 0.75, type), -quantile(w, x, 0.25, type))
