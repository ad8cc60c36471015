"""The Allure 3 report, as one HTML file that opens offline and can make no request."""

import json
import os
import re
import shutil
import subprocess
from collections.abc import Iterator
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from allure_commons.logger import AllureFileLogger
from allure_commons.utils import md5

from exante.errors import ExanteError
from exante.report import allure, pages, wording
from exante.report.dossier import Dossier
from exante.report.plots import plot

_HOW_TO_GET = (
    "Install Node.js 20 or later, and then run: npm install --global allure@3\n"
    "Without it, each study's reports/STUDY/verdicts.md stands alone, and --format csv, latex and github work."
)
_ANALYTICS = re.compile(r"<script[^>]*googletagmanager[^>]*></script>\s*<script>.*?</script>", re.DOTALL)
_OPTIONS = {
    "singleFile": True,
    "groupBy": ["parentSuite"],
    "sections": [],
    "reportLanguage": "en",
    "theme": "light",
    "defaultSortBy": "order,asc",
}
_SECONDS = 600


def bundle(dossiers: list[Dossier], absent: list[str], root: Path) -> str:
    """`absent` are the workspace's studies that have no record."""
    program, tones, hypotheses = _allure(root), dict[str, list[str]](), list[str]()
    with TemporaryDirectory() as made:
        scratch = Path(made)
        logger = AllureFileLogger(scratch / "results")
        for order, (result, tone) in enumerate(entry for dossier in dossiers for entry in _entries(dossier)):
            result.uuid, result.start, result.stop = result.historyId, order + 1, order + 1
            tones.setdefault(tone, []).append(md5(result.uuid))
            hypotheses += [
                md5(result.uuid) for label in result.labels if (label.name, label.value) == ("kind", "hypothesis")
            ]
            logger.report_result(result)
        settings = {
            "name": "Verdicts" if len(dossiers) > 1 else dossiers[0].record.title,
            "variables": {"Not run, and so not in this report": ", ".join(absent)} if absent else {},
            "plugins": {"awesome": {"options": _OPTIONS}},
        }
        (scratch / "allurerc.json").write_text(json.dumps(settings))
        said = _execute(program, "generate", "results", "--config", "allurerc.json", "--output", "out", folder=scratch)
        if not (scratch / "out/index.html").is_file():
            raise ExanteError(f"Allure wrote no report ({said[-400:]}). {_HOW_TO_GET}")
        page = _ANALYTICS.sub("", (scratch / "out/index.html").read_text(encoding="utf-8"), count=1)
    # The policy holds whatever a later Allure adds, so it comes before anything that could make a request.
    before, opening, rest = page.partition('<meta charset="utf-8">')
    if not opening or "googletagmanager" in rest:
        raise ExanteError("This Allure's page cannot be made to stay offline. Run: npm install --global allure@3.18")
    ids = {"tones": tones, "hypotheses": hypotheses, "groups": [md5(allure.heading(d.record)) for d in dossiers]}
    return before + opening + pages.templates().get_template("head.html").render(ids) + rest


def _entries(dossier: Dossier) -> Iterator[tuple[Any, str]]:
    """The lines of the first screen, each with its tone."""
    record, freeze = dossier.record, dossier.record.freeze
    overview = pages.study_page(dossier, plot)

    def entry(key: str, name: str) -> Any:
        result = allure.blank_result(record, f" {key}")
        result.name, result.status, result.descriptionHtml = wording.printable(name), "passed", overview
        result.labels = allure.labels_of(record)
        return result

    if record.refused:
        yield entry("refused", "REFUSED: no clause was executed"), "fault"
        return
    found = f" Hypotheses: {tally}." if (tally := wording.tally(record)) else ""
    yield entry("overview", f"{record.title.rstrip('.')}.{found} Forest plot and exclusions"), "plain"
    for amendment in freeze.amendments:
        yield entry(f"r{amendment.revision}", f"AMENDED. {wording.amended(amendment)}"), "open"
    for clause in record.clauses:
        allure.describe(result := allure.blank_result(record, clause.id), record, clause)
        result.name += _otherwise(dossier, clause.id)
        # The page has the steps and the reason. Allure would head the reason "Error", whatever the verdict.
        result.steps, result.statusDetails = [], None
        result.descriptionHtml = pages.clause_page(dossier, clause, plot)
        yield result, wording.tone_of(clause)
    for gone in freeze.removed:
        yield entry(f"removed {gone.id}", f"REMOVED {gone.id} {gone.title}{_otherwise(dossier, gone.id)}"), "open"
    if record.not_executed:
        yield entry("partial", f"NOT SELECTED {', '.join(record.not_executed)}"), "open"


def _otherwise(dossier: Dossier, clause_id: str) -> str:
    earlier = [f"revision {under.revision}: {under.verdict}" for under in dossier.history(clause_id)[:-1]]
    return wording.printable(f" ({'; '.join(earlier)})") if earlier else ""


def _allure(root: Path) -> str:
    """The workspace's own, or else the one on the PATH."""
    program = shutil.which("allure", path=root / "node_modules/.bin") or shutil.which("allure")
    if program is None:
        raise ExanteError(f"The HTML report needs Allure 3, which is not installed. {_HOW_TO_GET}")
    with TemporaryDirectory() as scratch:
        version = _execute(program, "--version", folder=Path(scratch))
    if not re.search(r"^3\.\d", version, re.MULTILINE):
        raise ExanteError(
            f'The HTML report needs Allure 3, and "allure --version" gives "{version[-200:]}". {_HOW_TO_GET}'
        )
    return program


def _execute(*command: str, folder: Path) -> str:
    """Gives what it printed. From any other variable, Allure would put the CI's addresses in the page."""
    kept = {name: os.environ[name] for name in ("PATH", "HOME", "SYSTEMROOT") if name in os.environ}
    try:
        done = subprocess.run(command, cwd=folder, env=kept, capture_output=True, timeout=_SECONDS, input=b"")
    except subprocess.TimeoutExpired:
        raise ExanteError(f"Allure took more than {_SECONDS} seconds. Report on fewer studies at once.") from None
    return (done.stdout + done.stderr).decode(errors="replace").strip()
