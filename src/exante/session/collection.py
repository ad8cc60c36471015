"""Collect a bare .feature file: pytest-bdd makes each scenario a test, and one catch-all step executes it."""

from collections.abc import Callable, Iterable
from pathlib import Path
from types import ModuleType

import pytest
import pytest_bdd
from pytest_bdd import parsers
from pytest_bdd.feature import features as parsed_features

from exante.plan.study import Clause
from exante.run.live import Interrupted
from exante.run.record import ClauseRecord
from exante.run.study import StudyRun


class FeatureFile(pytest.Module):
    run: StudyRun
    on_verdict: Callable[[pytest.Item, ClauseRecord], None]

    def collect(self) -> Iterable[pytest.Item | pytest.Collector]:
        plan = self.run.plan
        folder, files = self.run.study.folder, self.run.study.folder.features
        # An earlier revision may have had other files. Their clauses go with the first that there is now.
        homes = {folder.relative(file): file for file in files}
        clauses = [clause for clause in plan.study.clauses if homes.get(clause.place.path, files[0]) == self.path]
        if plan.problems:
            # Each clause stays an item, so that however it is selected the refusal is not missed.
            return [Refusal.from_parent(self, name=name) for name in [clause.id for clause in clauses] or ["plan"]]
        if plan.folder != folder:
            return [ArchivedClause.from_parent(self, name=clause.id) for clause in clauses]
        # pytest-bdd keeps what it has parsed by path, and the file may have been edited since.
        parsed_features.pop(str(self.path), None)
        self.obj = module = ModuleType(self.path.stem)
        vars(module).update(_CATCH_ALL | {clause.id: self._bind(clause) for clause in clauses})
        found = list(super().collect())
        for item, clause in zip(found, clauses, strict=True):
            item.extra_keyword_matches.update([clause.kind, clause.standing, clause.scenario, plan.study.name])
        return found

    def _bind(self, clause: Clause) -> Callable[..., None]:
        @pytest_bdd.scenario(self.path.name, clause.scenario, "utf-8-sig", features_base_dir=str(self.path.parent))
        def test(request: pytest.FixtureRequest) -> None:
            self.on_verdict(request.node, self.run.verdict_of(clause.id))

        test.__test__ = True  # type: ignore[attr-defined]
        return test


class ArchivedClause(pytest.Item):
    """A clause from a revision's zip, which pytest-bdd would not find in the feature file."""

    def runtest(self) -> None:
        assert isinstance(self.parent, FeatureFile)
        self.parent.on_verdict(self, self.parent.run.verdict_of(self.name))

    def reportinfo(self) -> tuple[Path, int, str]:
        return self.path, 0, self.name


class Refusal(ArchivedClause):
    """A clause of a study that cannot be executed. The reasons are printed once, in place of its verdict table."""

    def runtest(self) -> None:
        assert isinstance(self.parent, FeatureFile)
        self.user_properties.append(("verdict", "refused"))
        pytest.fail("\n".join(map(str, self.parent.run.plan.problems)), pytrace=False)


class _CatchAll:
    """pytest-bdd leaves a step's fixture among its caller's variables. A class body keeps it apart, to be copied."""

    @staticmethod
    @pytest_bdd.step(parsers.re(".*"))
    def _execute(request: pytest.FixtureRequest) -> None:
        # The engine dispatches a clause's steps to the registry all at once, for it may need them before pytest does.
        try:
            request.node.parent.run.verdict_of(request.node.name)
        except Interrupted as how_far:
            pytest.exit(str(how_far), pytest.ExitCode.INTERRUPTED)


_CATCH_ALL = {name: value for name, value in vars(_CatchAll).items() if not name.startswith("_")}
