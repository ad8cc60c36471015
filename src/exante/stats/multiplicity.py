"""Adjust a family of p-values."""

from typing import Literal, get_args

import numpy as np

from exante.stats.result import Numbers

Adjustment = Literal["Holm", "Bonferroni", "Benjamini-Hochberg"]
ADJUSTMENTS: dict[str, Adjustment] = {name.casefold(): name for name in get_args(Adjustment)}


def adjust(p: Numbers, method: Adjustment) -> Numbers:
    """As R's p.adjust with n = len(p): an undefined p (NaN) stays so, and still counts towards the family's size."""
    from statsmodels.stats.multitest import multipletests  # A slow import, which most plans do not need.

    name = {"Holm": "holm", "Bonferroni": "bonferroni", "Benjamini-Hochberg": "fdr_bh"}[method]
    adjusted = multipletests(np.nan_to_num(p, nan=1.0), method=name)[1] if len(p) else p
    return np.where(np.isnan(p), np.nan, adjusted)
