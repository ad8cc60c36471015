import pytest

ARMS = ['the outcome "y"', 'the comparison of "a" with "b" in "arm"']
FISHER = ['"r" is the Fisher exact test', "| alternative | greater |"]
MCNEMAR = ['pairs matched by "id"', '"r" is the exact McNemar test', "| alternative | two-sided |"]
PAIRED = "id,arm,y\n1,a,1\n2,a,1\n3,a,0\n3,b,0\n2,b,0\n1,b,0\n"


def test_a_lift_of_exactly_five_points_meets_a_five_point_threshold(workspace):
    tally = "arm,y,n\na,1,60\na,0,340\nb,1,40\nb,0,360\nc,1,7\n"
    steps = ['each row counts "n" times', *ARMS, *FISHER, "it is confirmed if r >= 0.05"]
    clause = workspace.clause(tally, *steps, kind="hypothesis")
    assert clause.verdict == "confirmed"
    # R: fisher.test(matrix(c(60, 40, 340, 360), 2), alternative = "greater")
    assert (clause.results["r"][0]["p"], clause.results["r"][0]["n"]) == (pytest.approx(0.02091114010), 800)
    assert clause.derivations["r"].options == {"alternative": "greater", "confidence": 0.95}


def test_pairs_are_matched_by_key_and_not_by_position(workspace):
    (row,) = workspace.result(PAIRED, *ARMS, *MCNEMAR)
    assert (row["first_only"], row["second_only"], row["n"], row["p"]) == (2, 0, 3, 0.5)


def test_pairs_are_matched_within_each_group(workspace):
    data = "g,id,arm,y\nu,1,a,1\nu,1,b,0\nv,1,a,0\nv,1,b,1\n"
    assert [row["estimate"] for row in workspace.result(data, 'for each "g"', *ARMS, *MCNEMAR)] == [1, -1]


def test_an_arm_that_a_filter_emptied_leaves_the_result_undefined(workspace):
    (row,) = workspace.result(PAIRED, 'only rows where arm == "a"', *ARMS, *FISHER)
    assert (row["estimate"], row["p"], row["reason"]) == (None, None, "an arm has no rows")


def test_a_level_is_found_in_a_column_of_truth_values(workspace):
    data = '{"control": false, "y": 1}\n{"control": true, "y": 0}\n'
    arms = ['the outcome "y"', 'the comparison of "FALSE" with "TRUE" in "control"']
    assert workspace.result(data, *arms, *FISHER, file="data.jsonl")[0]["estimate"] == 1


@pytest.mark.parametrize(
    ("data", "method", "words"),
    [
        (PAIRED.replace(",b,", ",bb,"), FISHER, 'has no "b" in "arm". Did you mean "bb"?'),
        (PAIRED.replace("3,b", "3,B"), FISHER, "only in letter case"),
        (PAIRED.replace("3,b", "3,"), FISHER, 'data.csv row 5 has no "arm"'),
        (PAIRED.replace("3,b,0", "3,b,"), FISHER, 'The outcome "y" is missing or undefined in 1 row'),
        (PAIRED.replace("3,b,0", "3,b,2"), MCNEMAR, 'row 5 has "2" in "y", which is not true or false'),
        (PAIRED.replace("3,b,0\n", ""), MCNEMAR, 'data.csv row 4 ("3") has no partner'),
        (PAIRED + "1,b,1\n", MCNEMAR, "data.csv row 8 is a duplicate of data.csv row 7"),
    ],
)
def test_no_row_is_dropped_or_doubled_in_silence(workspace, data, method, words):
    assert words in workspace.error(data, *ARMS, *method)


def test_a_tally_past_the_limit_is_refused(workspace):
    steps = ['each row counts "n" times', 'the outcome "y"', '"r" is the rate']
    assert "the limit is 50,000,000" in workspace.error("y,n\n1,900000000000\n", *steps)
