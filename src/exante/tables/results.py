"""Results as tables: one row for each group, and for each group one value a draw where it is resampled."""

from dataclasses import dataclass, field, replace

import numpy as np
import polars as pl
from numpy.typing import NDArray

from exante.errors import DataError, PlanError, quoted, suggest

ALL = "\0all"
"""A key with one value, which every table of groups has. With it, an ungrouped result joins like any other."""
DRAW = "\0draw"
VALUE = "\0value"


@dataclass(frozen=True, eq=False)
class Keyed:
    """One VALUE for each combination of keys. The frame's other columns describe the groups."""

    frame: pl.DataFrame
    keys: tuple[str, ...]

    @property
    def names(self) -> list[str]:
        """The columns that an expression may name."""
        return visible(self.frame.columns)


def ungrouped() -> pl.DataFrame:
    return pl.DataFrame({ALL: [True]})


def visible(columns: list[str] | tuple[str, ...]) -> list[str]:
    return [column for column in columns if not column.startswith("\0")]


@dataclass(frozen=True, eq=False)
class ResultTable:
    groups: pl.DataFrame
    keys: tuple[str, ...]
    fields: pl.DataFrame
    """`estimate`, `low`, `p` and the rest, row for row with `groups`."""
    reasons: list[str | None]
    """Why a group's estimate, or another of its fields, is undefined."""
    draws: NDArray[np.float64] | None = None
    """The estimate in each draw, groups by draws; NaN where it is undefined."""
    errors: dict[str, tuple[pl.Series, pl.Series]] = field(default_factory=dict)
    """For a field that was simulated, the range over which another seed might move it."""

    @staticmethod
    def single(estimate: object, reason: str | None = None) -> "ResultTable":
        return ResultTable(ungrouped(), (ALL,), pl.DataFrame({"estimate": [estimate]}), [reason])

    def rows(self) -> list[dict[str, object]]:
        """As the record holds it."""
        names = visible(self.groups.columns)
        groups = self.groups.select(names).to_dicts() if names else [{}] * self.fields.height
        return [
            {"group": group, **fields, **({"reason": reason} if reason else {})}
            for group, fields, reason in zip(groups, self.fields.to_dicts(), self.reasons, strict=True)
        ]

    def group(self, index: int) -> dict[str, str]:
        return {key: self.groups[key][index] for key in visible(self.keys)}

    def pick(self, name: str, labels: tuple[str, ...]) -> "ResultTable":
        """The rows whose last keys have these labels, no longer keyed by them."""
        keys = visible(self.keys)
        if len(labels) > len(keys):
            raise PlanError(f'"{name}" is grouped by {quoted(keys) or "nothing"}. Give no more labels than that.')
        chosen = dict(zip(keys[-len(labels) :], labels, strict=True))
        for key, label in chosen.items():
            if label not in self.groups[key]:
                known = self.groups[key].unique(maintain_order=True)
                raise DataError(f'"{name}" has no group "{label}" in "{key}". {suggest(label, known)}')
        keep = self.groups.select(pl.all_horizontal(pl.col(k) == label for k, label in chosen.items())).to_series()
        return replace(
            self,
            groups=self.groups.filter(keep).drop(list(chosen)),
            keys=tuple(key for key in self.keys if key not in chosen),
            fields=self.fields.filter(keep),
            reasons=[self.reasons[index] for index in keep.arg_true()],
            draws=None if self.draws is None else self.draws[keep.to_numpy()],
        )

    def keyed(self, name: str, field: str) -> Keyed:
        if field not in self.fields:
            raise PlanError(f'The result "{name}" has no "{field}". {suggest(field, self.fields.columns)}')
        return Keyed(self.groups.with_columns(self.fields[field].alias(VALUE)), self.keys)

    def why_undefined(self, name: str, field: str) -> str | None:
        rows = self.fields[field].is_null().arg_true()
        if rows.is_empty():
            return None
        groups = [", ".join(self.group(index).values()) for index in rows.head(13)]
        where = f" for {quoted(groups, 3)}" if any(groups) and len(rows) <= 3 else f" for {len(rows):,} groups"
        reason = self.reasons[rows[0]]
        return f"{name} is undefined{where if any(groups) else ''}" + (f" ({reason})" if reason else "")
