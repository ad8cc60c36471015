import hashlib

import pytest


def run(workspace, files, *steps, path="runs/{model}.*"):
    for name, content in files.items():
        workspace.write(f"runs/{name}", content)
    lines = [step if step.startswith(("|", "#")) else f"And {step}" for step in steps]
    return workspace.run("\n".join(["@description", "Scenario: D1", f'Given the table "t" from "{path}"', *lines]))[
        "D1"
    ]


def value(clause):
    assert clause.verdict == "reported", clause.reason
    return clause.results["r"][0]["estimate"]


def test_part_of_the_path_becomes_a_column(workspace):
    files = {"b/1-x.csv": "x\n4\n", "a/2-y.csv": "x\n1\n2\n", "a/.3-z.csv": "x\n8\n", "a/~$4-z.csv": "x\n8\n"}
    total = '"r" is computed as sum(x * seed, where=model == "a") + count() * 100'
    clause = run(workspace, files, total, path="runs/{model}/{seed}-*.csv")
    assert value(clause) == 306
    assert clause.notes == ['runs/{model}/{seed}-*.csv matches 2 files: "runs/a/2-y.csv", "runs/b/1-x.csv".']
    digests = {f"runs/{name}": hashlib.sha256(files[name].encode()).hexdigest() for name in list(files)[:2]}
    assert workspace.record().data_digests == digests


def test_with_no_match_the_clause_is_not_run(workspace):
    assert run(workspace, {}).verdict == "not run"
    assert workspace.record().data_digests == {"runs/{model}.*": None}


def test_square_brackets_and_a_repeated_name_match_literally(workspace):
    files = {"[1]/a/a.csv": "x\n1\n", "[1]/a/b.csv": "x\n2\n", "1/a/a.csv": "x\n4\n"}
    assert value(run(workspace, files, '"r" is computed as sum(x)', path="runs/[1]/{m}/{m}.csv")) == 1


def test_a_name_that_splits_in_two_ways_is_refused(workspace):
    assert "more than one way" in run(workspace, {"gpt_4_1.csv": "x\n1\n"}, path="runs/{model}_{seed}.csv").reason


def test_a_column_of_the_file_must_agree_with_its_path(workspace):
    assert value(run(workspace, {"a.csv": "Model,x\na,1\n,2\n"}, '"r" is computed as count(where=model == "a")')) == 2
    assert (
        'runs/b.csv row 2 has "c" in "model", and its path gives "b"' in run(workspace, {"b.csv": "model\nc\n"}).reason
    )


@pytest.mark.parametrize(
    ("path", "option", "words"),
    [
        ("{m}.csv", f"| sha256 | {'0' * 64} |", "pin one file"),
        ("{}.csv", "", "Braces"),
        ("{m.csv", "", "Braces"),
        ("**/a.csv", "", "within one name"),
    ],
)
def test_lint_refuses_a_bad_pattern(workspace, path, option, words):
    (problem,) = workspace.lint(f'@description\nScenario: D1\nGiven the table "t" from "{path}"\n{option}')
    assert words in problem


@pytest.mark.parametrize(
    ("files", "expected"),
    [
        ({"a.csv": "id,x\n1,1.5\n", "b.csv": "X;ID\n2,25;2\n"}, 3.75),
        ({"a.jsonl": '{"x": 1.234}\n', "b.csv": "id;x\n1;2,5\n2;1,000\n"}, 4.734),
        ({"a.csv": "id;x\n1;1,5\n", "b.csv": "id;x\n1;2\n"}, 3.5),
        ({"a.jsonl": '{"x": 1}\n', "b.jsonl": '{"x": 0.5}\n', "c.jsonl": '{"x": "2"}\n'}, 3.5),
        ({"a.jsonl": '{"x": true}\n', "b.jsonl": '{"x": 1}\n'}, 2),
        ({"a.jsonl": '{"x": null, "y": 1}\n', "b.jsonl": '{"x": 2}\n'}, 2),
    ],
)
def test_files_that_differ_add_up(workspace, files, expected):
    assert value(run(workspace, files, '"r" is computed as sum(x, where=not missing(x))')) == pytest.approx(expected)


