"""`exante rehearse`, and the shorter audit that comes before a freeze."""

from dataclasses import dataclass

from exante.audit.coverage import coverage_findings
from exante.audit.operating import Rehearser, cores, workers
from exante.audit.rehearsal import Rehearsal
from exante.audit.rules import rule_findings
from exante.audit.stage import Stage
from exante.audit.worlds import load_worlds
from exante.errors import ExanteError, suggest
from exante.loading import Loaded
from exante.plan.plan import Plan
from exante.plan.workspace import StudyFolder

EXAMPLES = 300
SECONDS_AT_A_FREEZE = 60


@dataclass(frozen=True)
class Request:
    runs: int = 1000
    examples: int = EXAMPLES
    seed: int = 0
    world: str | None = None
    sizes: list[int] | None = None
    """For the plot. By default a quarter, half and twice the world's own, with a quarter of the runs."""
    power: float | None = None
    clause: str | None = None
    verdict: str = "confirmed"
    jobs: int | None = None


def rehearse(folder: StudyFolder, request: Request) -> Rehearsal:
    from exante.audit.search import search, verdicts_of

    stage = Stage.of(folder)
    plan, names = stage.study.plan, [world.name for world in stage.worlds]
    chosen = [i for i, name in enumerate(names) if request.world is None or name.casefold() == request.world.casefold()]
    if request.world is not None and not chosen:
        raise ExanteError(
            f'{folder.relative(folder.worlds)} has no world "{request.world}". {suggest(request.world, names)}'
        )
    hypotheses = [clause.id for clause in plan.study.clauses if clause.kind == "hypothesis"]
    clause = request.clause or next(iter(hypotheses), "")
    if (request.power or request.sizes) and not any(stage.worlds[i].has_size for i in chosen):
        raise ExanteError('No world here has a size to vary. Give one the step "a sample size of 100", and n rows.')
    if request.power:
        if len(chosen) > 1:
            raise ExanteError(f"Power is that of one world. Name it with --world. {suggest('', names)}")
        if clause not in plan.outlines:
            raise ExanteError(
                f'There is no clause "{clause}". Name one with --clause. {suggest(clause, plan.outlines)}'
            )
        if not plan.outlines[clause].opaque and request.verdict not in (known := verdicts_of(plan.outlines[clause])):
            raise ExanteError(f"{clause} is never {request.verdict}. Give --verdict. {suggest(request.verdict, known)}")
    found = Rehearsal(
        study=folder.name,
        plan_digest=plan.digest,
        seed=request.seed,
        hypotheses=hypotheses,
        findings=list(map(str, rule_findings(plan))),
    )
    with workers(stage, request.jobs or cores()) as mapper:
        rehearser = Rehearser(stage, mapper, request.seed)
        for index, world in ((i, stage.worlds[i]) for i in chosen if request.runs):
            found.points.append(rehearser.point(index, world.n, request.runs))
            usual = [] if request.power or not world.n else [world.n // 4, world.n // 2, world.n * 2]
            sizes = {*(usual if request.sizes is None else request.sizes)} - {0, world.n} if world.has_size else set()
            runs = request.runs if request.sizes else max(request.runs // 4, 1)
            found.points += [rehearser.point(index, n, runs) for n in sorted(sizes)]
        if request.power:
            found.size = rehearser.size_for(chosen[0], clause, request.verdict, request.power, request.runs)
    found.search = search(stage, request.examples, request.seed, known=rehearser.firsts)
    found.real_files = sorted(rehearser.real_files | {path for _, path in stage.readings})
    return found


def findings_at_freeze(plan: Plan) -> list[str]:
    """What lint and a search find. None of it keeps a plan from being frozen."""
    found = [*map(str, rule_findings(plan)), *map(str, coverage_findings(plan))]
    worlds, problems = load_worlds(plan)
    if problems or not (worlds or any(outline.contracts for outline in plan.outlines.values())):
        return [*found, *map(str, problems)]
    from exante.audit.search import search

    try:
        searched = search(Stage(Loaded(plan.folder, plan), worlds), EXAMPLES, seconds=SECONDS_AT_A_FREEZE)
    except ExanteError as error:
        return [*found, str(error)]
    return found + (searched.findings if searched else [])
