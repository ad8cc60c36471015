import pytest

TABLE = 'Given the table "t" from "data.csv"'
GATE = f"@gate\nScenario: G1 Size\n{TABLE}\nThen it passes if count() == 2\n"
TEST = f'@hypothesis\nScenario: H1 Lift\n{TABLE}\nAnd the outcome "y"\nAnd the comparison of "a" with "b" in "arm"\n'
FISHER = 'When "lift" is the Fisher exact test\n| alternative | greater |\n'
RULE = "Then it is confirmed if lift.p < 0.05\n"


def test_a_sound_plan_has_no_errors_and_needs_no_data(workspace):
    assert workspace.lint(GATE + TEST + FISHER + RULE) == []


def test_prose_under_a_scenario_is_not_taken_for_a_step(workspace):
    prose = "The rows are counted,\nand then compared. They must agree\nwhen all is done.\n"
    assert workspace.lint(GATE.replace("Size\n", f"Size\n{prose}")) == []


@pytest.mark.parametrize(
    ("plan", "line", "words"),
    [
        (GATE + GATE, 7, "The id G1 is also used at features/study.feature:3"),
        ("@gate\nScenario: G1 Nothing\n", 3, "has no steps"),
        (f"Background:\n{TABLE}\n@description\nScenario: D1 Nothing\nOnly prose.\n", 5, "has no steps"),
        ("@gate\nScenario: G1 Typo\nThn it fails if 1 > 0\nThen it passes if 1 > 0\n", 4, 'Did you mean "Then"'),
        ("@gate\nScenario: G1 Typo\nthen it fails if 1 > 0\nThen it passes if 1 > 0\n", 4, 'Did you mean "Then"'),
        (GATE.replace("Size\n", "Size\nGivn something of its own\n"), 4, 'Did you mean "Given"'),
        (GATE.replace("Size\n", "Size\nonly rows where x > 0\n"), 4, "would never run"),
        (f"{TABLE}\n{GATE}", 2, 'Put "Background:"'),
        (GATE + "Thn it fails otherwise\n", 6, "Gherkin cannot read"),
        (GATE + "| a | b |\n", 5, "takes no table"),
        (GATE + '"""\ntext\n"""\n', 5, "block of quoted text"),
        (GATE.replace("Scenario", "Scenario Outline") + "Examples:\n| a |\n| 1 |\n", 3, "for each"),
        (GATE + GATE.replace("G1", "G2").replace("@gate", "@secondary"), 7, "G2 has no kind"),
        (GATE.replace("@gate", "@gate @hypothesis"), 3, "more than one kind"),
        (GATE.replace("@gate", "@gate @exploratry"), 2, 'Did you mean "@exploratory"'),
        (GATE.replace("@gate", "@gate @guards:H2") + TEST + FISHER + RULE, 3, "no later clause"),
        (TEST.replace("@hypothesis", "@hypothesis @guards:H1") + FISHER + RULE, 3, "not a gate"),
        (GATE.replace("G1", "1.2"), 3, "starts with its id"),
        (GATE.replace("Given", "And"), 4, "first step"),
        (TEST + FISHER, 3, "no verdict rule"),
        (GATE.replace("the table", "the tabel"), 4, 'Did you mean: the table "NAME" from "PATH"'),
        (GATE.replace("it passes if", "it pases if"), 5, "Did you mean: it passes if CONDITION"),
        (GATE.replace("Then", "And trace\nThen"), 5, "Unknown sentence: trace"),
        (GATE.replace('"t"', "\u201ct\u201d"), 4, "straight double quotes"),
        (TEST + FISHER.replace("Fisher", "Fischer") + RULE, 7, 'Did you mean "Fisher exact test"'),
        (TEST + FISHER + "| confidense | 0.9 |\n" + RULE, 7, 'Did you mean "confidence"'),
        (TEST + FISHER + "| confidence | 95 |\n" + RULE, 7, "less than 1"),
        (TEST + FISHER + "| alternative | less |\n" + RULE, 7, "stated twice"),
        (TEST + FISHER + "| confidence | a | b |\n" + RULE, 9, "number of cells"),
        (TEST + FISHER.replace("greater", "greter") + RULE, 7, 'Did you mean "greater"'),
        (TEST + 'When "lift" is the Fisher exact test\n' + RULE, 7, 'needs the option "alternative"'),
        (TEST + FISHER.replace("Fisher exact", "exact McNemar") + RULE, 7, "pairs matched by"),
        (TEST + FISHER + RULE.replace("lift.p", "lfit.p"), 9, 'Did you mean "lift"'),
        (TEST + FISHER + RULE.replace("lift.p", "lfit"), 9, 'Did you mean "lift"'),
        (TEST + FISHER + RULE.replace("lift.p", "lift.pvalue"), 9, 'has no "pvalue"'),
        (TEST + FISHER + RULE.replace("lift.p", "score"), 9, "aggregate it"),
        (TEST + FISHER + FISHER + RULE, 9, "already names a result"),
        (TEST + FISHER + "Then it passes if lift > 0\n", 9, "tagged @gate"),
        (TEST + FISHER + "Then it is confirmed otherwise\n", 9, "whatever the data"),
        (GATE + "And it fails otherwise\nAnd it stops if count() == 0\n", 7, "No rule is tried after"),
        (GATE + "And only rows where x > 0\n", 6, "after a verdict rule"),
        (GATE.replace("count()", "H1.lift") + TEST + FISHER + RULE, 5, "H1 does not run before G1"),
        (TEST + FISHER + RULE + GATE.replace("count()", "H1.lft"), 13, 'Did you mean "lift"'),
        (GATE.replace("Then", 'And rows where x > 0 are excluded as "big"\nThen'), 5, "tagged @exclusion"),
        (GATE.replace(' from "data.csv"', ""), 4, "No earlier step defines"),
        (GATE + GATE.replace("G1", "G2").replace("data.csv", "other.csv"), 8, "defined otherwise"),
        (GATE.replace("data.csv", "/home/data.csv"), 4, "starts from the folder"),
        (GATE.replace("Then", "| url | https://example.org/a.csv |\nThen"), 4, '"sha256"'),
        (GATE.replace("Then", "| sha256 | abc |\nThen"), 4, "64 hexadecimal"),
        (
            f'@exclusion\nScenario: X1 None\n{TABLE}\nAnd no rows are excluded\nAnd rows where x are excluded as "x"\n',
            6,
            "both excludes rows",
        ),
    ],
)
def test_a_fault_gives_one_message_with_its_line(workspace, plan, line, words):
    (message,) = workspace.lint(plan)
    assert message.startswith(f"features/study.feature:{line}: ")
    assert words in message


