import pytest

LOAD = 'Given the table "t" from "data.csv"'
ENDINGS = {
    "passed": "Then it passes if 1 > 0",
    "flagged": "Then it is flagged if 1 > 0",
    "failed": "Then it passes if 1 < 0\nAnd it fails otherwise",
    "stopped": "Then it stops if 1 > 0",
    "undecided": "Then it passes if 1 / 0 > 0\nAnd it fails otherwise",
    "error": f"{LOAD}\nThen it passes if mean(absent) > 0",
    "not run": 'Given the table "later" from "later.csv"\nThen it passes if count() > 0',
}


@pytest.fixture(autouse=True)
def data(workspace):
    workspace.write("data.csv", "id,arm,x\n1,a,1\n2,a,2\n3,b,3\n4,b,40\n")


def gate(name, verdict, tags=""):
    return f"@gate {tags}\nScenario: {name} A gate\n{ENDINGS[verdict]}\n"


def hypothesis(name, condition="m > 0"):
    steps = f'{LOAD}\nWhen "m" is computed as mean(x)\nThen it is confirmed if {condition}\nAnd it is refuted otherwise'
    return f"@hypothesis\nScenario: {name} A hypothesis\n{steps}\n"


@pytest.mark.parametrize(
    ("verdict", "then", "fails"),
    [
        ("passed", "confirmed", False),
        ("flagged", "confirmed", False),
        ("failed", "blocked", True),
        ("stopped", "blocked", False),
        ("undecided", "blocked", True),
        ("error", "blocked", True),
        ("not run", "not run", False),
    ],
)
def test_a_gate_guards_every_later_clause(workspace, verdict, then, fails):
    record = workspace.record(hypothesis("H0") + gate("G1", verdict) + hypothesis("H1"))
    assert [clause.verdict for clause in record.clauses] == ["confirmed", verdict, then]
    assert record.fails() is fails


def test_a_blocked_clause_runs_no_step(workspace):
    record = workspace.record(gate("G1", "failed") + hypothesis("H1"))
    blocked = record.clauses[1]
    assert (blocked.blocked_by, blocked.reason, blocked.results) == ("G1", "G1 failed", {})
    assert {step.status for step in blocked.steps} == {"skipped"}
    assert record.evidence == "none"


def test_a_narrowed_gate_blocks_what_it_names_and_what_uses_that(workspace):
    plan = gate("G1", "failed", "@guards:H1") + hypothesis("H1") + hypothesis("H2") + hypothesis("H3", "H1.m > 0")
    assert workspace.verdicts(plan) == {"G1": "failed", "H1": "blocked", "H2": "confirmed", "H3": "blocked"}


def test_a_blocked_gate_blocks_nothing_beyond_what_its_blocker_guards(workspace):
    plan = gate("G1", "stopped", "@guards:G2,H1") + gate("G2", "failed") + hypothesis("H1") + hypothesis("H2")
    assert workspace.verdicts(plan) == {"G1": "stopped", "G2": "blocked", "H1": "blocked", "H2": "confirmed"}


def test_a_gate_that_an_error_keeps_from_running_still_guards(workspace):
    broken = f'@description\nScenario: D1 Broken\n{LOAD}\nWhen "m" is computed as mean(absent)\n'
    plan = broken + "@gate\nScenario: G1 Reads it\nThen it passes if D1.m > 0\n" + hypothesis("H1")
    assert workspace.verdicts(plan) == {"D1": "error", "G1": "blocked", "H1": "blocked"}


@pytest.mark.parametrize(
    ("condition", "rule", "then"),
    [("spend >= 28", "held", "confirmed"), ("calls >= 0", "fired", "blocked"), ("1 / 0 > 0", "undecided", "blocked")],
)
def test_a_stopping_rule_is_judged_before_the_hypotheses_wherever_it_is_written(workspace, condition, rule, then):
    figures = '@description\nScenario: D1 Figures\nWhen "n" is computed as 1\n'
    record = workspace.record(f"{hypothesis('H1')}{figures}@stopping\nScenario: R1 Rule\nThen it fires if {condition}")
    assert [clause.verdict for clause in record.clauses] == [then, "reported", rule]
    assert record.fails() is (rule != "held")


