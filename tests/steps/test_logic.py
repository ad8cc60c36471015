import pytest
from scipy import stats

TALLY = "site,arm,ok,n\nn,a,1,9\nn,a,0,1\nn,b,1,2\nn,b,0,8\ns,a,1,6\ns,a,0,4\ns,b,1,4\ns,b,0,6\n"
NORTH, SOUTH, BOTH = (stats.fisher_exact(t).pvalue for t in ([[9, 1], [2, 8]], [[6, 4], [4, 6]], [[15, 5], [6, 14]]))
COUNTED = 'each row counts "n" times'
START = """
    Background:
      Given the table "t" from "data.csv"
      And each row counts "n" times
      And the outcome "ok"
      And the comparison of "a" with "b" in "arm"
    @gate @guards:H2
    Scenario: G1 Enough
      Then it passes if count() >= {least}
      And it fails otherwise
    @hypothesis
    Scenario: H1 Overall
      When "lift" is the Fisher exact test
        | alternative | two-sided |
      Then it is confirmed if lift.p < 0.05
    @hypothesis
    Scenario: H2 By site
      Given for each "site"
      When "lift" is the Fisher exact test
        | alternative | two-sided |
      Then it is confirmed if all(lift.p < 0.05)
      And it is refuted otherwise
"""


def study(workspace, more, least=40, data=TALLY):
    if data:
        workspace.write("data.csv", data)
    return workspace.run(START.format(least=least) + more)


@pytest.mark.parametrize(
    ("rule", "verdict"),
    [
        ("all(count() == 20)", "confirmed"),
        ("all(mean(ok) > 0.52)", "refuted"),
        ("any(mean(ok) > 0.52)", "confirmed"),
        ("count(where=mean(ok) >= 0.5) >= 2", "confirmed"),
        ("count(where=mean(ok) > 0.5) >= 2", "refuted"),
        ("all(share == max(share))", "refuted"),
        ("all(n > 0)", "confirmed"),
        ("count() >= 30", "error"),
    ],
)
def test_a_rule_under_for_each_judges_the_groups(workspace, rule, verdict):
    steps = [COUNTED, 'for each "site"', '"share" is computed as mean(ok)', f"it is confirmed if {rule}"]
    assert workspace.clause(TALLY, *steps, "it is refuted otherwise", kind="hypothesis").verdict == verdict


def test_an_aggregate_of_one_value_a_group_is_warned_of(workspace):
    steps = ['for each "site"', '"m" is computed as count()', '"r" is computed as m / sum(m)']
    assert "over all rows" in workspace.clause(TALLY, *steps).warnings[0]
    assert not workspace.clause(TALLY, *steps[:2], "over all rows", steps[2]).warnings


LEVELS = "m,family,x\nc,f2,9\nc,f2,12\na,f1,1\na,f1,2\nb,f1,4\nb,f1,7\n"


def test_every_pair_of_levels_is_compared_first_with_second(workspace):
    steps = ['the outcome "x"', 'for each pair of "m"', '"r" is the Welch t test', "| alternative | less |"]
    rows = workspace.result(LEVELS, *steps)
    assert [(*row["group"].items(), row["estimate"]) for row in rows] == [
        (("m_a", "a"), ("m_b", "b"), -4),
        (("m_a", "a"), ("m_b", "c"), -9),
        (("m_a", "b"), ("m_b", "c"), -5),
    ]
    assert rows[1]["p"] == pytest.approx(stats.ttest_ind([1, 2], [9, 12], equal_var=False, alternative="less").pvalue)


def test_a_pair_knows_what_is_constant_within_its_levels(workspace):
    steps = [
        'for each pair of "m"',
        '"gap" is computed as mean(x, where=m == m_b) - mean(x, where=m == m_a)',
        "over all rows",
    ]
    assert workspace.value("mean(gap, where=family_a != family_b)", LEVELS, *steps) == 7
    assert '"x" varies within "m"' in workspace.error(LEVELS, *steps, '"r" is computed as mean(gap, where=x_a > x_b)')


def test_pairs_form_within_groups(workspace):
    rows = workspace.result(LEVELS, 'for each pair of "m" within "family"', '"r" is computed as sum(x)')
    assert rows == [{"group": {"family": "f1", "m_a": "a", "m_b": "b"}, "estimate": 14}]


FAMILY = """
    @description
    Scenario: F1 Family
      When the p-values of "H1.lift" and "H2.lift" are adjusted by Holm, as a family of {size}
    @hypothesis
    Scenario: H3 Adjusted
      Then it is confirmed if H1.lift.adjusted_p < 0.015
      And it is refuted otherwise
"""


def test_a_family_spans_clauses_and_later_ones_read_it(workspace):
    clauses = study(workspace, FAMILY.format(size=3))
    found = [row["adjusted_p"] for name in ("H1.lift", "H2.lift") for row in clauses["F1"].results[name]]
    assert NORTH < BOTH < SOUTH
    assert found == pytest.approx([2 * BOTH, 3 * NORTH, SOUTH])
    assert (BOTH < 0.015 < 2 * BOTH, clauses["H3"].verdict) == (True, "refuted")
    assert "adjusted_p" not in clauses["H1"].results["lift"][0]


