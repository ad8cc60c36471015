"""The models through the sentences, against the answers of R in models_reference.json."""

import json
from pathlib import Path

import pytest

REFERENCE = json.loads(Path(__file__).with_name("models_reference.json").read_text())
TABLE = REFERENCE["tables"]["unbalanced"]
NAMES = {"anova": "ANOVA"}


def case_of(method, **options):
    return next(c for c in REFERENCE["cases"] if c["method"] == method and options.items() <= c["options"].items())


def fit(sentences, case, *steps, table=TABLE, **options):
    method = case["method"]
    outcome = "passed" if method in ("logistic_model", "binomial_mixed_model") else "score"
    steps = [f'the outcome "{outcome}"', f"the predictors {case['terms']}", *steps]
    if "mixed" in method or case["options"].get("errors") == "clustered":
        steps.append('rows clustered by "cluster"')
    options = case["options"] | options | ({} if method in ("anova", "mediation") else {"alternative": "two-sided"})
    rows = sentences.rows(NAMES.get(method, method.replace("_", " ")), table, *steps, **options)
    return {" ".join(row["group"].values()): row for row in rows}


@pytest.mark.parametrize(
    "case",
    [
        case_of("linear_model", errors="classical"),
        case_of("linear_model", errors="clustered"),
        case_of("logistic_model", errors="classical"),
        case_of("logistic_model", errors="HC3"),
        case_of("anova", type=3),
        case_of("linear_mixed_model"),
        case_of("binomial_mixed_model", quadrature_points=9),
        case_of("mediation"),
    ],
    ids=lambda case: case["method"],
)
def test_each_group_gets_r_s_rows_with_its_contrast_and_joint_test(sentences, case):
    size = len(TABLE["arm"])
    table = {name: values + values[::-1] for name, values in TABLE.items()} | {"wave": ["u"] * size + ["v"] * size}
    rows = fit(sentences, case, 'for each "wave"', table=table)
    assert list(rows) == [f"{wave} {term}" for wave in "uv" for term in case["rows"]]
    for name, row in rows.items():
        expected = case["rows"][name[2:]] | (case["fit"] or {}) | {"n": size}
        assert {field: row[field] for field in expected} == pytest.approx(expected, rel=1e-4, abs=1e-5), name


LINEAR = case_of("linear_model", errors="classical")
PLAIN = LINEAR | {"options": {}}


@pytest.mark.parametrize(
    ("terms", "comparison"),
    [
        (PLAIN["terms"], '"a" with "b"'),
        (PLAIN["terms"].replace("arm", 'factor(arm, reference="b")'), '"b" with "c"'),
    ],
)
def test_the_reference_is_the_stated_level_or_else_the_second_arm(sentences, terms, comparison):
    rows = fit(sentences, PLAIN | {"terms": terms}, f'the comparison of {comparison} in "arm"')
    expected = LINEAR["rows"]["arm=b"]
    assert (rows["arm=a"]["estimate"], rows["arm=a"]["p"]) == pytest.approx((-expected["estimate"], expected["p"]))
    assert rows["arm=c"]["n"] == len(TABLE["arm"])


# Wave v has no arm a. In both waves the arms' means are 1 (a), 3 (b) and 8 (c), and x has a slope of 1.
WAVES = {
    "wave": list("uuuuuuuuuvvvvvv"),
    "arm": list("aaabbbcccbbbccc"),
    "x": [-1, 0, 1] * 5,
    "score": [mean + step for mean in (1, 3, 8, 3, 8) for step in (-2, 2, 0)],
}
ADDITIVE = PLAIN | {"terms": "arm + number(x)"}


@pytest.mark.parametrize("steps", [[], ['the comparison of "c" with "a" in "arm"']])
def test_a_group_without_the_reference_level_is_not_measured_from_another(sentences, steps):
    rows = fit(sentences, ADDITIVE, 'for each "wave"', *steps, table=WAVES, joint_test="arm")
    assert rows["u arm=c"]["estimate"] == pytest.approx(8 - 1)
    for term in ("v arm=c", "v intercept"):
        assert (rows[term]["estimate"], rows[term]["p"]) == (None, None)
        assert 'no row has the reference level "a"' in rows[term]["reason"]
    assert (rows["v x"]["estimate"], rows["v joint test"]["df"]) == pytest.approx((1, 1))


def test_a_slope_at_an_absent_reference_level_is_undefined(sentences):
    rows = fit(sentences, PLAIN | {"terms": "arm * number(x)"}, 'for each "wave"', table=WAVES)
    assert (rows["u x"]["estimate"], rows["v x"]["estimate"]) == (pytest.approx(1), None)


@pytest.mark.parametrize(
    ("contrast", "words"),
    [('"arm=c" - "arm=b"', 'in rows that lack the reference level "a"'), ('"z"', "which is not a coefficient")],
)
def test_a_contrast_needs_its_coefficients_in_every_group(sentences, contrast, words):
    steps = ['the outcome "score"', "the predictors arm", 'for each "wave"']
    method = sentences.method("linear model", {"alternative": "less", "contrast": contrast})
    assert words in sentences.workspace.error(sentences.csv(WAVES), *steps, *method)


def test_mediation_needs_the_reference_arm(sentences):
    case = case_of("mediation") | {"terms": 'factor(arm, reference="a") + number(x)'}
    rows = fit(sentences, case, 'only rows where wave == "v"', table=WAVES, treatment="arm", mediator="x")
    assert rows["total"]["estimate"] is None
    assert 'no row has the reference level "a"' in rows["total"]["reason"]


def test_each_pair_of_arms_is_measured_from_its_own_first(sentences):
    rows = fit(sentences, ADDITIVE, 'for each pair of "arm"', table=WAVES)
    assert [rows[name]["estimate"] for name in ("a b arm=b", "a c arm=c", "b c arm=c")] == pytest.approx([2, 7, 5])
