"""The stock sentences and methods. Each docstring is an entry in `exante steps` and in the reference."""

from importlib import import_module

from exante.plan.vocabulary import STOCK, declaring_into

with declaring_into(STOCK):
    for _section in (
        "data",
        "texts",
        "shaping",
        "subsets",
        "exclusions",
        "listing",
        "design",
        "results",
        "verdicts",
        "collection",
        "decisions",
        "amendments",
        "methods",
    ):
        import_module(f"exante.steps.{_section}")
