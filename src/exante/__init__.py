"""Preregistrations as executable tests.

pytest imports this package in every project that has it installed, so its names load on first use.
"""

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from exante.collect.episodes import Episode, EpisodeError
    from exante.collect.replies import ToolCall
    from exante.errors import ExanteError
    from exante.plan.vocabulary import given, method, second_route, then, when
    from exante.run.clause import RunningClause
    from exante.stats.result import Result

__all__ = [
    "Episode",
    "EpisodeError",
    "ExanteError",
    "Result",
    "RunningClause",
    "ToolCall",
    "given",
    "method",
    "second_route",
    "then",
    "when",
]

_HOMES = {
    **dict.fromkeys(["Episode", "EpisodeError"], "collect.episodes"),
    "ToolCall": "collect.replies",
    "ExanteError": "errors",
    "Result": "stats.result",
    "RunningClause": "run.clause",
    **dict.fromkeys(["given", "method", "second_route", "then", "when"], "plan.vocabulary"),
}


def __getattr__(name: str) -> object:
    if name not in _HOMES:
        raise AttributeError(f"module 'exante' has no attribute {name!r}")
    return getattr(import_module(f"exante.{_HOMES[name]}"), name)
