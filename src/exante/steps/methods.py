"""Methods"""

from exante.plan.vocabulary import method
from exante.stats import rates

_INTERVAL = ("low", "high")
_PASSED = 'Given the outcome "passed"'
_ARMS = 'And the comparison of "treated" with "control" in "arm"'
_PAIRS = f'{_ARMS}\nAnd pairs matched by "pair"'

method("rate", outcome="truth", fields=(*_INTERVAL, "count"), example=_PASSED)(rates.rate)
method(
    "Fisher exact test",
    design="two arms",
    outcome="truth",
    fields=(*_INTERVAL, "p", "rate_a", "rate_b", "n_a", "n_b"),
    example=f"{_PASSED}\n{_ARMS}",
)(rates.fisher_exact)
method(
    "exact McNemar test",
    design="pairs",
    outcome="truth",
    fields=("p", "first_only", "second_only", "rate_a", "rate_b"),
    example=f"{_PASSED}\n{_PAIRS}",
)(rates.mcnemar_exact)
