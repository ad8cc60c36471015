"""The functions of the language that work value by value. Each docstring is its entry in the reference."""

import hashlib
import inspect
import re
from collections.abc import Callable
from typing import Any

import polars as pl

from exante.errors import PlanError
from exante.plan.expressions import FUNCTIONS, Function
from exante.plan.vocabulary import F
from exante.tables import exact
from exante.tables.values import OR_MISSING, Values, finite


def function(compute: F) -> F:
    name = compute.__name__.rstrip("_")
    FUNCTIONS[name] = Function(name, compute, plain_signature(compute), is_aggregate=False)
    return compute


def plain_signature(compute: Callable[..., Any], hidden: int = 0) -> inspect.Signature:
    """The signature as a plan sees it: no annotations, and none of the first `hidden` parameters."""
    parameters = list(inspect.signature(compute).parameters.values())[hidden:]
    return inspect.Signature([parameter.replace(annotation=parameter.empty) for parameter in parameters])


def apply(build: Callable[..., pl.Expr], *operands: pl.Series) -> pl.Series:
    """Compute an expression over series, of which those of length 1 stand for constants."""
    columns = (pl.lit(s[0], dtype=s.dtype) if len(s) == 1 else pl.lit(s) for s in operands)
    series = pl.select(build(*columns)).to_series()
    return finite(series) if series.dtype.is_float() else series


def common_kind(*operands: Values) -> str:
    """What values are read as where they meet: numbers if any is one, else truth values, else labels."""
    kinds = {operand.kind for operand in operands}
    return next((kind for kind in ("number", "truth") if kind in kinds), "label")


@function
def missing(x: Values) -> pl.Series:
    """Whether the value is missing or undefined. Never undefined itself.

    Example: missing(log(0))
    """
    return (finite(x.series) if x.series.dtype.is_float() else x.series).is_null()


@function
def coalesce(x: Values, *others: Values) -> pl.Series:
    """The first value that is not missing.

    Example: coalesce(1 / 0, 5) == 5
    """
    read = {operand: operand.read_as(common_kind(x, *others)) for operand in (x, *others)}
    for operand, series in read.items():
        # The label "NaN" has no value as a number, but is not missing.
        if operand.kind == "label":
            operand.refuse(series.is_null() & operand.series.is_not_null(), f"which is not a number. {OR_MISSING}")
    return apply(pl.coalesce, *read.values())


@function
def number(x: Values) -> pl.Series:
    """The value as a number. Two columns are otherwise compared as labels.

    Example: number("007") == 7
    """
    return x.numbers()


@function
def abs_(x: Values) -> pl.Series:
    """The absolute value.

    Example: abs(-2) == 2
    """
    return x.numbers().abs()


@function
def log(x: Values, base: Values | None = None) -> pl.Series:
    """The natural logarithm, or that to a base. Undefined at or below 0.

    Example: log(1000, 10) == 3
    """
    if base is None:
        return apply(pl.Expr.log, x.numbers())
    return apply(lambda a, b: pl.when(b > 0).then(a.log() / b.log()), x.numbers(), base.numbers())


@function
def exp(x: Values) -> pl.Series:
    """e to the power of x.

    Example: exp(log(3)) == 3
    """
    return apply(pl.Expr.exp, x.numbers())


@function
def sqrt(x: Values) -> pl.Series:
    """The square root. Undefined below 0.

    Example: sqrt(9) == 3
    """
    return apply(pl.Expr.sqrt, x.numbers())


@function
def sign(x: Values) -> pl.Series:
    """-1, 0 or 1.

    Example: sign(0.3 - 0.1 - 0.2) == 0
    """
    return x.numbers().sign()


@function
def floor(x: Values) -> pl.Series:
    """The whole number at or below x.

    Example: floor(0.3 / 0.1) == 3
    """
    return apply(exact.floor, x.numbers())


@function
def ceil(x: Values) -> pl.Series:
    """The whole number at or above x.

    Example: ceil(0.9 * 5) == 5
    """
    return apply(lambda a: -exact.floor(-a), x.numbers())


@function
def round_(x: Values, digits: Values | None = None) -> pl.Series:
    """Rounded to that many decimals. Halves go away from zero, as in a spreadsheet and unlike in R.

    Example: round(2.675, 2) == 2.68
    """
    scale = pl.Series([1.0]) if digits is None else 10.0 ** digits.numbers()
    return apply(lambda a, s: a.sign() * exact.floor(a.abs() * s + 0.5) / s, x.numbers(), scale)


@function
def least(x: Values, *others: Values) -> pl.Series:
    """The smallest of several values in one row. `min` runs down a column instead.

    Example: least(3, 1, 2) == 1
    """
    return _across(pl.min_horizontal, x, *others)


@function
def greatest(x: Values, *others: Values) -> pl.Series:
    """The largest of several values in one row. `max` runs down a column instead.

    Example: greatest(3, 1, 2) == 3
    """
    return _across(pl.max_horizontal, x, *others)


@function
def average(x: Values, *others: Values, at_least: int | None = None) -> pl.Series:
    """The mean of several values in one row, as for a scale's items. With `at_least`, that many are enough.

    Example: average(2, 4, None, at_least=2) == 3
    """
    if at_least is not None and not (type(at_least) is int and 1 <= at_least <= len(others) + 1):
        raise PlanError(f"at_least is a whole number from 1 to {len(others) + 1}, the number of values.")

    def build(*columns: pl.Expr) -> pl.Expr:
        present = pl.sum_horizontal(column.is_not_null() for column in columns)
        total = exact.add(*(pl.sum_horizontal(c.clip(*side) for c in columns) for side in ((0, None), (None, 0))))
        return pl.when(present >= (at_least or len(columns))).then(total / present)

    return apply(build, *(operand.numbers() for operand in (x, *others)))


