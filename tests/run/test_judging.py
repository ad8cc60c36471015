import pytest

RULES = [
    '"m" is computed as mean(x)',
    'it is confirmed as "corroborated" if m >= 3',
    "it is refuted if m < 1",
    "it is underpowered if count() < 2",
    "it is ambiguous if m < 2",
]


@pytest.mark.parametrize(
    ("rows", "verdict", "reason"),
    [
        ("3", "confirmed", "m 3 >= 3"),
        ("0", "refuted", "m 0 < 1"),
        ("1", "underpowered", "count() 1 < 2"),
        ("1\n2", "ambiguous", "m 1.5 < 2"),
        ("2\n3", "undecided", "no rule applies; not true: m 2.5 >= 3; not true: m 2.5 < 1"),
        ("NaN", "undecided", "m undefined >= 3, because m is undefined"),
    ],
)
def test_the_first_true_rule_decides_and_an_undefined_one_stops_the_search(workspace, rows, verdict, reason):
    clause = workspace.clause(f"x\n{rows}\n", *RULES, kind="hypothesis")
    assert clause.verdict == verdict
    assert clause.reason.startswith(reason)
    assert clause.word == ("corroborated" if verdict == "confirmed" else None)


@pytest.mark.parametrize(
    ("rule", "shown"),
    [
        ("mean(x) < 0.05", "mean(x) 0.0499996 < 0.05"),
        ("0 < mean(x) * 2 <= 1", "0 < (mean(x) * 2) 0.1 <= 1"),
        ("(mean(x) * 2) < 1", "(mean(x) * 2) 0.1 < 1"),
        ('not any(x > 1) and only(é) in ("ü", "b")', 'not any(x > 1) false and only(é) "ü" in ("ü", "b")'),
    ],
)
def test_the_rule_is_shown_with_enough_digits_to_be_checked(workspace, rule, shown):
    assert workspace.clause("x,é\n0.0499996,ü\n", f"it passes if {rule}", kind="gate").reason == shown


def test_a_rule_must_come_to_one_value(workspace):
    steps = ['for each "x"', '"n" is computed as count()', "it passes if n > 0"]
    assert "must come to one value" in workspace.error("x\n1\n2\n", *steps, kind="gate")


def test_a_gate_cannot_pass_on_nothing(workspace):
    clause = workspace.clause("x\n1\n", "only rows where x > 1", "it passes if all(x > 0)", kind="gate")
    assert clause.verdict == "undecided"
    assert "no rows" in clause.reason


def test_a_fault_in_a_rule_that_is_not_reached_is_still_an_error(workspace):
    reason = workspace.error("x\n1\n", "it passes if count() == 1", "it fails if mean(y) > 0", kind="gate")
    assert reason.startswith('features/study.feature:6: "t" has no column "y"')
