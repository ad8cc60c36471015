import json

import pytest

DATA = """
    {"id": 1, "n": 2, "votes": [{"by": " a ", "s": {"x": 1}}, {"by": "b", "s": {"x": -99}}], "tags": ["p", " NA "]}
    {"id": 2, "n": 3, "votes": [], "none": null}
    {"id": 3, "n": 4, "votes": null}
    {"id": 4, "n": 5, "votes": [{"by": "a", "s": {"x": 4}}], "tags": ["q"]}
"""
VOTES = 'one row for each item of "votes"'


@pytest.mark.parametrize(
    ("steps", "expression", "expected"),
    [
        ([], "count(where=missing(votes))", 1),
        ([], "sum(length(votes), where=not missing(votes))", 3),
        ([VOTES], "count()", 5),
        ([VOTES], "sum(id * votes.position, where=not missing(votes.position))", 7),
        ([VOTES], 'sum(votes.s.x, where=not missing(votes.by) and votes.by == "a")', 5),
        (['each row counts "n" times', VOTES], "count()", 16),
        (["| missing | NA, -99 |", VOTES], "count(where=missing(votes.s.x))", 3),
        (["| missing | NA, -99 |"], "count(where=missing(votes))", 1),
        (["| missing | NA |", 'one row for each item of "tags"'], "count(where=missing(tags))", 3),
        (['one row for each item of "tags"'], 'count(where=not missing(tags) and tags == "q")', 1),
        (['one row for each item of "none"'], "count(where=missing(none))", 4),
        (["only rows where id > 9", VOTES], "count()", 0),
        (["only rows where id == 1", VOTES], "sum(votes.position)", 3),
    ],
)
def test_lists(workspace, steps, expression, expected):
    assert workspace.value(expression, DATA, *steps, file="d.jsonl") == expected


def test_rows_with_no_items_are_counted(workspace):
    assert '"votes" has no items in 2 of 4 rows' in workspace.clause(DATA, VOTES, file="d.jsonl").notes[0]
    assert workspace.clause('{"votes": [1]}', VOTES, file="d.jsonl").notes == []


@pytest.mark.parametrize(
    ("content", "words"),
    [
        ('{"votes": 3}', 'd.jsonl line 1 has "3" in "votes", which is not a list'),
        ('{"votes": [{"position": 3}]}', 'second column "votes.position"'),
        ('{"votes": [{"a": 3}], "votes.a": 1}', 'second column "votes.a"'),
        ('{"votes": [1]}\n{"votes": ["two"]}', 'd.jsonl line 2 has "two"'),
    ],
)
def test_a_fault_in_a_list_gets_a_message(workspace, content, words):
    assert words in workspace.error(content, VOTES, '"r" is computed as sum(votes)', file="d.jsonl")


def test_the_judges_of_a_published_run(workspace, shared):
    (file,) = (shared / "data" / "memory_lift").glob("agentic-locomo-*.jsonl")
    ensembles = [json.loads(line).get("judge_ensemble") for line in file.read_bytes().splitlines()]
    votes = [vote["verdict"] for ensemble in ensembles for vote in ensemble or ()]
    clause = workspace.clause(
        file.read_bytes(),
        '"absent" is computed as count(where=missing(judge_ensemble))',
        '"votes" is computed as sum(length(judge_ensemble), where=not missing(judge_ensemble))',
        'one row for each item of "judge_ensemble"',
        '"correct" is computed as count(where=coalesce(judge_ensemble.verdict, "none") == "correct")',
        file="d.jsonl",
    )
    found = [rows[0]["estimate"] for rows in clause.results.values()]
    assert found == [ensembles.count(None), len(votes), votes.count("correct")]
