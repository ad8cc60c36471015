import hashlib

import pytest

CODERS = ['the table "coders" is', "| coder |", "| a |", "| b |", "| c |", 'the table "t"']
CROSS = 'each row is repeated for each row of the table "coders"'


def test_crossing_gives_every_row_with_every_row_and_numbers_follow_their_order(workspace):
    steps = [
        *CODERS,
        CROSS,
        'the rows are numbered in "line"',
        'for each "x" and "coder"',
        '"r" is computed as sum(line)',
    ]
    rows = workspace.result("x\n1\n2\n", *steps)
    assert [(*row["group"].values(), row["estimate"]) for row in rows] == [
        (x, coder, line) for line, (x, coder) in enumerate(((x, c) for x in "12" for c in "abc"), 1)
    ]


def test_crossing_refuses_a_shared_column_and_a_tally(workspace):
    assert 'already has "coder"' in workspace.error("Coder\n1\n", *CODERS, CROSS)
    tally = ['the table "coders" is', "| n |", "| 2 |", 'each row counts "n" times', 'the table "t"']
    assert "count several times" in workspace.error("x\n1\n", *tally, CROSS)


@pytest.fixture
def pinned(workspace):
    digests = {name: hashlib.sha256(f"x\n{name}\n".encode()).hexdigest() for name in "12"}
    rows = "\n".join(f"| {name}.csv | {digest} |" for name, digest in digests.items())
    workspace.plan(
        f"""@gate\nScenario: G1 Pinned\nGiven the files in "data" are pinned, from "https://example.invalid/raw/"
        | file | sha256 |\n{rows}\nAnd the table "t" from "data/*.csv"\nAnd only rows where x == 2
        And the files that it comes from are named\nThen it passes otherwise"""
    )
    for name in digests:
        workspace.write(f"mirror/copy{name}", f"x\n{name}\n")
    return digests


def test_pinned_files_are_fetched_and_a_gate_names_those_its_rows_came_from(workspace, exante, pinned):
    assert workspace.verdicts() == {"G1": "not run"}
    exante("fetch", "--from", "mirror")
    gate = workspace.run()["G1"]
    assert gate.verdict == "passed"
    assert f'The rows of "t" are from data/2.csv (SHA-256 {pinned["2"][:12]}).' in gate.notes


def test_one_pinned_file_that_differs_fails_the_gate_and_one_that_is_absent_leaves_it_not_run(
    workspace, exante, pinned
):
    exante("fetch", "--from", "mirror")
    file = workspace.write("data/1.csv", "x\n3\n")
    assert workspace.verdicts() == {"G1": "failed"}
    file.unlink()
    assert workspace.verdicts() == {"G1": "not run"}


@pytest.mark.parametrize(
    ("table", "told"),
    [
        ("", "| file | sha256 |"),
        ("| file | sha256 |\n| a.csv | 12 |", "64 hexadecimal digits"),
        (f"| file | sha256 |\n| *.csv | {'a' * 64} |", "once, and in full"),
    ],
)
def test_faulty_pins_are_lint_errors(workspace, table, told):
    plan = f'@gate\nScenario: G1 Pinned\nGiven the files in "data" are pinned\n{table}\nThen it passes otherwise'
    assert told in workspace.lint(plan)[0]


@pytest.mark.parametrize(
    ("data", "read", "warns"),
    [("a,x\nb,y", "family", True), ("a,x", "family", False), ("a,x\nb,y", "panel.family", False)],
)
def test_a_join_warns_where_a_later_step_reads_a_namesake_that_differs(workspace, data, read, warns):
    panel = ['the table "panel" is', "| coder | family |", "| a | x |", 'the table "t"']
    join = ['it is joined to the table "panel" on "coder"', "| match rate | 0 |"]
    clause = workspace.clause(f"coder,family\n{data}", *panel, *join, f"only rows where not missing({read})")
    assert ["`panel.family`" in warning for warning in clause.warnings] == [True] * warns
