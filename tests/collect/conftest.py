import pytest
from collecting import Study


@pytest.fixture
def study(workspace, exante, git, server, monkeypatch):
    monkeypatch.setattr("exante.collect.calling.FIRST_WAIT", 0.002)
    monkeypatch.setattr("sys.dont_write_bytecode", True)
    return Study(workspace, exante, git)
