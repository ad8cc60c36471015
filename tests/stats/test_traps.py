"""Faults that people have reported in other tools, through the sentences and in the functions."""

import numpy as np
import pytest

from exante.errors import DataError
from exante.stats import agreement, correlation, effects, means, multiplicity, rates

TWO_SIDED = {"alternative": "two-sided"}


def coders(*ratings):
    return dict(zip("abc", ratings, strict=False))


def matrix(ratings):
    """Units by coders, with labels as numbers."""
    return np.array([[{"a": 1, "b": 2}.get(y, y) for y in coder] for coder in ratings], dtype=float).T


def arms(first, second):
    return {name: np.repeat([True, False], counts) for name, counts in zip("ab", (first, second), strict=True)}


@pytest.mark.parametrize(
    ("ratings", "level", "alpha"),
    [
        ([["a", "b", "a", None], ["a", "b", None, "b"], [None, "b", "a", "b"]], "nominal", 1),
        ([[1, 2, 3, 1], [1, 3, 3, 2]], "nominal", 0.333),
        ([[1, 2, 3, 1], [1, 3, 3, 2]], "interval", 0.708),
    ],
)
def test_missing_is_no_label_and_the_level_matters(sentences, ratings, level, alpha):
    row = sentences.row("Krippendorff alpha", "ratings", coders(*ratings), level=level)
    result = agreement.krippendorff_alpha(matrix(ratings), level=level)
    assert [row["estimate"], result.estimate] == pytest.approx([alpha] * 2, abs=5e-4)


def test_the_level_must_be_stated(sentences):
    record = sentences.workspace.record(
        '@description\nScenario: C1 A clause\nGiven the table "t" from "t.csv"\n'
        'And the outcome "a" and "b"\nWhen "r" is the Krippendorff alpha'
    )
    assert record.refused
    assert 'needs the option "level"' in sentences.workspace.lint()[0]
    with pytest.raises(TypeError, match="level"):
        agreement.krippendorff_alpha(matrix([[1, 2], [1, 2]]))


@pytest.mark.parametrize(
    ("method", "options"), [("Cohen kappa", {}), ("Fleiss kappa", {}), ("Krippendorff alpha", {"level": "nominal"})]
)
def test_duplicate_ratings_are_an_error(sentences, method, options):
    data, *steps = sentences.written(method, "ratings", coders([0, 1, 0, 1], [0, 1, 1, 1]), **options)
    twice = data + data.partition("\n")[2]
    assert "data.csv row 10 is a duplicate of data.csv row 2" in sentences.workspace.error(twice, *steps)


def test_without_the_duplicates_kappa_is_a_half(sentences):
    ratings = [[0, 1, 0, 1], [0, 1, 1, 1]]
    assert sentences.row("Cohen kappa", "ratings", coders(*ratings))["estimate"] == 0.5
    assert agreement.cohen_kappa(*matrix(ratings).T).estimate == 0.5


def test_an_alpha_of_zero_comes_with_the_prevalence_that_explains_it(sentences):
    ratings = [[0, 0, 0, 0], [0, 0, None, 0], [0, 0, 0, 1]]
    row = sentences.row("Krippendorff alpha", "ratings", coders(*ratings), level="nominal")
    result = agreement.krippendorff_alpha(matrix(ratings), level="nominal")
    assert (row["estimate"], row["prevalence"]) == (result.estimate, result.extra["prevalence"]) == (0, 10 / 11)


@pytest.mark.parametrize("level", ["nominal", "ordinal", "interval", "ratio"])
def test_constant_ratings_have_no_alpha(sentences, level):
    ratings = [[2] * 4] * 3
    row = sentences.row("Krippendorff alpha", "ratings", coders(*ratings), level=level)
    result = agreement.krippendorff_alpha(matrix(ratings), level=level)
    assert (row["estimate"], result.estimate) == (None, None)
    assert "every rating is the same" in row["reason"] == result.reason


def test_ratings_are_not_taken_as_counts(sentences):
    units = [[1, 1, 2], [2, 1, 1], [1, 1, 2], [1, 1, 2]]
    row = sentences.row("Fleiss kappa", "ratings", coders(*zip(*units, strict=True)))
    assert [row["estimate"], agreement.fleiss_kappa(np.array(units, float)).estimate] == pytest.approx([-0.5] * 2)


@pytest.mark.parametrize("design", ["pairs", "columns"])
def test_a_third_level_is_not_cut_off(sentences, design):
    written = sentences.written("exact McNemar test", design, coders([0, 1, 2], [1, 1, 0]), **TWO_SIDED)
    assert "which is not true or false" in sentences.workspace.error(*written)


def test_the_function_refuses_a_third_level_too():
    with pytest.raises(DataError, match="true or false"):
        rates.mcnemar_exact(np.array([0, 1, 2]), np.array([1, 1, 0]), **TWO_SIDED)


def test_no_discordant_pairs_give_a_p_of_one(sentences):
    samples = arms([6, 4], [6, 4])
    assert sentences.row("exact McNemar test", "pairs", samples, **TWO_SIDED)["p"] == 1
    assert rates.mcnemar_exact(**samples, **TWO_SIDED).p == 1