def test_a_stopping_rule_skips_the_background(workspace):
    plan = (
        'Background:\nGiven the table "u" from "later.csv"\n@stopping\nScenario: R1 Budget\nThen it fires if spend > 1'
    )
    assert workspace.verdicts(plan) == {"R1": "held"}


EXCLUSION = f'@exclusion\nScenario: X1 Outliers\n{LOAD}\nWhen rows where x > 10 are excluded as "outlier"\n'


def test_an_exclusion_lasts_and_is_counted(workspace):
    clauses = workspace.run(hypothesis("H0") + EXCLUSION + hypothesis("H1"))
    assert [clauses[name].results["m"][0]["estimate"] for name in ("H0", "H1")] == [11.5, 2]
    (rule,) = clauses["X1"].exclusions
    assert (rule.reason, rule.excluded, rule.remaining) == ("outlier", 1, 3)


def test_a_filter_narrows_an_exclusion_and_other_rows_stay(workspace):
    narrowed = EXCLUSION.replace("When rows where x > 10", 'And only rows where arm == "a"\nWhen rows where x > 1')
    clauses = workspace.run(narrowed + hypothesis("H1"))
    assert clauses["H1"].results["m"][0]["estimate"] == pytest.approx(44 / 3)
    assert clauses["X1"].exclusions[0].remaining == 3


def test_a_result_for_each_group_excludes_whole_groups(workspace):
    steps = 'And for each "arm"\nAnd "top" is computed as max(x)\nWhen rows where top > 10'
    clauses = workspace.run(EXCLUSION.replace("When rows where x > 10", steps) + hypothesis("H1"))
    assert clauses["H1"].results["m"][0]["estimate"] == 1.5


@pytest.mark.parametrize(
    "before", [gate("G1", "stopped", "@guards:X1") + EXCLUSION, EXCLUSION.replace("x > 10", "absent > 10")]
)
def test_nothing_is_computed_on_rows_that_an_exclusion_did_not_get_to_remove(workspace, before):
    assert workspace.verdicts(before + hypothesis("H1"))["H1"] == "blocked"


def test_columns_and_filters_end_with_their_clause(workspace):
    first = hypothesis("H1").replace("When", 'And only rows where x < 3\nAnd the column "x" is 0\nWhen')
    assert workspace.run(first + hypothesis("H2"))["H2"].results["m"][0]["estimate"] == 11.5


def test_a_tally_that_a_later_clause_forgets_to_count_is_warned_of(workspace):
    clauses = workspace.run(hypothesis("H1").replace("When", 'And each row counts "x" times\nWhen') + hypothesis("H2"))
    assert clauses["H1"].warnings == []
    assert clauses["H2"].warnings == ['Each row of "t" counts once here, and "x" times in H1.']


def test_files_run_in_name_order(workspace):
    workspace.write("features/study/b.feature", "Feature: B\n" + hypothesis("H1"))
    workspace.write("features/study/a.feature", "Feature: A\n" + gate("G1", "failed"))
    assert workspace.verdicts() == {"G1": "failed", "H1": "blocked"}


def test_a_missing_file_with_a_near_namesake_suggests_it(workspace):
    clause = workspace.run(hypothesis("H1").replace("data.csv", "dat.csv"))["H1"]
    assert clause.verdict == "not run"
    assert 'did you mean "data.csv"' in clause.reason


def test_a_gate_that_fails_after_a_hypothesis_says_that_it_did_not_guard_it(workspace):
    hypothesis = "@hypothesis\nScenario: H1 x\nThen it is confirmed if 1 < 2\n"
    gate = "@gate\nScenario: G1 x\nThen it fails if 1 < 2\n"
    assert "leaves standing: H1" in workspace.run(hypothesis + gate)["G1"].warnings[0]
    assert not workspace.run(gate + hypothesis)["G1"].warnings
