"""The annotator protocol in a user's workspace, with a simulated corpus on disk in place of the real one."""

import hashlib
import json
import re

from exante.audit.simulator import Simulator
from exante.plan.workspace import StudyFolder

STUDY = "annotator_agreement"
CORPUS = f"fixtures/{STUDY}/external/MAD_full_dataset.json"


class Protocol:
    def __init__(self, workspace):
        self.workspace, self.folder = workspace, StudyFolder(workspace.root, STUDY)
        self.edit("2000 bootstrap", "300 bootstrap")

    def edit(self, old, new):
        assert any(old in file.read_text() for file in self.folder.features), old
        for file in self.folder.features:
            file.write_text(file.read_text().replace(old, new))

    def simulated(self, world, n=None, seed=0):
        simulator = Simulator.of(self.folder)
        plan = next(plan for plan in simulator.worlds if plan.name == world)
        return {clause.id: clause for clause in simulator.run(plan.simulate(seed, n))}

    def records(self):
        """As the real file nests them."""
        rows = Simulator.of(self.folder).worlds[0].simulate(0).tables["corpus"].frame.to_dicts()
        return [
            {
                part: {name.partition(".")[2]: value for name, value in row.items() if name.startswith(f"{part}.")}
                for part in ("trace", "mast_annotation")
            }
            for row in rows
        ]

    def pin(self, records):
        content = json.dumps(records).encode()
        self.workspace.write(CORPUS, content)
        pinned = re.search(r"sha256 \| (\w+)", self.folder.features[0].read_text())[1]
        self.edit(pinned, hashlib.sha256(content).hexdigest())

    def run(self, live=None):
        self.record = self.workspace.record(study=STUDY, live=live)
        assert not self.record.refused
        return {clause.id: clause for clause in self.record.clauses}
