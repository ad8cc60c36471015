"""The expected figures were recomputed from the published rows, independently of exante."""

import json
import re

import pytest

STUDY = "memory_lift_reanalysis"
ROWS = f"fixtures/{STUDY}/external/qwen-self-judge-results.jsonl"
# Correct, evaluator losses, subject failures, Wilson bounds, substring matches.
CELLS = {
    "no-context": (23, 2, 16, 0.038618, 0.084801, 12),
    "retrieval": (182, 3, 0, 0.406859, 0.503998, 89),
    "agentic": (168, 2, 5, 0.372618, 0.468904, 86),
    "full-context": (232, 18, 0, 0.531096, 0.627382, 109),
    "oracle-context": (276, 6, 0, 0.643049, 0.733336, 134),
}


@pytest.fixture
def fetched(shipped, exante, shared):
    workspace = shipped(STUDY)
    assert exante("fetch", "--from", shared / "data")[0] == 0
    return workspace


def test_without_its_data_it_is_not_run_and_says_how_to_fetch_it(shipped):
    record = shipped(STUDY).record(study=STUDY)
    assert {clause.verdict for clause in record.clauses} == {"not run"}
    assert all("exante fetch" in clause.reason for clause in record.clauses)
    assert (record.evidence, record.fails()) == ("none", False)


def test_every_figure_matches(fetched):
    clauses = fetched.run(study=STUDY)
    assert {clauses[name].verdict for name in ("G1", "G2", "G3", "G4")} == {"passed"}
    (kappa,) = clauses["G4"].results["kappa"]
    assert (kappa["estimate"], kappa["n"]) == (pytest.approx(0.865430, abs=1e-6), 394)
    for name, verdict, estimate, p in [
        ("H1", "confirmed", 0.3975, 1.83373e-41),
        ("S1", "confirmed", 0.3975, 1.83373e-41),
        ("S2", "refuted", -0.035, 0.857479),
        ("S3", "confirmed", 0.27, 9.22321e-15),
        ("E1", "reported", 0.3975, 1.10126e-41),
    ]:
        (lift,) = clauses[name].results["lift"]
        assert clauses[name].verdict == verdict
        assert (lift["estimate"], lift["p"]) == pytest.approx((estimate, p), rel=1e-5, abs=0)
    assert clauses["S2"].word == "not met"
    paired, published, s4 = (clauses[name].results["lift"][0] for name in ("E1", "E2", "S4"))
    assert (paired["first_only"], paired["second_only"]) == (165, 6)
    assert (published["estimate"], published["p"]) == pytest.approx((0.1925, 8.07e-18), rel=1e-3, abs=0)
    assert (s4["estimate"], s4["low"], s4["high"]) == pytest.approx((-0.035, -0.103160, 0.033624), abs=1e-6)
    assert clauses["S5"].results["penalty"][0]["estimate"] == pytest.approx(0.11)
    assert clauses["E1"].standing == clauses["E2"].standing == "exploratory"

    tables = [clauses["D1"].results["accuracy"], *clauses["X1"].results.values(), clauses["E2"].results["matches"]]
    found = {
        rate["group"]["cell"]: (
            rate["count"],
            lost["estimate"],
            failed["estimate"],
            rate["low"],
            rate["high"],
            match["estimate"],
        )
        for rate, lost, failed, match in zip(*tables, strict=True)
    }
    assert found == {cell: pytest.approx(figures, abs=1e-6) for cell, figures in CELLS.items()}


def rewrite(workspace, change, *, unpin=True):
    rows = [json.loads(line) for line in (workspace.root / ROWS).read_text().splitlines()]
    change(rows)
    workspace.write(ROWS, "\n".join(map(json.dumps, rows)).encode())
    plan = workspace.root / f"features/{STUDY}/1_evidence.feature"
    if unpin:
        plan.write_text(re.sub(r" *\| (url|sha256) .*\n", "", plan.read_text()))
    assert workspace.record(study=STUDY).freeze.state == "changed"
    workspace.thaw(STUDY)
    return workspace.verdicts(study=STUDY)


def spoil_retrieval(rows):
    for row in rows:
        if row["cell"] == "retrieval":
            row["original_judge_verdict"] = "incorrect"


def test_changed_rows_fail_the_pin(fetched):
    verdicts = rewrite(fetched, spoil_retrieval, unpin=False)
    assert (verdicts["G1"], verdicts["H1"]) == ("failed", "blocked")


@pytest.mark.parametrize(
    ("change", "expected"),
    [
        (spoil_retrieval, {"H1": "refuted", "S1": "refuted", "S2": "confirmed"}),
        (lambda rows: rows.pop(), {"G1": "failed", "H1": "blocked"}),
        (lambda rows: rows[0].update(cell="retrieval"), {"G2": "failed", "H1": "blocked"}),
        (lambda rows: rows[0].update(instance_id="another"), {"G3": "failed", "H1": "blocked"}),
    ],
)
def test_changed_rows_change_the_verdicts(fetched, change, expected):
    assert rewrite(fetched, change).items() >= expected.items()


@pytest.mark.parametrize(("split", "verdict"), [(10, "passed"), (12, "flagged"), (14, "failed")])
def test_the_kappa_gate_has_three_bands(shipped, split, verdict):
    """Simulated votes: of 42 rows, half lean each way, and some have one dissent. Kappa is 1 - 4/3 of their share."""
    workspace = shipped(STUDY)
    gate = (workspace.root / f"features/{STUDY}/1_evidence.feature").read_text().split("  @")[4]
    workspace.plan("@" + re.sub(r" *\| (url|sha256) .*\n", "", gate))
    rows = []
    for index in range(42):
        votes = [index % 2 == 0, index % 2 == 0, (index % 2 == 0) != (index < split)]
        judges = [{"model": f"judge {n}", "verdict": "correct" if v else "incorrect"} for n, v in enumerate(votes)]
        rows.append(json.dumps({"instance_id": index, "judge_ensemble": judges}))
    workspace.write(f"fixtures/{STUDY}/external/agentic-locomo.jsonl", "\n".join(rows))
    assert workspace.verdicts() == {"G4": verdict}
