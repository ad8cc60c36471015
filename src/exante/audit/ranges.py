"""What a quantity in a rule can be, whatever the data."""

import ast
import math
from collections.abc import Iterable
from itertools import pairwise
from typing import NamedTuple

from exante.plan.expressions import function_of, reference_of
from exante.plan.outline import COUNTERS, Outline


class Range(NamedTuple):
    least: float = -math.inf
    most: float = math.inf
    is_whole: bool = False

    def around(self, thresholds: Iterable[float], between: int) -> list[float]:
        """Each threshold, and that many values in each stretch that they part."""
        marks = sorted(
            {x for x in (*thresholds, self.least, self.most) if self.least <= x <= self.most and math.isfinite(x)}
        )
        marks = marks or [0.0]
        step = between + 1 if self.is_whole else max(abs(marks[0]), abs(marks[-1])) or 2
        ends = [marks[0] - step, *marks, marks[-1] + step]
        inner = [
            float(f"{a + (b - a) * i / (between + 1):.10g}") for a, b in pairwise(ends) for i in range(1, between + 1)
        ]
        values = {*marks, *inner}
        if self.is_whole:
            values = {float(whole(x)) for x in values for whole in (math.floor, math.ceil)}
        return sorted(x for x in values if self.least <= x <= self.most)


_SHARE, _COUNT, _SIGNED = Range(0, 1), Range(0, is_whole=True), Range(-1, 1)
_OF_FIELD = dict.fromkeys(("p", "adjusted_p", "rate_a", "rate_b", "prevalence", "agreement"), _SHARE)
_OF_FIELD |= dict.fromkeys(("n", "n_a", "n_b", "count", "first_only", "second_only", "undefined_draws"), _COUNT)
_OF_METHOD = dict.fromkeys(("rate", "binomial test", "AUROC", "exact McNemar power"), _SHARE)
_OF_METHOD |= dict.fromkeys(("Fisher exact test", "exact McNemar test"), _SIGNED)
_OF_METHOD |= dict.fromkeys(("Pearson correlation", "Spearman correlation"), _SIGNED)
_OF_METHOD |= dict.fromkeys(("Krippendorff alpha", "Fleiss kappa", "Cohen kappa"), Range(most=1))
_OF_METHOD |= dict.fromkeys(("odds ratio", "risk ratio", "interquartile range"), Range(0))
_COUNTS = ("count", "distinct")
_OF_FUNCTION = dict.fromkeys((*_COUNTS, "length"), _COUNT)
_OF_FUNCTION |= dict.fromkeys(("sd", "variance", "iqr", "sqrt", "abs"), Range(0))


def range_of(node: ast.expr, outline: Outline) -> Range:
    if isinstance(node, ast.Call):
        name = function_of(node).name
        if name in ("mean", "median", "min", "max") and all(_is_truth(arg, outline) for arg in node.args):
            return _SHARE
        if name in ("min", "max") and len(node.args) == 1:
            return range_of(node.args[0], outline)
        return _OF_FUNCTION.get(name, Range())
    if isinstance(node, ast.BinOp) and isinstance(node.op, ast.Div) and is_part_of(node.left, node.right):
        return _SHARE
    if (reference := reference_of(node)) is None:
        return Range()
    path = reference.path
    if path[0] in outline.earlier and len(path) > 1:
        outline, path = outline.earlier[path[0]], path[1:]
    if outline.clause.kind == "stopping" and path[0] in COUNTERS:
        return Range(0)
    if len(path) > 1 and path[0] in outline.results and path[1] not in ("estimate", "low", "high"):
        return _OF_FIELD.get(path[1], Range())
    made = [b.named for b in outline.steps if b.named.get("name") == path[0] and path[0] in outline.results]
    if len(made) != 1:
        return Range()
    if "method" in made[0]:
        return _OF_METHOD.get(outline.vocabulary.method(made[0]["method"]).name, Range())
    # The ends of an interval are not whole.
    found = range_of(made[0]["expression"].tree, outline) if "expression" in made[0] else Range()
    return found._replace(is_whole=found.is_whole and len(path) == 1)


def is_part_of(part: ast.expr, whole: ast.expr) -> bool:
    """Whether one counts some of the rows, and the other all of them."""
    return ast.unparse(whole) == "count()" and isinstance(part, ast.Call) and function_of(part).name in _COUNTS


def _is_truth(node: ast.expr, outline: Outline) -> bool:
    """Whether it is sure to be true or false: a condition, or a column that the clause derives as one."""
    if isinstance(node, ast.Name):
        made = [b.named for b in outline.steps if b.named.get("name") == node.id and "expression" in b.named]
        return bool(made) and all(_is_condition(named["expression"].tree) for named in made)
    return _is_condition(node)


def _is_condition(node: ast.expr) -> bool:
    if isinstance(node, ast.Call):
        return function_of(node).name in ("missing", "matches")
    return isinstance(node, ast.Compare | ast.BoolOp) or isinstance(getattr(node, "op", None), ast.Not)


def possible_labels(node: ast.expr, outline: Outline) -> list[str]:
    """For an earlier clause's verdict or branch, those that its rules can give."""
    reference = reference_of(node)
    if reference is None or (earlier := outline.earlier.get(reference.path[0])) is None:
        return []
    if reference.path[1:] == ("verdict",):
        return sorted(
            {rule.verdict for rule in earlier.rules} | ({"held"} if earlier.clause.kind == "stopping" else set())
        )
    return sorted({str(rule.word) for rule in earlier.rules}) if reference.path[1:] == ("branch",) else []
