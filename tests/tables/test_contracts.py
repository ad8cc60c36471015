import pytest

CONTRACT = "the table has the contract"
FULL = [
    "| column | type         | min        | max        | values | missing | key |",
    "| id     |              |            |            |        |         | yes |",
    "| arm    |              |            |            | a, b   |         | yes |",
    "| score  | number       | 0          | 1.5        |        | allowed |     |",
    "| n      | whole number |            |            | 1, 2   |         |     |",
    "| ok     | truth value  |            |            |        |         |     |",
    "| day    | date         | 2026-01-01 | 2026-01-31 |        |         |     |",
]
GOOD = "ID;arm;score;n;ok;day\n7;a;1,5;1;Yes;2026-01-01\n07;a;;2,0;0;2026-01-31 23:00\n7;b;0;2;true;2026/1/5\n"


def gate(workspace, data, *rows, before=(), file="data.csv"):
    return workspace.clause(data, *before, CONTRACT, *rows, "it passes otherwise", kind="gate", file=file)


def test_data_that_keeps_its_contract_passes(workspace):
    clause = gate(workspace, GOOD, *FULL)
    assert clause.verdict == "passed", clause.reason


def test_every_breach_is_listed_with_its_rows(workspace):
    data = "id,arm,score,n,ok,day\n1,a,-1,1.5,maybe,2025-12-31\n1,a,NaN,x,1,1/2/26\n,c,1.6,2,0,2026-02-01\n"
    clause = gate(workspace, data, *FULL, "| age | | | | | | |")
    assert clause.verdict == "failed"
    assert sorted(clause.reason.split("\n- ")[1:]) == [
        '"arm" is not one of "a", "b" in 1 row: data.csv row 4 has "c".',
        '"day" is above 2026-01-31 in 1 row: data.csv row 4 has "2026-02-01".',
        '"day" is below 2026-01-01 in 1 row: data.csv row 2 has "2025-12-31".',
        '"day" is not a date written year first in 1 row: data.csv row 3 has "1/2/26".',
        '"id" is missing in 1 row: data.csv row 4.',
        '"id" with "arm" is a key that repeats in 2 rows: data.csv row 2 has "1", "a"; data.csv row 3 has "1", "a".',
        '"n" is not a whole number in 1 row: data.csv row 3 has "x".',
        '"n" is not one of "1", "2" in 1 row: data.csv row 2 has "1.5".',
        '"n" is not whole in 1 row: data.csv row 2 has "1.5".',
        '"ok" is not a truth value in 1 row: data.csv row 2 has "maybe".',
        '"score" is above 1.5 in 1 row: data.csv row 4 has "1.6".',
        '"score" is below 0 in 1 row: data.csv row 2 has "-1".',
        '"score" is not a number in 1 row: data.csv row 3 has "NaN".',
        '"t" has no column "age". Its columns are "id", "arm", "score", "n", "ok", "day".',
    ]


def test_outside_a_gate_a_breach_is_an_error_and_long_lists_are_cut(workspace):
    error = workspace.error("x\n" + "2\n" * 500, CONTRACT, "| column | max |", "| x | 1 |")
    assert "is above 1 in 500 rows: data.csv row 2 " in error
    assert error.endswith('data.csv row 4 has "2"; and 497 more.')


@pytest.mark.parametrize(
    ("data", "before", "verdict"),
    [
        ("x\n0.1\n", ['the column "x" is x + 0.2'], "passed"),
        ("x\n0.3000001\n", [], "failed"),
        ("x\n0.1\n", ["only rows where x > 1"], "failed"),
        ("id;x\n1;-1,234\n", [], "failed"),
        ("id;x\n1;-1,234\n", ["| decimal | comma |"], "passed"),
    ],
)
def test_a_bound_reads_numbers_as_expressions_do(workspace, data, before, verdict):
    assert gate(workspace, data, "| column | max |", "| x | 0.3 |", before=before).verdict == verdict


def test_a_list_can_be_required_and_is_no_number(workspace):
    assert gate(workspace, '{"x": [1]}', "| column |", "| x |", file="d.jsonl").verdict == "passed"
    assert gate(workspace, '{"x": [1]}\n{"y": 1}', "| column |", "| x |", file="d.jsonl").verdict == "failed"
    assert "holds lists" in gate(workspace, '{"x": [1]}', "| column | min |", "| x | 0 |", file="d.jsonl").reason


def test_the_settings_of_pandera_cannot_switch_a_contract_off(workspace):
    from pandera.config import config_context

    with config_context(validation_enabled=False):
        assert gate(workspace, "x\n2\n", "| column | max |", "| x | 1 |").verdict == "failed"


@pytest.mark.parametrize(
    ("step", "verdict"),
    [('the table "t"', "error"), ('the column "arm" is "a"', "reported"), ('only rows where arm == "a"', "reported")],
)
def test_allowed_labels_last_when_the_stored_column_was_checked(workspace, step, verdict):
    workspace.write("d.csv", "arm\na\nb\n")
    verdicts = workspace.verdicts(f"""
        Background:
          Given the table "t" from "d.csv"
        @gate
        Scenario: G1
          Given {step}
          And {CONTRACT}
            | column | values  |
            | arm    | a, b, c |
          Then it passes otherwise
        @description
        Scenario: D1
          When "r" is computed as count(where=arm == "c")
        @description
        Scenario: D2
          When "r" is computed as count(where=arm == "other")
    """)
    assert verdicts == {"G1": "passed", "D1": "reported", "D2": verdict}


@pytest.mark.parametrize(
    ("grid", "words"),
    [
        ("", "A contract is a table"),
        ("| x | number |\n| y | label |", "A contract is a table"),
        ("| column | typ |\n| x | number |", 'Did you mean "type"?'),
        ("| column | min | min |\n| x | 1 | 2 |", 'heading "min" more than once'),
        ("| column |\n| x |\n| x |", 'column "x" more than once'),
        ("| column | type |\n| | number |", "names no column"),
        ("| column | type |\n| x | numbr |", 'Did you mean "number"?'),
        ("| column | type | min |\n| x | label | 1 |", "has no min or max"),
        ("| column | min |\n| x | 1,5 |", "not a number"),
        ("| column | min |\n| x | nan |", "not a number"),
        ("| column | type | max |\n| x | date | 1/2/26 |", "not a date"),
        ("| column | min | max |\n| x | 2 | 1 |", "above its max"),
        ("| column | type | values |\n| x | whole number | 1, 1.5 |", "not a whole number"),
        ("| column | values |\n| x | a,,b |", "a comma between two"),
        ("| column | missing |\n| x | NA |", '"missing" cannot be'),
        ("| column | missing | key |\n| x | allowed | yes |", "cannot be missing"),
    ],
)
def test_lint_checks_the_contract(workspace, grid, words):
    (problem,) = workspace.lint(f'@description\nScenario: D1\nGiven the table "t" from "t.csv"\nAnd {CONTRACT}\n{grid}')
    assert words in problem


@pytest.mark.parametrize("check", [f"And {CONTRACT}\n| column |\n| x |", f"| sha256 | {'0' * 64} |"])
def test_a_gate_needs_no_condition_when_a_step_of_its_own_can_fail_it(workspace, check):
    load, head, rule = 'Given the table "t" from "t.csv"', "@gate\nScenario: G1", "Then it passes otherwise"
    assert workspace.lint("\n".join([head, load, check, rule])) == []
    assert workspace.lint("\n".join(["Background:", load, check, head, rule])) != []
    assert workspace.lint("\n".join([head, load, rule])) != []
