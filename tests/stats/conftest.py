import csv
import io
from itertools import zip_longest

import pytest

DESIGNS = {
    "one": ['the outcome "a"'],
    "columns": ['the outcome "a" and "b"'],
    "arms": ['the outcome "y"', 'the comparison of "a" with "b" in "sample"'],
    "pairs": ['the outcome "y"', 'the comparison of "a" with "b" in "sample"', 'pairs matched by "unit"'],
    "ratings": ['the outcome "y"', 'ratings of "unit" by "sample"'],
}


class Sentences:
    """Writes data and a method as a user would, and runs them."""

    def __init__(self, workspace):
        self.workspace = workspace

    @staticmethod
    def csv(columns):
        """With a column of row numbers, so that a row of missing values is still a row."""
        text = io.StringIO()
        rows = ([number, *row] for number, row in enumerate(zip_longest(*columns.values())))
        csv.writer(text, lineterminator="\n").writerows([["row", *columns], *rows])
        return text.getvalue()

    @staticmethod
    def method(name, options):
        return [f'"r" is the {name}', *(f"| {key.replace('_', ' ')} | {value} |" for key, value in options.items())]

    def rows(self, name, columns, *steps, **options):
        return self.workspace.result(self.csv(columns), *steps, *self.method(name, options))

    def written(self, name, design, samples, *steps, **options):
        """The file and steps for samples named a, b and so on, laid out as the design needs them."""
        if design == "one":
            samples = {"a": samples["a"]}
        elif design != "columns":
            rows = [(sample, unit, y) for sample, values in samples.items() for unit, y in enumerate(values)]
            # Only the keys, and not the order, can match these rows.
            rows.sort(key=lambda row: row[1] if row[0] == "a" else -row[1])
            samples = dict(zip(("sample", "unit", "y"), zip(*rows, strict=True), strict=True))
        return self.csv(samples), *DESIGNS[design], *steps, *self.method(name, options)

    def row(self, *arguments, **options):
        (row,) = self.workspace.result(*self.written(*arguments, **options))
        return row

    def adjusted(self, p, adjustment):
        """Adjust any p-values. For one success in one trial the binomial p is the null rate, and t has none."""
        steps = ['the outcome "y"']
        for index, value in enumerate(p):
            if value is None:
                steps += [f'"r{index}" is the one-sample t test', "| alternative | greater |"]
            else:
                steps += [f'"r{index}" is the binomial test', "| alternative | greater |", f"| null | {value} |"]
        names = " and ".join(f'"r{index}"' for index in range(len(p)))
        steps.append(f"the p-values of {names} are adjusted by {adjustment}, as a family of {len(p)}")
        clause = self.workspace.clause("y\n1\n", *steps)
        assert clause.verdict == "reported", clause.reason
        return [clause.results[f"r{index}"][0]["adjusted_p"] for index in range(len(p))]


@pytest.fixture
def sentences(workspace):
    return Sentences(workspace)
