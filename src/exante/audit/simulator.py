"""A study made ready for many simulated runs. Each worker process loads it once."""

from collections import Counter
from dataclasses import dataclass, field
from functools import cache
from typing import NamedTuple

from exante.audit.worlds import WorldPlan, load_worlds
from exante.errors import ExanteError
from exante.freeze.comparison import is_as_frozen
from exante.loading import Loaded, load_plan, load_study
from exante.plan.workspace import StudyFolder
from exante.run.record import ClauseRecord
from exante.run.simulation import Simulation
from exante.run.study import StudyRun
from exante.tables.reading import Reading


@dataclass
class Simulator:
    study: Loaded
    worlds: list[WorldPlan]
    readings: dict[tuple[str, str], Reading] = field(default_factory=dict)

    @staticmethod
    def of(folder: StudyFolder) -> "Simulator":
        """An edit to a frozen plan is rehearsed as it stands, so that an amendment can be tried first."""
        study = load_study(folder) if is_as_frozen(folder) else None
        study = study if study and not study.changed else Loaded(folder, load_plan(folder))
        worlds, problems = ([], study.plan.problems) if study.plan.problems else load_worlds(study.plan)
        if problems:
            raise ExanteError(
                "\n".join([*map(str, problems), f"{folder.name} is not rehearsed. Mend those errors first."])
            )
        return Simulator(study, worlds)

    def run(self, simulation: Simulation, only: str | None = None) -> list[ClauseRecord]:
        """Each clause's record, or that of `only` one, so that those after it are not executed."""
        simulation.readings = self.readings
        run = StudyRun(self.study, simulation=simulation)
        return [run.verdict_of(clause_id) for clause_id in ([only] if only else run.plan.outlines)]


def outcome(record: ClauseRecord) -> str:
    """A clause's verdict, or a decision's branch."""
    return f'"{record.branch}"' if record.branch else record.verdict


class Batch(NamedTuple):
    """Some runs of one world at one size. It names what it needs, so that another process can execute it."""

    folder: StudyFolder
    world: int
    n: int | None
    seeds: range
    only: str | None = None


@dataclass
class Tally:
    counts: Counter[tuple[str, str]] = field(default_factory=Counter)
    """By clause and outcome."""
    reasons: dict[tuple[str, str], str] = field(default_factory=dict)
    """For each outcome, that of the first run to have it."""
    seeds: dict[tuple[str, str], int] = field(default_factory=dict)
    files: set[str] = field(default_factory=set)
    """The real ones that were read."""

    def add(self, later: "Tally") -> None:
        self.counts, self.seeds = self.counts + later.counts, later.seeds | self.seeds
        self.reasons, self.files = later.reasons | self.reasons, self.files | later.files


_loaded = cache(Simulator.of)


def run_batch(batch: Batch, simulator: Simulator | None = None) -> Tally:
    simulator, tally = simulator or _loaded(batch.folder), Tally()
    for seed in batch.seeds:
        for record in simulator.run(simulator.worlds[batch.world].simulate(seed, batch.n), batch.only):
            tally.counts[record.id, outcome(record)] += 1
            tally.seeds.setdefault((record.id, outcome(record)), seed)
            tally.reasons.setdefault((record.id, outcome(record)), record.reason)
    tally.files = {path for _, path in simulator.readings}
    return tally
