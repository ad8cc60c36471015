"""Read a column as numbers, truth values or labels, at the moment that it is used as one."""

from collections.abc import Callable
from dataclasses import dataclass

import polars as pl

from exante.errors import DataError, quoted

_TRUTH = {"true": True, "yes": True, "1": True, "1.0": True, "false": False, "no": False, "0": False, "0.0": False}
GROUPED = r"^[+\u2212-]?[1-9]\d{{0,2}}[{}]\d{{3}}$"
"""1,234 and 1.234: a decimal to some readers, and thousands to others."""


@dataclass(frozen=True, eq=False)
class Values:
    """A column or a computed series, with what a message about it needs. One of length 1 stands for a constant."""

    series: pl.Series
    name: str = ""
    place: Callable[[int], str] | None = None
    decimal: str | None = None
    """It is "point" or "comma" where the plan says so, and "either" in a file with semicolons or decimal commas.

    It is "unclear" in a column from several files, of which one leaves its mark open.
    """
    needed: pl.Series | None = None
    """The rows whose value is used. Others may fail to convert, as in `x if x != "n/a" else 0`."""

    @property
    def kind(self) -> str:
        dtype = self.series.dtype
        if dtype == pl.Boolean:
            return "truth"
        return "number" if dtype.is_numeric() else "none" if dtype == pl.Null else "label"

    def numbers(self) -> pl.Series:
        if self.kind != "label":
            return finite(self.series.cast(pl.Float64))
        text = self.labels()
        numbers = text.cast(pl.Float64, strict=False)
        if numbers.null_count() > text.null_count() or self.decimal not in (None, "point"):
            numbers = self._numbers_as_typed(text)
            failed = numbers.is_null() & text.is_not_null()
            if failed.any() and self.decimal not in ("point", "comma"):
                marked = text.str.contains(r"^[+\u2212-]?[1-9]\d{0,2}([.,\s']\d{3})+([.,]\d+)?$")
                self.refuse(
                    failed & marked, f"which has a mark for thousands, and needs its decimal mark. {_STATE_MARK}"
                )
            self.refuse(failed, f"which is not a number. {OR_MISSING}")
        return finite(numbers)

    def _numbers_as_typed(self, text: pl.Series) -> pl.Series:
        typed = self._pointed(text)
        # A spreadsheet's TRUE adds up as 1, as a JSON true does.
        truth = typed.str.to_lowercase().replace_strict(_TRUTH, default=None, return_dtype=pl.Float64)
        return truth if truth.null_count() == text.null_count() else typed.cast(pl.Float64, strict=False)

    def mark(self) -> str | None:
        """The decimal mark, "point" or "comma", if one is stated or used. An error if it cannot be told."""
        if self.kind != "label":
            return "point" if self.series.dtype.is_float() else None
        if self.decimal in ("point", "comma"):
            return self.decimal
        text = self.labels()
        commas = text.str.contains(r"^[+\u2212-]?\d*,\d+([eE][+\u2212-]?\d+)?$")
        points = text.str.contains(r"^[+\u2212-]?\d*\.\d")
        if commas.any() and points.any():
            self.refuse(commas, f"though other rows have a decimal point. Write one decimal mark. {_STATE_MARK}")
        for mark, marked in ((",", commas), (".", points)):
            if marked.any() and (mark == "," or self.decimal):
                unclear = text.str.contains(GROUPED.format(mark))
                if self.decimal == "unclear" or not (marked & ~unclear).any():
                    self.refuse(unclear, f"where the mark could be for decimals or for thousands. {_STATE_MARK}")
        return "comma" if commas.any() else "point" if points.any() else None

    def _pointed(self, text: pl.Series) -> pl.Series:
        typed = text.str.replace("\u2212", "-", literal=True)
        if self.mark() == "comma":
            typed = typed.str.replace_many([",", "."], [".", ","])
        if self.decimal in ("point", "comma"):
            grouped = typed.str.contains(r"^[+-]?[1-9]\d{0,2}([,\s']\d{3})+(\.\d+)?$")
            typed = typed.str.replace_all(r"[,\s']", "").zip_with(grouped, typed)
        return typed

    def with_points(self) -> pl.Series:
        """The labels, with those that are numbers rewritten to have a decimal point and no thousands mark."""
        text = self.labels()
        pointed = self._pointed(text)
        return pointed.zip_with(pointed.cast(pl.Float64, strict=False).is_not_null(), text)

    def truths(self) -> pl.Series:
        if self.kind in ("truth", "none"):
            return self.series.cast(pl.Boolean)
        text = self.labels()
        spellings = {label: _TRUTH.get(label.lower()) for label in text.unique().drop_nulls()}
        truths = (
            text.replace_strict(spellings, return_dtype=pl.Boolean) if spellings else text.is_null().clear(len(text))
        )
        failed = truths.is_null() & text.is_not_null()
        self.refuse(failed, f"which is not true or false (1/0, true/false, yes/no). {OR_MISSING}")
        return truths

    def labels(self) -> pl.Series:
        if self.series.dtype.is_nested():
            raise DataError(f'"{self.name}" holds lists. First write: one row for each item of "{self.name}"')
        return as_labels(self.series)

    def read_as(self, kind: str) -> pl.Series:
        return {"number": self.numbers, "truth": self.truths, "label": self.labels}[kind]()

    def refuse(self, failed: pl.Series, complaint: str) -> None:
        """Raise about the first failed row that is needed, if there is one."""
        rows = (failed if self.needed is None else failed & self.needed).arg_true()
        if rows.is_empty():
            return
        first = rows[0] if len(self.series) > 1 else 0
        value = quoted([as_labels(self.series)[first]])
        if self.place is None:
            raise DataError(f"{self.name or 'The expression'} gives {value}, {complaint.removesuffix(OR_MISSING)}")
        others = f" ({len(rows):,} rows are like it)" if len(rows) > 1 else ""
        raise DataError(f'{self.place(first)}{others} has {value} in "{self.name}", {complaint}')


_STATE_MARK = "State it under the step that loads the table: | decimal | comma | or | decimal | point |"
OR_MISSING = "Correct it, or list it under the step that loads the table: | missing | ... |"


def finite(numbers: pl.Series) -> pl.Series:
    """NaN and infinity are undefined. Left alone, polars finds NaN > 0.4 true."""
    return numbers if numbers.is_finite().all() else numbers.set(~numbers.is_finite().fill_null(True), None)


def as_labels(series: pl.Series) -> pl.Series:
    """Text as it is, and anything else as a file would have it: 7, not 7.0."""
    if series.dtype.is_float():
        return finite(series + 0.0).cast(pl.String).str.strip_suffix(".0")
    return series.cast(pl.String)
