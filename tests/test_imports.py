import shutil
import subprocess
import sys
from pathlib import Path

import pytest


@pytest.mark.parametrize(
    ("file", "line", "broken"),
    [
        ("audit/routes/ranks.py", "", None),
        ("audit/routes/ranks.py", "import exante.stats.result", "The second routes share no code with the rest"),
        ("stats/ranks.py", "import exante.audit.routes.conventions", "Only verify uses the second routes"),
        ("tables/keys.py", "import exante.run.record", "Imports go one way"),
        ("report/wording.py", "import exante.run.study", "Reports are views of the record alone"),
        ("plan/lint.py", "import polars", "Plans and freezes know no data"),
        ("stats/ranks.py", "import exante.plan.study", "Statistics know no plan and no table"),
        ("run/study.py", "import pytest", "Only the plugin knows pytest"),
    ],
)
def test_an_import_against_the_design_breaks_its_contract(project, tmp_path, file, line, broken):
    shutil.copytree(project / "src" / "exante", tmp_path / "exante", ignore=shutil.ignore_patterns("__pycache__"))
    with (tmp_path / "exante" / file).open("a") as source:
        source.write(f"{line}\n")
    command = [Path(sys.executable).with_name("lint-imports"), "--no-cache", "--config", project / "pyproject.toml"]
    done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)
    assert done.returncode == bool(broken), done.stdout
    assert (f"{broken} BROKEN" if broken else " 0 broken") in done.stdout
