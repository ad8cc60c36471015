"""Labels as small numbers, by which a million rows are grouped many times faster than by their text."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import polars as pl


class Coded(NamedTuple):
    labels: pl.Series
    codes: pl.Series
    """For each row, the position of its label; null where it is missing."""


def code(labels: pl.Series) -> Coded:
    distinct = labels.unique().drop_nulls()
    return Coded(distinct, labels.cast(pl.Enum(distinct)).to_physical().rechunk())


def combine(columns: Sequence[Coded], names: Sequence[str]) -> tuple[pl.DataFrame, pl.Series]:
    """The combinations of labels that occur, and the position of each row's among them."""
    index, size = np.zeros(len(columns[0].codes), np.int64), 1
    for labels, codes in columns:
        index, size = index * len(labels) + codes.to_numpy(), size * len(labels)
        if size > 4 * len(index):
            distinct, index = np.unique(index, return_inverse=True)
            size = len(distinct)
    example = np.full(size, -1)
    example[index] = np.arange(len(index))
    rows, numbers = example[example >= 0], (np.cumsum(example >= 0) - 1).astype(np.uint32)
    found = [labels[codes[rows]].alias(name) for (labels, codes), name in zip(columns, names, strict=True)]
    return pl.DataFrame(found), pl.Series(numbers[index])
