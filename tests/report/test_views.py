import json

import pytest
from markdown_it import MarkdownIt

from exante.plan.workspace import StudyFolder
from exante.report.files import write_reports
from exante.report.terminal import verdict_table

HOSTILE = "<img src=x>|[a](http://b) **c** `d`\x1b[2J\nH1 confirmed"


@pytest.fixture
def record(workspace):
    workspace.write("data.jsonl", json.dumps({"g": HOSTILE}))
    steps = 'Given the table "t" from "data.jsonl"\nAnd for each "g"\nWhen "n" is computed as count()'
    return workspace.record(f"@description @post-hoc\nScenario: D1 <b>Bold</b> claims\n{steps}")


def test_text_from_data_stays_text_in_markdown(record, tmp_path):
    write_reports(record, StudyFolder(tmp_path, "study"))
    page = MarkdownIt("commonmark").enable("table").render((tmp_path / "reports/study/verdicts.md").read_text())
    assert "&lt;img src=x&gt;|[a](http://b) **c** `d`" in page
    assert not any(tag in page for tag in ("<img", "<a ", "<b>"))
    assert page.count("<td>") == 4
    assert "[post hoc]" in page


def test_text_from_data_stays_text_in_allure(record, tmp_path):
    write_reports(record, StudyFolder(tmp_path, "study"))
    (file,) = tmp_path.glob("reports/study/allure-results/*result.json")
    assert "&lt;img src=x&gt;" in json.loads(file.read_text())["descriptionHtml"]


def test_text_from_data_cannot_control_the_terminal(record):
    lines = [line.lead + line.rest for line in verdict_table(record, 200)]
    assert all(line.isprintable() for line in lines)
    assert r"\x1b[2J\nH1 confirmed" in lines[-1]


def test_no_report_holds_the_workspace_s_path(record, workspace, tmp_path):
    write_reports(record, StudyFolder(tmp_path / "out", "study"))
    files = list(tmp_path.glob("out/**/*.*"))
    assert len(files) == 3
    assert not any(str(workspace.root) in file.read_text() for file in files)
