import hashlib
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest

DATA = b"x\n1\n2\n"
DIGEST = hashlib.sha256(DATA).hexdigest()


class Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        status, body, length = {
            "/good": (200, DATA, len(DATA)),
            "/other": (200, b"x\n9\n", 4),
            "/cut": (200, DATA[:2], len(DATA)),
            "/moved": (302, b"", 0),
        }.get(self.path, (404, b"", 0))
        self.send_response(status)
        self.send_header("Content-Length", str(length))
        self.send_header("Location", "/good")
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, *_):
        pass


@pytest.fixture
def pin(workspace, monkeypatch):
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    server = HTTPServer(("127.0.0.1", 0), Handler)
    threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()

    def write(route, study="study", path="fixtures/data.csv"):
        options = f"| url | http://127.0.0.1:{server.server_port}/{route} |\n| sha256 | {DIGEST} |"
        steps = f'Given the table "t" from "{path}"\n{options}\nThen it passes if count() == 2'
        workspace.plan(f"@gate\nScenario: G1 Size\n{steps}", study)

    yield write
    server.shutdown()
    server.server_close()


def fetched(workspace):
    return [path.name for path in workspace.root.glob("fixtures/**/*")]


@pytest.mark.parametrize("route", ["good", "moved"])
def test_a_study_is_not_run_until_its_file_is_fetched(workspace, exante, pin, route, monkeypatch):
    monkeypatch.setattr("sys.stderr.isatty", lambda: True)
    pin(route)
    gate = workspace.run()["G1"]
    assert (gate.verdict, gate.reason) == ("not run", "fixtures/data.csv is not there. Get it with: exante fetch")
    status, output = exante("fetch")
    assert (status, fetched(workspace)) == (0, ["data.csv"])
    assert "B/s" in output, "a terminal shows the progress"
    assert workspace.verdicts() == {"G1": "passed"}
    assert exante("fetch") == (0, "present: fixtures/data.csv\n")


@pytest.mark.parametrize(
    ("route", "status", "words"), [("other", 1, "the plan pins"), ("cut", 0, "not fetched"), ("gone", 0, "404")]
)
def test_a_failed_download_leaves_nothing_and_the_rest_are_fetched(workspace, exante, pin, route, status, words):
    pin(route)
    pin("good", "with_data", "fixtures/second.csv")
    result = exante("fetch")
    assert (result[0], fetched(workspace)) == (status, ["second.csv"])
    assert words in result[1]


def test_a_folder_supplies_a_file_by_digest_whatever_its_name(workspace, exante, pin):
    pin("gone")
    workspace.write("../mirror/data.csv", b"something else")
    assert exante("fetch", "--from", "../mirror")[0] == 1
    workspace.write("../mirror/deep/renamed.txt", DATA)
    assert exante("fetch", "--from", "../mirror")[0] == 0
    assert (workspace.root / "fixtures/data.csv").read_bytes() == DATA


def test_a_different_file_is_never_overwritten_and_fails_the_gate(workspace, exante, pin):
    pin("good")
    mine = workspace.write("fixtures/data.csv", b"x\n3\n4\n")
    assert exante("fetch")[0] == 1
    assert mine.read_bytes() == b"x\n3\n4\n"
    assert workspace.verdicts() == {"G1": "failed"}


def test_a_pin_holds_through_a_crlf_checkout(workspace, pin):
    pin("good")
    workspace.write("fixtures/data.csv", DATA.replace(b"\n", b"\r\n"))
    assert workspace.verdicts() == {"G1": "passed"}


def test_a_plan_cannot_fetch_to_outside_the_workspace(workspace, exante, pin):
    pin("good", path="../escaped.csv")
    assert exante("fetch")[0] == 1
    assert not (workspace.root.parent / "escaped.csv").exists()
