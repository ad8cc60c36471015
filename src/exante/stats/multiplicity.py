"""Adjust a family of p-values."""

from typing import Literal

import numpy as np

from exante.stats.result import Numbers

Adjustment = Literal["Holm", "Bonferroni", "Benjamini-Hochberg"]


def adjust(p: Numbers, method: Adjustment) -> Numbers:
    """As R's p.adjust with n = len(p): an undefined p (NaN) stays so, and still counts towards the family's size."""
    size, order = len(p), np.argsort(p)
    ordered = np.nan_to_num(p[order], nan=1.0)
    if method == "Holm":
        ordered = np.maximum.accumulate(ordered * np.arange(size, 0, -1))
    elif method == "Benjamini-Hochberg":
        ordered = np.minimum.accumulate((ordered * size / np.arange(1, size + 1))[::-1])[::-1]
    else:
        ordered = ordered * size
    adjusted = np.empty(size)
    adjusted[order] = np.minimum(ordered, 1)
    return np.where(np.isnan(p), np.nan, adjusted)