def test_a_family_cannot_shrink_with_the_data(workspace):
    clauses = study(workspace, FAMILY.format(size=3), least=0, data=TALLY.split("s,a")[0])
    assert "family of 3, and these results have 2" in clauses["F1"].reason
    assert clauses["H3"].verdict == "blocked"


def test_a_family_is_blocked_with_a_member(workspace):
    clauses = study(workspace, FAMILY.format(size=3), least=99)
    assert [clauses[name].verdict for name in ("H1", "H2", "F1", "H3")] == ["confirmed", *["blocked"] * 3]


def test_in_a_decision_a_blocked_member_still_counts(workspace):
    decision = """
    @decision
    Scenario: Z1 x
      When the p-values of "H1.lift" and "H2.lift" are adjusted by Bonferroni, as a family of 3
      Then the decision is "go" if H1.lift.adjusted_p < 0.05
    """
    clause = study(workspace, decision, least=99)["Z1"]
    assert (clause.branch, clause.results["H1.lift"][0]["adjusted_p"]) == ("go", pytest.approx(3 * BOTH))


def decide(workspace, condition, **keywords):
    rules = f'Then the decision is "go" if {condition}\nAnd the decision is "stop" otherwise'
    clause = study(workspace, f"@decision\nScenario: Z1 Next\n{rules}", **keywords)["Z1"]
    return clause.verdict, clause.branch


@pytest.mark.parametrize(
    ("condition", "keywords", "expected"),
    [
        ('H1.verdict == "confirmed" and H1.lift > 0.4', {}, ("reported", "go")),
        ('H2.verdict in ("confirmed", "ambiguous")', {}, ("reported", "stop")),
        ('H2.verdict == "blocked" and G1.verdict == "failed"', {"least": 99}, ("reported", "go")),
        ('H2.lift["n"].p < 0.05', {"least": 99}, ("undecided", None)),
        ('H2.verdict == "refuted" and all(H2.lift > 0)', {"least": 99}, ("reported", "stop")),
        ('H1.verdict == "confirmed"', {"data": None}, ("not run", None)),
        ('H1.verdict == "not run"', {"data": None}, ("reported", "go")),
        ('H1.verdict == "confirmed"', {"data": TALLY.replace("n,a,1", "n,a,?")}, ("undecided", None)),
    ],
)
def test_a_decision_follows_verdicts_and_never_guesses_a_missing_one(workspace, condition, keywords, expected):
    assert decide(workspace, condition, **keywords) == expected


def test_a_decision_does_not_compute_on_a_table_whose_exclusions_were_blocked(workspace):
    workspace.write("data.csv", TALLY)
    plan = """
    @gate
    Scenario: G1 x
      Given the table "t" from "data.csv"
      Then it passes if count() > {least}
      And it stops otherwise
    @exclusion
    Scenario: X1 x
      Given the table "t"
      When rows where n < 5 are excluded as "small"
    @decision
    Scenario: Z1 x
      Given the table "t"
      Then the decision is "go" if count() > 0
    """
    assert [workspace.verdicts(plan.format(least=least))["Z1"] for least in (0, 99)] == ["reported", "undecided"]


def test_scope_lists_each_claim_with_its_standing(workspace):
    scope = """
    @scope
    Scenario: S1 Claims
      Then it may be claimed that "it helps" if H1.verdict == "confirmed"
      And it may be claimed that "it helps if ever tried" if H2.verdict == "confirmed"
      And it may be claimed that "it helps most in the north" if H2.lift["n"] > H2.lift["s"]
      And it may not be claimed that "it lasts"
      And it may not be claimed that "it is large" if H1.lift < 0.1
    @scope
    Scenario: S2 Prose alone
      Only adults took part.
    """
    clauses = study(workspace, scope, least=99)
    assert [claim.status for claim in clauses["S1"].claims] == [
        "allowed",
        "not allowed",
        "undecided",
        "barred",
        "not barred",
    ]
    assert clauses["S1"].claims[1].text == "it helps if ever tried"
    assert clauses["S1"].verdict == clauses["S2"].verdict == "reported"


EVEN, SKEWED, OTHER = [4, 5, 6, 5.5, 4.5, 7], [1, 1.1, 1.2, 1.3, 1.4, 30], [2, 3, 3.5, 2.5, 4.2, 1.5]
SAMPLES = {("even", "a"): EVEN, ("even", "b"): OTHER, ("skewed", "a"): SKEWED, ("skewed", "b"): OTHER}
SHAPES = "g,arm,x\n" + "".join(f"{g},{arm},{x}\n" for (g, arm), values in SAMPLES.items() for x in values)
CHOICE = [
    'the comparison of "a" with "b" in "arm"',
    '"r" is the Welch t test if all(normal.p > 0.05)',
    "| alternative | greater |",
    '"r" is the Mann-Whitney test otherwise',
    "| alternative | greater |",
]
CHECK = ['the outcome "x"', 'for each "g" and "arm"', '"normal" is the Shapiro-Wilk test']


