import pytest

WRITTEN = """
    @description
    Scenario: D1
      Given the table "t" is
        | id  | x |
        | 007 | 1 |
        # A comment
        | 7   | 2 |
      When "r" is computed as distinct(id) * 10 + sum(x)
    @description
    Scenario: D2
      Given the table "t" is
      When "r" is computed as count()
"""


def test_a_table_written_in_the_plan_is_evidence(workspace):
    record = workspace.record(WRITTEN)
    assert [clause.results["r"][0]["estimate"] for clause in record.clauses] == [23, 2]
    assert record.evidence == "recorded"


def test_its_rows_are_known_by_their_lines(workspace):
    assert 'features/study.feature line 8 has "two"' in workspace.run(WRITTEN.replace("| 2 |", "| two |"))["D1"].reason


@pytest.mark.parametrize(
    ("grid", "words"),
    [("", "Write the table"), ("| x |", "Write the table"), ("| |\n| 1 |", "Write the"), ("|x|x|\n|1|2|", "than once")],
)
def test_lint_checks_a_written_table(workspace, grid, words):
    (problem,) = workspace.lint(f'@description\nScenario: D1\nGiven the table "t" is\n{grid}')
    assert words in problem


@pytest.mark.parametrize(
    ("step", "warns"),
    [
        ("only rows where x > 1", True),
        ('the column "y" is x', True),
        ('each row counts "x" times', True),
        ('one row per "x"', False),
        ('rows where x > 1 are excluded as "high"', False),
    ],
)
def test_naming_a_table_again_warns_of_what_it_drops(workspace, step, warns):
    clause = workspace.clause(
        "x\n1\n2\n", step, 'the table "t" from "data.csv"', kind="exclusion" if "excluded" in step else "description"
    )
    assert clause.verdict == "reported"
    assert any('names "t" again' in warning for warning in clause.warnings) == warns
