"""Arithmetic and comparison in which rounding never turns a verdict."""

import polars as pl

from exante.tolerance import TOLERANCE


def near(a: pl.Expr, b: pl.Expr) -> pl.Expr:
    return (a - b).abs() <= TOLERANCE * pl.max_horizontal(a.abs(), b.abs())


def add(a: pl.Expr, b: pl.Expr) -> pl.Expr:
    return pl.when(near(a, -b)).then(0.0).otherwise(a + b)


def less(a: pl.Expr, b: pl.Expr) -> pl.Expr:
    return (a < b) & ~near(a, b)


def floor(a: pl.Expr) -> pl.Expr:
    """0.3 / 0.1 is 2.9999999999999996, and its floor is 3."""
    return pl.when(near(a, a.round())).then(a.round()).otherwise(a.floor())


def total(a: pl.Expr) -> pl.Expr:
    return pl.when(a.sum().abs() <= TOLERANCE * a.abs().max()).then(0.0).otherwise(a.sum())
