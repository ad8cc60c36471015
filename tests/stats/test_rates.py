from fractions import Fraction
from math import comb

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from exante.stats.rates import fisher_exact, mcnemar_exact, rate


def arm(successes, n):
    return np.arange(n) < successes


@given(st.integers(0, 20), st.integers(1, 20), st.integers(0, 20), st.integers(1, 20))
def test_fisher_s_one_sided_p_is_the_hypergeometric_tail(a, b, c, d):
    tail = sum(comb(a + b, k) * comb(c + d, a + c - k) for k in range(a, a + c + 1))
    expected = Fraction(tail, comb(a + b + c + d, a + c))
    assert fisher_exact(arm(a, a + b), arm(c, c + d), alternative="greater").p == pytest.approx(float(expected))


def test_newcombe_s_interval_matches_his_first_example():
    result = fisher_exact(arm(56, 70), arm(48, 80), alternative="two-sided")
    assert (result.estimate, result.low, result.high) == pytest.approx((0.2, 0.0524, 0.3339), abs=5e-5)


@pytest.mark.parametrize(("interval", "bounds"), [("Wilson", (0.2553, 0.3662)), ("Clopper-Pearson", (0.2527, 0.3676))])
def test_a_rate_s_interval_matches_r(interval, bounds):
    result = rate(arm(81, 263), interval=interval)
    assert (result.low, result.high) == pytest.approx(bounds, abs=5e-5)


def test_mcnemar_counts_only_discordant_pairs():
    assert mcnemar_exact(arm(9, 20), arm(4, 20), alternative="greater").p == pytest.approx(1 / 2**5)
    assert mcnemar_exact(arm(6, 10), arm(6, 10), alternative="two-sided").p == 1
