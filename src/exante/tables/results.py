"""Results as tables: one row for each group, and for each group one value a draw where it is resampled."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace

import numpy as np
import polars as pl
from numpy.typing import NDArray

from exante.errors import DataError, PlanError, quoted, suggest

ALL = "\0all"
"""A key with one value, which every table of groups has. With it, an ungrouped result joins like any other."""
DRAW = "\0draw"
VALUE = "\0value"
GROUP = "\0group"
"""The position of a row's group."""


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
    is_constant: bool = False
    """Whether it is made of the plan's own numbers, and of no data."""

    @staticmethod
    def single(estimate: object, reason: str | None = None) -> "ResultTable":
        return ResultTable(ungrouped(), (ALL,), pl.DataFrame({"estimate": [estimate]}), [reason])

    def rows(self) -> list[dict[str, object]]:
        """As the record holds it."""
        names = visible(self.keys)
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
        picked, left = self.take(keep.arg_true()), tuple(key for key in self.keys if key not in chosen)
        return replace(picked, groups=picked.groups.drop(list(chosen)), keys=left)

    def take(self, rows: pl.Series) -> "ResultTable":
        return ResultTable(
            self.groups[rows],
            self.keys,
            self.fields[rows],
            [self.reasons[index] for index in rows],
            None if self.draws is None else self.draws[rows.to_numpy()],
            {name: (least[rows], most[rows]) for name, (least, most) in self.errors.items()},
            self.is_constant,
        )

    @staticmethod
    def stacked(parts: list["ResultTable"]) -> "ResultTable":
        """Results with the same keys, one under another."""

        def end(name: str, index: int) -> pl.Series:
            blank = (part.fields.get_column(name, default=pl.Series([None] * part.fields.height)) for part in parts)
            found = (p.errors[name][index] if name in p.errors else own for p, own in zip(parts, blank, strict=True))
            return pl.concat(series.cast(pl.Float64) for series in found)

        draws = [part.draws for part in parts if part.draws is not None]
        return ResultTable(
            pl.concat(part.groups for part in parts),
            parts[0].keys,
            pl.concat((part.fields for part in parts), how="diagonal_relaxed"),
            [reason for part in parts for reason in part.reasons],
            np.concatenate(draws) if len(draws) == len(parts) else None,
            {name: (end(name, 0), end(name, 1)) for part in parts for name in part.errors},
        )

    def with_fields(self, *fields: pl.Series) -> "ResultTable":
        return replace(self, fields=self.fields.with_columns(fields))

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


def positions(groups: pl.DataFrame, keys: Sequence[str], rows: pl.DataFrame) -> pl.Series:
    """For each row, the position of the group that has its keys; null if none has."""
    if not (on := visible(tuple(keys))):
        return pl.zeros(rows.height, pl.UInt32, eager=True).alias(GROUP)
    numbered = groups.select(on).with_row_index(GROUP)
    return rows.select(on).join(numbered, on=on, how="left", maintain_order="left")[GROUP]