@pytest.mark.parametrize(("estimator", "ratio"), [("sample", 4.846), ("conditional", 4.660)])
def test_an_odds_ratio_says_which_it_is(sentences, estimator, ratio):
    samples = arms([7, 13], [2, 18])
    clause = sentences.workspace.clause(*sentences.written("odds ratio", "arms", samples, estimator=estimator))
    result = effects.odds_ratio(**samples, estimator=estimator)
    assert [clause.results["r"][0]["estimate"], result.estimate] == pytest.approx([ratio] * 2, abs=5e-4)
    assert clause.derivations["r"].variant.startswith(f"{estimator} odds ratio")


def test_a_tiny_two_sided_p_is_kept(sentences):
    samples = arms([30, 0], [0, 70])
    data, *steps = sentences.written("Fisher exact test", "arms", samples, **TWO_SIDED)
    clause = sentences.workspace.clause(data, *steps, "it is confirmed if 0 < r.p < 1e-25", kind="hypothesis")
    found = [clause.results["r"][0]["p"], rates.fisher_exact(**samples, **TWO_SIDED).p]
    assert (clause.verdict, found) == ("confirmed", pytest.approx([3.4046e-26] * 2, rel=1e-4, abs=0))


@pytest.mark.parametrize(("last", "degenerate"), [(0, True), (1, False)])
def test_a_degenerate_bootstrap_is_marked(sentences, last, degenerate):
    row = sentences.row("mean", "one", {"a": [0] * 9 + [last]}, "200 bootstrap draws of the rows with seed 1")
    assert row["degenerate"] is degenerate


@pytest.mark.parametrize("name", ["Pearson", "Spearman"])
def test_constants_have_no_correlation(sentences, name):
    samples = {"a": np.full(3, 0.1), "b": np.full(3, 0.7)}
    row = sentences.row(f"{name} correlation", "columns", samples)
    result = getattr(correlation, name.lower())(**samples)
    assert (row["estimate"], row["p"], result.estimate, result.p) == (None,) * 4
    assert "does not vary" in row["reason"]


def test_differences_that_vary_only_by_rounding_have_no_t_test(sentences):
    samples = {"a": np.array([1.1, 2.2, 3.3, 4.4]), "b": np.array([1, 2.1, 3.2, 4.3])}
    row = sentences.row("paired t test", "pairs", samples, **TWO_SIDED)
    assert (row["p"], row["low"], means.paired_t(**samples, **TWO_SIDED).p) == (None,) * 3
    assert "do not vary" in row["reason"]


def test_one_undefined_p_does_not_undo_its_family(sentences):
    assert sentences.adjusted([0.02, None, 0.03], "Benjamini-Hochberg") == pytest.approx([0.045, None, 0.045])
    adjusted = multiplicity.adjust(np.array([0.02, np.nan, 0.03]), "Benjamini-Hochberg")
    assert adjusted == pytest.approx([0.045, np.nan, 0.045], nan_ok=True)


@pytest.mark.parametrize("design", ["ratings", "pairs", "columns"])
def test_none_and_na_are_labels(sentences, design):
    ratings = coders(["None", "loop", "NA", "None", "stop"], ["None", "loop", "loop", "NA", "stop"])
    row = sentences.row("Cohen kappa", design, ratings)
    assert (row["estimate"], row["n"]) == (pytest.approx(0.474, abs=5e-4), 5)


@pytest.mark.parametrize("ids", [["007", "07", "7"], ["1.1", "1.10", "1.2"]])
@pytest.mark.parametrize(
    ("method", "design"),
    [
        ("Cohen kappa", ['ratings of "id" by "side"']),
        ("Pearson correlation", ['the comparison of "a" with "b" in "side"', 'pairs matched by "id"']),
    ],
)
def test_ids_are_not_read_as_numbers(sentences, ids, method, design):
    columns = {"id": ids * 2, "side": list("aaabbb"), "y": [1, 2, 3] * 2}
    (row,) = sentences.rows(method, columns, 'the outcome "y"', *design)
    assert (row["n"], row["estimate"]) == (3, 1)


def test_the_interval_of_a_tiny_d_is_not_that_of_no_effect(sentences):
    a = list(range(200))
    row = sentences.row("Cohen d", "arms", {"a": [x + 0.2 for x in a], "b": a})
    # Near 0, t less its noncentrality is a standard normal.
    assert (row["low"], row["high"]) == pytest.approx((row["estimate"] - 0.196, row["estimate"] + 0.196), abs=2e-5)
    assert row["estimate"] > 0.003


@pytest.mark.parametrize(("alternative", "p"), [("greater", 2**-70), ("two-sided", 2**-69), ("less", 1)])
def test_an_exact_signed_rank_p_is_never_0(sentences, alternative, p):
    gains = {"a": list(range(1, 71))}
    row = sentences.row("Wilcoxon signed-rank test", "one", gains, alternative=alternative, method="exact")
    assert row["p"] == pytest.approx(p, abs=0)