def test_a_fault_in_the_background_is_reported_once(workspace):
    clauses = [f"@gate\nScenario: G{n} Size\nThen it passes if count() > 0\n" for n in (1, 2)]
    assert len(workspace.lint("Background:\nGiven the tabel\n" + "".join(clauses))) == 1


@pytest.mark.parametrize(("content", "words"), [(b"", "no scenario"), ("Feature: é".encode("cp1252"), "UTF-8")])
def test_an_unreadable_file_of_a_study_is_an_error(workspace, content, words):
    workspace.write("features/study/1.feature", "Feature: One\n" + GATE)
    workspace.write("features/study/2.feature", content)
    (message,) = workspace.lint()
    assert message.startswith("features/study/2.feature:1: ")
    assert words in message


def test_a_plan_saved_on_windows_reads_the_same(workspace):
    workspace.write("features/study.feature", ("Feature: A\n" + GATE).replace("\n", "\r\n").encode("utf-8-sig"))
    workspace.write("data.csv", "x\n1\n2\n")
    assert workspace.verdicts() == {"G1": "passed"}


def test_tags_and_backgrounds_reach_the_clauses_of_a_rule(workspace):
    workspace.write("data.csv", "x\n1\n2\n")
    plan = f"Background:\n{TABLE}\n@secondary\nRule: More\n@gate @post-hoc @source:4.2\nScenario: G1: Size\n"
    gate = workspace.run(plan + "Then it passes if count() == 2\n")["G1"]
    assert (gate.verdict, gate.standing, gate.sources) == ("passed", "post-hoc", ["4.2"])


@pytest.mark.parametrize(
    ("expression", "message"),
    [("x == 0 or 1", "x in (0, 1)"), ('lower(arm) == "Treated"', "no text has capitals")],
)
def test_a_condition_that_could_not_mean_what_it_says_is_refused(workspace, expression, message):
    plan = '@description\nScenario: D1 x\nGiven the table "t" from "t.csv"\nAnd only rows where {}'
    assert message in workspace.lint(plan.format(expression))[0]
    assert not workspace.lint(plan.format('x == 0 or lower(arm) == "treated"'))


@pytest.mark.parametrize(("second", "problems"), [("2_b", 1), ("11_b", 0)])
def test_numbered_files_must_run_in_the_order_of_their_numbers(workspace, second, problems):
    for name in ("10_a", second):
        workspace.write(f"features/study/{name}.feature", f"Feature: x\n@scope\nScenario: S{name} x\nProse.")
    assert len(workspace.lint()) == problems


@pytest.mark.parametrize(
    ("step", "status"), [('the table "t" from "t.csv"', "@hypotesis is unknown"), ("a basket", "No scenario")]
)
def test_a_study_whose_only_kind_is_misspelt_is_still_found(workspace, exante, step, status):
    workspace.plan(f"@hypotesis\nScenario: H1 x\nGiven {step}")
    assert status in exante("lint")[1]