@pytest.mark.parametrize(
    ("files", "words"),
    [
        ({"a.csv": "x\n1\n", "b.jsonl": b'\n{"x": "two"}\n'}, 'runs/b.jsonl line 2 has "two"'),
        ({"a.csv": "id,x\n1,2.5\n", "b.csv": "id;x\n1;1.234\n"}, 'runs/b.csv row 2 has "1.234" in "x", where the'),
        ({"a.csv": "id;x\n1;2,5\n", "b.csv": 'id,x\n1,"1,234"\n'}, 'runs/b.csv row 2 has "1,234"'),
        ({"a.jsonl": '{"x": [1]}\n', "b.jsonl": '{"x": 1}\n'}, 'holds lists in "runs/a.jsonl", and plain values in'),
        ({"a.jsonl": '{"x": [1]}\n', "b.jsonl": '{"x": [{"a": 1}]}\n'}, 'A list of "x" holds plain values in'),
    ],
)
def test_a_fault_names_its_own_file(workspace, files, words):
    assert words in run(workspace, files, '"r" is computed as sum(x)').reason


def test_labels_stay_as_written_where_the_files_agree(workspace):
    files = {"a.csv": "id;x\n007;0,5\n", "b.csv": "id;x\n7;0,5\n"}
    assert value(run(workspace, files, '"r" is computed as distinct(id, where=x == "0,5")')) == 2


def test_a_column_that_a_file_lacks_is_noted(workspace):
    clause = run(workspace, {"a.csv": "x,y\n1,2\n", "b.csv": "x\n3\n"}, '"r" is computed as count(where=missing(y))')
    assert value(clause) == 1
    assert clause.notes[1:] == ['There is no column "y" in "runs/b.csv", so it is missing in those rows.']


def test_lists_of_records_with_different_fields_combine(workspace):
    files = {"a.jsonl": '{"x": [{"a": 1, "b": 2}]}\n', "b.jsonl": '{"x": [{"c": 8, "a": 4.5}]}\n'}
    assert value(run(workspace, files, 'one row for each item of "x"', '"r" is computed as sum(x.a)')) == 5.5


TALLY = {"a.csv": "arm,n\na,10\nb,20\n"}
COUNTS, ADD = 'each row counts "n" times', 'the rows of the table "u" are added'
COUNT = '"r" is computed as count()'


def other(*rows):
    return ['the table "u" is', *rows]


def test_added_rows_keep_their_own_counts_and_filters(workspace):
    tally = [*other("| arm | k |", "| a | 3 |", "| b | 4 |"), 'each row counts "k" times', 'only rows where arm == "a"']
    assert value(run(workspace, TALLY, COUNTS, *tally, 'the table "t"', ADD, COUNT)) == 33
    assert value(run(workspace, TALLY, *tally, 'the table "t"', ADD, COUNT)) == 5
    assert value(run(workspace, TALLY, COUNTS, *other("| arm |", "| a |"), 'the table "t"', ADD, COUNT)) == 31


def test_a_tally_is_not_added_uncounted(workspace):
    steps = [COUNTS, *other("| arm | n |", "| a | 5 |"), 'the table "t"', ADD]
    assert "would count once" in run(workspace, TALLY, *steps, COUNT).reason
    assert value(run(workspace, TALLY, *steps, COUNTS, COUNT)) == 35


def test_a_group_that_a_filter_emptied_stays_after_rows_are_added(workspace):
    steps = [*other("| arm |", "| c |"), 'the table "t"', "only rows where n > 10", ADD, 'for each "arm"', COUNT]
    rows = run(workspace, TALLY, *steps).results["r"]
    assert {row["group"]["arm"]: row["estimate"] for row in rows} == {"a": 0, "b": 1, "c": 1}


def test_lint_checks_the_table_that_is_added(workspace):
    head = '@description\nScenario: D1\nGiven the table "t" from "t.csv"\nAnd '
    assert 'No earlier step defines the table "u"' in workspace.lint(head + ADD)[0]
    assert "would count twice" in workspace.lint(head + ADD.replace('"u"', '"t"'))[0]


def test_a_clause_waits_for_the_table_that_it_adds(workspace):
    verdicts = workspace.verdicts(f"""
        @description
        Scenario: D1
          Given the table "u" from "absent.csv"
        @description
        Scenario: D2
          Given the table "t" is
            | x |
            | 1 |
          And {ADD}
    """)
    assert verdicts == {"D1": "not run", "D2": "not run"}
