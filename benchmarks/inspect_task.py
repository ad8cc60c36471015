"""The collection benchmark's questions as an Inspect AI task. It runs in that package's own environment."""

import csv
from pathlib import Path

from inspect_ai import Task, task
from inspect_ai.dataset import Sample
from inspect_ai.solver import generate


@task
def answers() -> Task:
    prompt = Path("prompt.txt").read_text()
    with Path("items.csv").open() as file:
        samples = [Sample(prompt.replace("{{ question }}", row["question"])) for row in csv.DictReader(file)]
    return Task(samples, solver=generate())
