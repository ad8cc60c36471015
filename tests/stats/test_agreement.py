from itertools import product

import krippendorff
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from exante.errors import DataError, PlanError
from exante.stats.agreement import alpha_tally, cohen_kappa, krippendorff_alpha

LEVELS = ["nominal", "ordinal", "interval", "ratio"]
RATING = st.sampled_from([0, 1, 2.5, 3, 40, np.nan, np.nan])
RATINGS = st.integers(2, 5).flatmap(lambda coders: st.lists(st.tuples(*[RATING] * coders), min_size=2, max_size=12))


@pytest.mark.parametrize("level", LEVELS)
@given(RATINGS)
def test_alpha_matches_the_krippendorff_package(level, units):
    ratings = np.array(units, dtype=float)
    pairable = ratings[np.isfinite(ratings).sum(axis=1) >= 2]
    result = krippendorff_alpha(ratings, level=level)
    assert result.n == len(pairable)
    if len(set(pairable[np.isfinite(pairable)])) < 2:
        assert result.estimate is None
        assert result.reason
    else:
        assert result.estimate == pytest.approx(krippendorff.alpha(ratings.T, level_of_measurement=level), abs=1e-10)


@pytest.mark.parametrize("level", LEVELS)
def test_a_draw_of_ratings_that_differ_only_by_rounding_has_no_alpha(level):
    ratings = np.array([[0.3, 0.1 + 0.2], [0.3, 0.3], [0.3, 0.9]])
    tally = alpha_tally(ratings, level=level)
    with np.errstate(all="ignore"):
        assert np.isnan(tally.finish(np.array([[2, 1, 0]]) @ tally.counts)).all()


def test_a_ratio_scale_has_no_negative_values():
    ratings = np.array(list(product([0.0, 1.0], repeat=2)))
    # Two of four units disagree, and four ratings are of each value: 1 - 7 * 4 / 32.
    assert krippendorff_alpha(ratings, level="ratio").estimate == pytest.approx(0.125)
    with pytest.raises(DataError, match="no negative values"):
        krippendorff_alpha(ratings - 1, level="ratio")


def test_weights_need_the_whole_scale():
    with pytest.raises(PlanError, match="whole scale"):
        cohen_kappa(np.array([1.0, 2]), np.array([1.0, 5]), weights="linear")
