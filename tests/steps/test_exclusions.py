import pytest

TRIALS = (
    "who,arm,kind,ok\np1,a,check,0\np1,a,main,1\np1,a,main,1\np2,a,check,1\np2,a,main,0\np3,b,check,1\np3,b,main,1\n"
)


def run(workspace, *steps, data=TRIALS):
    workspace.write("data.csv", data)
    lines = "\n".join(step if step.startswith("|") else f"And {step}" for step in steps)
    clauses = workspace.run(
        f'@exclusion\nScenario: X1 x\nGiven the table "t" from "data.csv"\n{lines}\n'
        '@description\nScenario: D1 x\nGiven the table "t"\nWhen "left" is computed as count()'
    )
    return clauses["X1"], clauses["D1"].results.get("left", [{}])[0].get("estimate")


def test_a_unit_goes_with_all_its_rows_though_only_some_were_judged(workspace):
    clause, left = run(
        workspace, 'only rows where kind == "check"', 'every "who" where mean(ok) < 1 is excluded as "check"'
    )
    (rule,) = clause.exclusions
    assert (rule.units, rule.excluded, rule.remaining, left) == (1, 3, 4, 4)


def test_exclusions_apply_in_order_and_are_counted_in_each_arm(workspace):
    steps = [
        'rows where kind == "check" are excluded as "checks"',
        'every "who" where not all(ok) is excluded as "errors"',
    ]
    clause, left = run(workspace, 'exclusions are counted by "arm"', *steps)
    counts = [{arm: (n.excluded, n.remaining) for arm, n in rule.arms.items()} for rule in clause.exclusions]
    assert counts == [{"a": (2, 3), "b": (1, 1)}, {"a": (1, 2), "b": (0, 1)}]
    assert left == 3


def test_the_arms_are_the_comparison_s_unless_stated(workspace):
    clause, _ = run(workspace, 'the comparison of "a" with "b" in "arm"', 'rows where not ok are excluded as "wrong"')
    assert {arm: n.excluded for arm, n in clause.exclusions[0].arms.items()} == {"a": 2, "b": 0}


def test_a_tally_s_exclusions_count_its_rows_as_often_as_they_count(workspace):
    steps = ['each row counts "n" times', 'exclusions are counted by "arm"', 'rows where n > 5 are excluded as "x"']
    (rule,) = run(workspace, *steps, data="arm,n\na,10\na,2\nb,3\n")[0].exclusions
    assert (rule.excluded, rule.remaining, rule.arms["a"].remaining) == (10, 5, 2)


def test_outliers_are_found_within_a_participant(workspace):
    data = "who,rt\n" + "p1,1\n" * 5 + "p1,9\n" + "p2,9\np2,8\n" * 3
    clause, left = run(
        workspace, 'rows where abs(rt - mean(rt, by=who)) > 2 * sd(rt, by=who) are excluded as "o"', data=data
    )
    assert (clause.exclusions[0].excluded, left) == (1, 11)


@pytest.mark.parametrize(
    ("steps", "message"),
    [
        (['every "who" where ok == 0 is excluded as "x"'], 'true for some rows of "p1" and false for others'),
        (
            ['it is summarised by "who"', "| m | mean(ok) |", 'rows where m < 1 are excluded as "x"'],
            "kept as the table",
        ),
    ],
)
def test_an_exclusion_that_could_mean_two_things_is_an_error(workspace, steps, message):
    clause, left = run(workspace, *steps)
    assert (clause.verdict, left) == ("error", None)
    assert message in clause.reason


@pytest.mark.parametrize(
    ("step", "message"),
    [("only rows where ok", "excludes nothing"), ("rows with a missing outcome are left out", "ends with its clause")],
)
def test_an_exclusion_clause_whose_steps_would_not_last_is_refused(workspace, step, message):
    (problem,) = workspace.lint(f'@exclusion\nScenario: X1 x\nGiven the table "t" from "data.csv"\nAnd {step}')
    assert message in problem


def test_an_exclusion_after_a_choice_of_rows_uses_the_clause_s_columns_and_counts(workspace):
    steps = [
        'each row counts "n" times',
        'the column "id" is id + 1',
        'only the best row of each "id"',
        "| y | lowest |",
    ]
    data = "id,y,n\n1,9,1\n2,1,10\n2,5,20\n3,9,100\n"
    clause, left = run(workspace, *steps, 'every "id" where any(y < 2) is excluded as "x"', data=data)
    assert (clause.exclusions[0].excluded, clause.exclusions[0].remaining, left) == (30, 101, 2)


def test_a_unit_that_is_unknown_outside_a_filter_is_refused(workspace):
    steps = ['only rows where id != "x"', 'the column "id" is id + 0', 'every "id" where any(y < 2) is excluded as "x"']
    assert "Make it above the filter" in run(workspace, *steps, data="id,y\n1,1\nx,5\n")[0].reason
