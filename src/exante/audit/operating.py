"""Operating characteristics: how often each verdict occurs in a world, and the size that gives a stated power."""

import multiprocessing
import os
import signal
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ProcessPoolExecutor
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import partial

from tqdm import tqdm

from exante.audit.rehearsal import Frequency, Point, Size
from exante.audit.simulator import Batch, Simulator, Tally, run_batch
from exante.limits import SAMPLE_SIZE
from exante.plan.study import UNJUDGED, VERDICTS

Mapper = Callable[[list[Batch]], Iterable[Tally]]
_BATCH = 10
_SEEDS_APART = 10**7
_ONE_THREAD = dict.fromkeys(("POLARS_MAX_THREADS", "OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS"), "1")


def cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


@contextmanager
def workers(simulator: Simulator, jobs: int) -> Iterator[Mapper]:
    if jobs == 1:
        yield partial(map, partial(run_batch, simulator=simulator))
        return
    # A worker reads these as it starts. Its libraries' own threads would only contend with the other workers.
    unset = [name for name in _ONE_THREAD if name not in os.environ]
    os.environ.update(dict.fromkeys(unset, "1"))
    pool = ProcessPoolExecutor(
        jobs, multiprocessing.get_context("spawn"), signal.signal, (signal.SIGINT, signal.SIG_IGN)
    )
    try:
        yield partial(pool.map, run_batch)
    finally:
        pool.shutdown(cancel_futures=True)
        for name in unset:
            del os.environ[name]


@dataclass
class Rehearser:
    """The same seeds serve every size and world, so neither the number of workers nor the order changes a figure."""

    simulator: Simulator
    mapper: Mapper
    seed: int
    only: str | None = None
    """The one clause to tally."""
    real_files: set[str] = field(default_factory=set)
    firsts: list[tuple[int, int | None, int]] = field(default_factory=list)
    """The world, size and seed of each run that was the first at its size to have some verdict."""

    def point(self, world: int, n: int | None, runs: int) -> Point:
        plan, seeds = self.simulator.worlds[world], range(self.seed * _SEEDS_APART, self.seed * _SEEDS_APART + runs)
        batches = [
            Batch(self.simulator.study.folder, world, n, seeds[at : at + _BATCH], self.only)
            for at in range(0, runs, _BATCH)
        ]
        tally, title = Tally(), f"Simulating {plan.name[:30]!r}" + (f", n = {n:,}" if n else "")
        with tqdm(desc=title, total=runs, unit="run", leave=False, disable=None) as progress:
            for batch, part in zip(batches, self.mapper(batches), strict=True):
                tally.add(part)
                progress.update(len(batch.seeds))
        self.real_files |= tally.files
        self.firsts += [(world, n, seed) for seed in sorted(set(tally.seeds.values()))]
        clauses = [clause.id for clause in self.simulator.study.plan.study.clauses]
        order = sorted(
            tally.counts,
            key=lambda key: (clauses.index(key[0]), VERDICTS.index(key[1]) if key[1] in VERDICTS else -1, key[1]),
        )
        frequencies = [
            Frequency.of(*key, tally.counts[key], runs, tally.reasons[key] if key[1] in UNJUDGED else "")
            for key in order
        ]
        return Point(world=plan.name, n=n, is_own_size=n == plan.n, runs=runs, frequencies=frequencies)

    def size_for(self, world: int, clause: str, verdict: str, power: float, runs: int) -> Size:
        """Double the size until it is enough, and then halve the gap until that is within 2%."""
        tried: dict[int, Point] = {}

        def is_enough(n: int) -> bool:
            tried[n] = self.point(world, n, runs)
            return tried[n].frequency(clause, verdict).share >= power

        low, high, stalled = 0, self.simulator.worlds[world].n or 1, 0
        while not (found := is_enough(high)):
            this, last = (tried[n].frequency(clause, verdict) for n in (high, low or high))
            # Where it has stopped rising, as under no effect, a larger sample would only take longer.
            stalled = stalled + 1 if low and this.share < last.share + this.error else 0
            if stalled == 4 or high >= SAMPLE_SIZE:
                break
            low, high = high, min(2 * high, SAMPLE_SIZE)
        while found and high - low > max(1, high // 50):
            middle = (low + high) // 2
            low, high = (low, middle) if is_enough(middle) else (middle, high)
        name, points = self.simulator.worlds[world].name, [tried[n] for n in sorted(tried)]
        return Size(world=name, clause=clause, verdict=verdict, power=power, n=high if found else None, tried=points)