def test_an_assumption_check_chooses_the_method_in_each_group(workspace):
    even, skewed = workspace.result(SHAPES, *CHECK, 'for each "g"', *CHOICE)
    assert (even["method"], skewed["method"], skewed["low"]) == ("Welch t test", "Mann-Whitney test", None)
    assert even["p"] == pytest.approx(stats.ttest_ind(EVEN, OTHER, equal_var=False, alternative="greater").pvalue)
    assert skewed["p"] == pytest.approx(stats.mannwhitneyu(SKEWED, OTHER, alternative="greater").pvalue)


def test_an_undefined_check_chooses_no_method(workspace):
    (row,) = workspace.result("g,arm,x\n1,a,1\n1,a,2\n1,b,3\n1,b,5\n", *CHECK, "over all rows", *CHOICE)
    assert (row["estimate"], row["p"], row["reason"]) == (
        None,
        None,
        "the condition that chooses its method is undefined",
    )


@pytest.mark.parametrize(
    ("more", "message"),
    [
        ('@decision\nScenario: Z x\nThen the decision is "a" if H1.verdict == "passed"', 'never "passed"'),
        ('@decision\nScenario: Z x\nWhen "a" is computed as H1.lift', "no verdict rule"),
        ('@description\nScenario: Z x\nThen it may be claimed that "x"', "tagged @scope"),
        ('@description\nScenario: Z x\nWhen the p-values of "H1.lift" are adjusted by Tukey', "no adjustment"),
        ('@description\nScenario: Z x\nWhen the p-values of "lift" are adjusted by Holm', 'no result "lift"'),
        (
            "@description\nScenario: Z x\n" + 'When the p-values of "H1.lift" are adjusted by Holm\n' * 2,
            "already in a",
        ),
        (
            '@description\nScenario: Z x\nWhen "a" is the rate\nAnd the p-values of "a" are adjusted by Holm',
            'has no "p"',
        ),
        ('@description\nScenario: Z x\nWhen "a" is computed as H1.lift.adjusted_p', "are adjusted by Holm"),
        ('@description\nScenario: Z x\nWhen "a" is the rate if H1.lift > 0', "not ended"),
        ('@description\nScenario: Z x\nWhen "a" is the rate otherwise', "follows a method with a condition"),
        ('@description\nScenario: Z x\nWhen "a.b" is the rate', "would read as a field"),
    ],
)
def test_lint_checks_the_logic(workspace, more, message):
    (problem,) = workspace.lint(START.format(least=1) + more)
    assert message in problem


def test_naming_one_clause_as_not_run_does_not_excuse_another(workspace):
    assert decide(workspace, 'H2.verdict != "not run" or H1.verdict == "confirmed"', data=None) == ("not run", None)


@pytest.mark.parametrize(("word", "expected"), [("confirmed", ("undecided", None)), ("blocked", ("reported", "go"))])
def test_a_clause_that_an_error_blocked_is_no_negative_result(workspace, word, expected):
    assert decide(workspace, f'H2.verdict == "{word}"', least="mean(typo)") == expected


def test_a_claim_can_follow_a_decision(workspace):
    more = """
    @decision
    Scenario: Z1 x
      Then the decision is "go" if H1.lift > 0
    @scope
    Scenario: S1 x
      Then it may be claimed that "we went on" if Z1.branch == "{}"
    """
    assert study(workspace, more.format("go"))["S1"].claims[0].status == "allowed"
    assert study(workspace, more.format("go"), data=TALLY.replace(",1,9", ",0,9"))["S1"].claims[0].status == "undecided"
    assert 'no branch "og"' in workspace.lint(START.format(least=1) + more.format("og"))[0]


@pytest.mark.parametrize(
    ("design", "alternative", "warning"),
    [
        (['the comparison of "b" with "a" in "m"'], "two-sided", "not as the comparison says"),
        ([], "less", "direction of its one-sided test"),
        ([], "two-sided", ""),
    ],
)
def test_the_order_within_a_pair_is_told_where_it_matters(workspace, design, alternative, warning):
    steps = [
        'the outcome "x"',
        *design,
        'for each pair of "m"',
        '"r" is the Welch t test',
        f"| alternative | {alternative} |",
    ]
    warnings = workspace.clause(LEVELS, *steps).warnings
    assert warning in warnings[0] if warning else not warnings


@pytest.mark.parametrize(("clusters", "warned"), [('"m" and "item"', True), ('"m" and "family"', False)])
def test_crossed_clusters_are_warned_of(workspace, clusters, warned):
    steps = ['the column "item" is x % 2', 'the outcome "x"', "the predictors 1", f"rows clustered by {clusters}"]
    clause = workspace.clause(LEVELS, *steps, '"r" is the linear mixed model', "| alternative | less |")
    assert any("crossed effects" in warning for warning in clause.warnings) == warned