def _across(pick: Callable[..., pl.Expr], *operands: Values) -> pl.Series:
    def build(*columns: pl.Expr) -> pl.Expr:
        return pl.when(pl.all_horizontal(column.is_not_null() for column in columns)).then(pick(columns))

    return apply(build, *(operand.numbers() for operand in operands))


@function
def lower(x: Values) -> pl.Series:
    """The text in lower case.

    Example: lower("Yes") == "yes"
    """
    return x.labels().str.to_lowercase()


@function
def sha256(x: Values) -> pl.Series:
    """The SHA-256 of a text in UTF-8, to pin a wording or to tell equal texts cheaply.

    Example: contains(sha256("abc"), "ba7816bf8f01cfea")
    """
    texts = x.labels()
    return pl.Series([None if t is None else hashlib.sha256(t.encode()).hexdigest() for t in texts], dtype=pl.String)


@function
def length(x: Values) -> pl.Series:
    """The number of characters in a text, or of items in a list.

    Example: length("naïve") == 5
    """
    return x.series.list.len() if x.series.dtype == pl.List else x.labels().str.len_chars()


@function
def concat(x: Values, *others: Values) -> pl.Series:
    """The texts joined end to end.

    Example: concat("S", 1) == "S1"
    """
    return apply(pl.concat_str, *(operand.labels() for operand in (x, *others)))


@function
def contains(x: Values, part: Values) -> pl.Series:
    """Whether the text has that part, letter for letter.

    Example: contains("no-context", "context")
    """
    return apply(lambda a, b: a.str.contains(b, literal=True), x.labels(), part.labels())


@function
def matches(x: Values, pattern: Values) -> pl.Series:
    """Whether a regular expression is found in the text.

    Example: matches("ud_th_pud", "^ud_")
    """
    return _search(x, pattern, lambda text, regex: text.str.contains(regex))


@function
def extract(x: Values, pattern: Values) -> pl.Series:
    """The first bracketed group of a regular expression. Missing where there is no match.

    Example: extract("6.4s", "([0-9.]+)s") == 6.4
    """
    if any("(" not in regex for regex in pattern.labels().drop_nulls().head(1)):
        raise PlanError('Put round brackets around the part to extract, as in "([0-9]+)".')
    return _search(x, pattern, lambda text, regex: text.str.extract(regex))


@function
def occurrences(x: Values, pattern: Values) -> pl.Series:
    """How often a regular expression matches, without overlap, exactly as in Python's `re`. It can look around.

    Example: occurrences("It is 3.5 m. Really?!", r"[.!?]+(?=\\s|$)") == 2
    """
    # Polars' expressions cannot look around, and take other characters for whitespace than Python's do.
    texts, patterns = x.labels(), _as_written(pattern)
    try:
        compiled = {regex: re.compile(regex) for regex in patterns.drop_nulls().unique()}
    except (re.error, OverflowError) as error:
        raise PlanError(f"{pattern.name} is not a regular expression: {error}. Mend the pattern.") from None
    pairs = apply(lambda text, regex: pl.struct(text=text, regex=regex), texts, patterns).struct.unnest().iter_rows()
    counts = [None if text is None or regex is None else len(compiled[regex].findall(text)) for text, regex in pairs]
    return pl.Series(counts, dtype=pl.Float64)


def _as_written(pattern: Values) -> pl.Series:
    # In quotes "\b" and "\1" are control characters, which no pattern means.
    return pattern.labels().str.replace_many({"\b": r"\b"} | {chr(digit): rf"\{digit}" for digit in range(1, 7)})


def _search(x: Values, pattern: Values, build: Callable[[pl.Expr, pl.Expr], pl.Expr]) -> pl.Series:
    try:
        return apply(build, x.labels(), _as_written(pattern))
    except pl.exceptions.ComputeError as error:
        cause = next((line for line in str(error).splitlines() if line.startswith("error:")), "").removeprefix(
            "error: "
        )
        raise PlanError(f"{pattern.name} is not a regular expression: {cause}. Mend the pattern.") from None


@function
def date(x: Values, *, format: str = "") -> pl.Series:
    """Days since 1970, from a date or time written year first. For any other spelling give `format`, as for strptime.

    Example: date("01/03/2026", format="%d/%m/%Y") - date("2026-02-28") == 1
    """
    text = x.labels()
    if format:
        spellings = [str(format)]
    else:
        text = text.str.replace(r"^(\d{4})[/.](\d\d?)[/.](\d\d?)", "$1-$2-$3").str.replace(" ", "T")
        text = text.set(~text.str.contains(r"^\d{4}-").fill_null(True), None)
        spellings = ["%Y-%m-%d", "%Y-%m-%dT%H:%M", "%Y-%m-%dT%H:%M:%S%.f", "%Y-%m-%dT%H:%M:%S%.f%#z"]
    try:
        times = [text.str.to_datetime(s, strict=False, time_unit="ms", time_zone="UTC") for s in spellings]
    except pl.exceptions.PolarsError:
        raise PlanError(
            f'"{format}" is not a format for dates. Write it like "%d/%m/%Y" or "%d/%m/%y %H:%M".'
        ) from None
    moments = apply(pl.coalesce, *times)
    # "%Y" takes 26 for the year 26.
    days = apply(lambda moment: pl.when(moment.dt.year() >= 1000).then(moment.dt.epoch("ms")), moments) / 86_400_000
    expected = f'in the format "{format}"' if format else "written year first"
    advice = f'Give its spelling, as in date({x.name}, format="%d/%m/%Y"), with %y for a year of two digits.'
    x.refuse(days.is_null() & x.labels().is_not_null(), f"which is not a date {expected}. {advice}")
    return days
