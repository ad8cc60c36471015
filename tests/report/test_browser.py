"""The HTML report, as headless Chromium shows it. With SCREENSHOTS set to a folder, each page is saved there."""

import base64
import os
import re
import shutil
import socket
from pathlib import Path

import pytest

HOSTILE = '<img src=http://127.0.0.1:9/a onerror="document.title=1"></script> ![b](http://127.0.0.1:9/b) $x^$'


class Report:
    def __init__(self, page, file):
        self.page, self.address, self.requests = page, file.as_uri(), []
        page.on("request", lambda request: self.requests.append(request.url))
        page.route(re.compile("^(?!file:)"), lambda route: route.abort())
        # The policy stops a request before the browser tells of it.
        page.on("console", lambda message: "Security Policy" in message.text and self.requests.append(message.text))

    @property
    def sent(self):
        return [url for url in self.requests if not url.startswith(("data:", "blob:", self.address))]

    def first_screen(self):
        self.page.goto(self.address)
        self.page.get_by_test_id("tree-leaf").first.wait_for()
        self.save("first screen")
        return self.page.inner_text("#app")

    def open(self, line):
        """The page's text, and that of its plot."""
        self.first_screen()
        self.page.get_by_test_id("tree-leaf").filter(has_text=line).first.click()
        self.body = self.page.frame_locator("iframe").locator(".page")
        text, pictures = self.body.inner_text(), self.body.locator("img").all()
        assert all(picture.evaluate("image => image.decode().then(() => image.width)") for picture in pictures)
        self.save(line)
        svg = "".join(base64.b64decode(p.get_attribute("src").partition(",")[2]).decode() for p in pictures)
        return " ".join(text.split()), re.findall(r">([^<]+)</text>", svg)

    def save(self, name):
        if folder := os.environ.get("SCREENSHOTS"):
            self.page.screenshot(path=Path(folder) / (re.sub(r"\W+", "-", name) + ".png"))


@pytest.fixture
def render(workspace, exante, project, monkeypatch):
    from playwright.sync_api import sync_playwright

    monkeypatch.setenv("PATH", f"{project / 'node_modules/.bin'}{os.pathsep}{os.environ['PATH']}")
    if not (shutil.which("allure") and shutil.which("chromium")):
        pytest.skip("needs Chromium, and Allure from: make allure")

    def run():
        status, said = exante("report")
        assert status == 0, said
        return Report(
            browser.new_page(viewport={"width": 1100, "height": 1300}), workspace.root / "reports/report.html"
        )

    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        yield run


def test_a_reviewer_sees_an_amended_study_whole(trial, amend, render, monkeypatch):
    amend(0.6, 0.5, is_run=False)
    amend(0.5, 0.4)
    monkeypatch.setenv("GITHUB_ACTIONS", "true")
    monkeypatch.setenv("GITHUB_SERVER_URL", "https://ci.example")
    report, day = render(), trial.saved("trial")["freeze"]["time"][:10]

    screen = report.first_screen()
    assert f"trial (intact, AMENDED, revision 3 of 3, recorded evidence, frozen on {day})" in screen
    assert "(H1 changed): A bar of 0.4" in screen
    assert (
        "CONFIRMED H1 [POST HOC, retrospective] The lift is large (revision 1: refuted; revision 2: no record)"
        in screen
    )
    assert "REFUTED H2 Treatment harms" in screen
    assert "D1 [EXPLORATORY]" in screen
    assert not re.search(r"Passed|Failed|Error|100%|1970", screen)

    text, plotted = report.open("CONFIRMED H1")
    for part in ("POST HOC.", "lift 0.5 >= 0.4: true", "n = 40", "alternative greater", "confidence 0.95"):
        assert part in text
    assert "it is confirmed if lift >= 0.4 and lift.p < 0.05" in text
    assert "We promise sixty points." in text
    assert "pytest features/ --exante-revision 2" in text
    assert "0.4" in plotted
    # Newcombe's interval for 15/20 - 5/20, from the two Wilson intervals (0.53130, 0.88814) and (0.11186, 0.46870).
    assert "0.5, 95% [0.1907, 0.6954]" in plotted

    text, _ = report.open("REFUTED H2")
    assert "That is a result, and no fault." in text
    assert not re.search(r"Passed|Failed|Error|Broken", report.page.inner_text("#app"))

    text, plotted = report.open("Forest plot")
    assert {"H1 lift", "H2 lift"} <= set(plotted)
    assert re.search(r'42 rows of "people" X1 excludes 2 rows as "inattentive".* 40 left', text)

    assert report.sent == []
    page = (trial.root / "reports/report.html").read_text()
    stored = [base64.b64decode(found) for found in re.findall(r'd\("[^"]+","([^"]*)"\)', page)]
    assert any(b"Treatment harms" in file for file in stored)
    for private in (str(trial.root.parent), f'"{socket.gethostname()}"', "/tmp/", "ci.example", "who1"):
        assert not any(private.encode() in file for file in stored), private


def test_what_is_not_a_whole_real_run_says_so_and_text_stays_text(trial, hostile, shipped, render):
    hostile(HOSTILE)
    shipped("quickstart").write("fixtures/quickstart/tallies.csv", "cell,outcome,n\n")
    (trial.root / "conftest.py").unlink()
    rules = "Then it is confirmed if mean(x) > 0\nAnd it is refuted otherwise"
    trial.plan(f'@hypothesis\nScenario: H9 Most\nGiven the table "t" from "t.csv"\n{rules}', "dry")
    world = 'Given a sample size of 9\nAnd the table "t" has n rows, numbered in "i"\nAnd the column "x" is 1'
    trial.write("specs/dry/worlds.feature", f"Feature: Worlds\nScenario: Ones\n{world}")
    shutil.rmtree(trial.root / "reports/trial")
    trial.pytest("features/", "--exante-rehearse", "-k", "not (H1 or H2 or D1) or quickstart")
    report = render()

    screen = report.first_screen()
    for part in (
        "PARTIAL run",
        "NOT SELECTED H1, H2, D1",
        "dry (DRAFT, SIMULATED evidence)",
        "quickstart (CHANGED, REFUSED",
    ):
        assert part in screen
    assert HOSTILE in screen

    text, plotted = report.open("SIMULATED CONFIRMED H9")
    assert "SIMULATED. These figures come from made-up data" in text
    assert "SIMULATED" in plotted
    assert "tallies.csv" in report.open("REFUSED: no clause")[0]

    text, plotted = report.open("PASSED G1")
    assert text.count(HOSTILE) == 2, "as a group's label, and in the prose"
    assert any(label.startswith("n: &lt;img src") for label in plotted)
    assert report.body.locator("img").count() == 1
    assert report.page.title() != "1"
    assert report.sent == []
