GATE = """@gate
Scenario: G1 Sums
Given the table "t" from "t.csv"
Then it passes if count() == 2
And it fails otherwise
"""


def test_lint_passes_a_sound_study_and_fails_a_faulty_one(workspace, exante):
    workspace.plan(GATE)
    workspace.plan(GATE.replace("passes", "pases"), "faulty")
    assert exante("lint", "study") == (0, "study: no errors in 1 clause\n")
    status, output = exante("lint")
    assert status == 1
    assert "features/faulty.feature:5: Unknown sentence" in output


def test_lint_says_what_it_cannot_find(workspace, exante):
    assert "no features/ folder" in exante("lint")[1]
    workspace.plan(GATE.replace("@gate", "@gait"))
    assert "has a kind tag" in exante("lint")[1]
    assert 'Did you mean "@gate"' in exante("lint", "study")[1]
    assert exante("lint", "stdy") == (1, 'There is no study "stdy" in features/. Did you mean "study"?\n')


def test_steps_lists_what_mentions_a_word_with_its_example(exante):
    status, output = exante("steps", "fisher")
    assert status == 0
    assert 'When "result" is the Fisher exact test' in output
    assert "one row per" not in output
    assert 'one row per "COLUMNS"' in exante("steps")[1]
    assert exante("steps", "astrology")[0] == 1


def test_steps_includes_a_study_s_own(workspace, exante):
    workspace.plan(GATE)
    workspace.write("steps/study.py", 'import exante\n@exante.given("a tidy desk")\ndef desk(clause):\n    "Tidies."')
    assert "a tidy desk\n      Tidies." in exante("steps", "desk")[1]
