"""Evaluate an expression over rows and results: look up its names, run its aggregates, and join them on their keys."""

import ast
from collections.abc import Callable, Collection
from dataclasses import dataclass, field, replace

import polars as pl

from exante import limits
from exante.errors import DataError, PlanError, counted, quoted
from exante.plan.expressions import Expression, Reference, function_of, items, leaves, reference_of
from exante.tables.aggregates import READS, ZERO_WHEN_EMPTY
from exante.tables.compiler import Compiler, settings_of
from exante.tables.groups import Grouping
from exante.tables.labels import check_label
from exante.tables.results import ALL, VALUE, Keyed, ResultTable, ungrouped, visible
from exante.tables.table import WEIGHT, Table
from exante.tables.values import Values, finite

Keys = tuple[str, ...]
_UNDEFINED = "\0undefined"


@dataclass(frozen=True)
class Scope:
    """What an expression can see."""

    table: Table | None
    lookup: Callable[[Reference], tuple[ResultTable, str] | None] = lambda _: None
    """The result that a reference names and the field meant, or None."""
    results: Collection[str] = ()
    grouping: Grouping = field(default_factory=Grouping)
    planned: Collection[str] = ()
    """Every label that the plan quotes."""
    warn: Callable[[str], None] = lambda _: None

    @property
    def rows(self) -> Table:
        if self.table is None:
            raise PlanError('This step needs a table. Before it, write: Given the table "NAME" from "PATH"')
        return self.table


@dataclass
class Evaluation:
    """One evaluation of one expression."""

    expression: Expression
    scope: Scope
    causes: list[str] = field(default_factory=list)
    """Why values were undefined, first cause first."""
    computed: dict[ast.expr, pl.Series] = field(default_factory=dict)
    """The value of each node."""

    def for_rows(self) -> Values:
        """One value for each row. Aggregates run within the groups of `for each`."""
        rows = self.scope.rows
        keyed = self._look_up([self.expression.tree], (ALL, *self.scope.grouping.columns))
        values = self._compute(self.expression.tree, self._attach(rows, keyed), keyed)
        return replace(values, series=_stretch(values.series, rows.frame.height), place=rows.place)

    def for_groups(self) -> Keyed:
        """One value for each group, and for each of the keys of the results that it names."""
        grouping = self.scope.grouping
        groups = Keyed(grouping.groups(self.scope.table), grouping.keys)
        keyed = self._look_up([self.expression.tree], groups.keys)
        domain, keys = self._join(keyed, groups)
        for column in self._columns([self.expression.tree], keyed):
            if column not in domain.columns:
                self.scope.rows.require(column, list(self.scope.results))
                raise PlanError(f'"{column}" has a value for each row. Aggregate it, as in mean({column}).')
        values = self._compute(self.expression.tree, domain, keyed)
        frame = domain.frame.drop(_slot(node) for node in keyed)
        return Keyed(frame.with_columns(_stretch(values.series, frame.height).alias(VALUE)), keys)

    def for_one(self) -> Values:
        """A single value. Aggregates run over everything, whatever `for each` is in force."""
        self.scope = replace(self.scope, grouping=Grouping())
        found = self.for_groups()
        if found.frame.height > 1:
            raise PlanError(
                f'"{self.expression.text}" must come to one value, and has one for each {quoted(visible(found.keys))}. '
                'Use all(...), any(...) or count(where=...), or pick a group, as in result["label"].'
            )
        if found.frame.is_empty():
            self.causes.append("there are no groups")
        return Values(found.frame[VALUE] if found.frame.height else pl.Series([None]), self.expression.text)

    def _look_up(self, trees: list[ast.expr], keys: Keys) -> dict[ast.expr, Keyed]:
        """The value of each result and aggregate in the trees. The leaves that are left are columns."""
        found: dict[ast.expr, Keyed] = {}
        for node in (leaf for tree in trees for leaf in leaves(tree)):
            if isinstance(node, ast.Call):
                found[node] = self._aggregate(node, keys)
            elif (reference := reference_of(node)) and (named := self.scope.lookup(reference)):
                found[node] = self._result(reference, *named)
        return found

    def _result(self, reference: Reference, result: ResultTable, field: str) -> Keyed:
        name = str(reference)
        if reference.group:
            result = result.pick(name, reference.group)
        keyed = result.keyed(name.removesuffix(f".{field}"), field)
        if cause := result.why_undefined(name, field):
            self.causes.append(cause)
        return keyed

    @staticmethod
    def _columns(trees: list[ast.expr], keyed: dict[ast.expr, Keyed]) -> list[str]:
        return [str(reference_of(leaf)) for tree in trees for leaf in leaves(tree) if leaf not in keyed]

    def _join(self, keyed: dict[ast.expr, Keyed], start: Keyed) -> tuple[Table, Keys]:
        """Results side by side. A group that one of them lacks stays, and is undefined there."""
        frame, keys = start.frame, start.keys
        for node, other in keyed.items():
            shared = [key for key in keys if key in other.keys]
            if len(shared) < min(len(keys), len(other.keys)):
                size = frame.height * other.frame.height / max(other.frame.select(shared).n_unique(), 1)
                limits.refuse_past(limits.COUNTED_ROWS, size, "The combinations of groups", "Group more coarsely.")
            right = other.frame.drop(c for c in other.names if c in frame and c not in shared)
            right = right.rename({VALUE: _slot(node)})
            frame = frame.join(right, on=shared, how="full", coalesce=True, maintain_order="left_right")
            keys = tuple(dict.fromkeys((*keys, *other.keys)))
            if frame[_slot(node)].null_count() > other.frame[VALUE].null_count():
                self.causes.append(f"{self.expression.source(node)} has no value for some groups")
        return Table("the results", frame.drop_nulls(keys)), keys

    def _attach(self, rows: Table, keyed: dict[ast.expr, Keyed]) -> Table:
        """The rows, each with the value that every result has for its group."""
        columns = []
        for node, other in keyed.items():
            on = visible(other.keys)
            if lacking := [key for key in on if not rows.find(key)]:
                raise PlanError(
                    f'{self.expression.source(node)} has a value for each {quoted(lacking)}, which "{rows.name}" '
                    "has no column for. Aggregate it first, or pick one group."
                )
            joined = rows.keys(on, "puts it in a group") if on else other.frame
            if on:
                joined = joined.join(other.frame.select(*on, VALUE), on=on, how="left", maintain_order="left")
            columns.append(_stretch(joined[VALUE], rows.frame.height).alias(_slot(node)))
        return replace(rows, frame=rows.frame.with_columns(columns))

    def _compute(self, tree: ast.expr, domain: Table, keyed: dict[ast.expr, Keyed]) -> Values:
        known = {}
        for node in leaves(tree):
            if node in keyed:
                known[node] = Values(domain.frame[_slot(node)], self.expression.source(node))
                continue
            name = str(reference_of(node))
            domain.require(name, list(self.scope.results))
            known[node] = domain.values(name)
            if (absent := known[node].series.null_count()) and not self._asks_missing(node):
                first = domain.place(known[node].series.is_null().arg_true()[0])
                self.causes.append(f'"{name}" is missing in {counted(absent, "row")}, first at {first}')

        def on_labels(node: ast.expr, values: Values, other: Values) -> None:
            if node in known and node not in keyed:
                self._check_labels(domain, values, other)

        compiler = Compiler(self.expression, known, domain.place, on_labels, self.computed, self.causes)
        return compiler.value(tree)

    def _asks_missing(self, node: ast.expr) -> bool:
        calls = (call for call in ast.walk(self.expression.tree) if isinstance(call, ast.Call))
        return any(function_of(call).name in ("missing", "coalesce") and node in call.args for call in calls)

    def _check_labels(self, domain: Table, column: Values, other: Values) -> None:
        if other.place is None and len(other.series) == 1 and other.series[0] is not None:
            # The whole table is asked, since `where=` may have left none of that label.
            table = self.scope.table if self.scope.table and self.scope.table.find(column.name) else domain
            if warning := check_label(table, column.name, other.series[0], self.scope.planned):
                self.scope.warn(warning)
        elif len(other.series) == len(column.series) and column.name < other.name:
            a, b = column.labels(), other.labels()
            same_number = a.cast(pl.Float64, strict=False) == b.cast(pl.Float64, strict=False)
            alike = ((a != b) & (same_number | (a.str.to_lowercase() == b.str.to_lowercase()))).arg_true()
            if len(alike):
                self.scope.warn(
                    f'"{column.name}" and "{other.name}" are compared as written, and in {counted(len(alike), "row")} '
                    f"differ only in spelling, first at {domain.place(alike[0])}. If so, use number() or lower()."
                )

    def _aggregate(self, call: ast.Call, outer: Keys) -> Keyed:
        settings = {keyword.arg: keyword.value for keyword in call.keywords}
        by = tuple(str(reference_of(item)) for item in items(settings["by"])) if "by" in settings else None
        wanted = outer if by is None else (ALL, *by)
        trees = [*call.args, *([settings["where"]] if "where" in settings else [])]
        keyed = self._look_up(trees, wanted)
        if self._runs_over_results(call, trees, keyed, wanted):
            domain, own = self._join(keyed, Keyed(ungrouped(), (ALL,)))
            domain = self._describe(domain, own, [*self._columns(trees, keyed), *(by or ())])
            keys = tuple(key for key in wanted if key in domain.frame)
            groups = domain.frame.select(keys).unique(maintain_order=True) if keys != (ALL,) else ungrouped()
        else:
            grouping = self.scope.grouping if wanted == self.scope.grouping.keys else Grouping(wanted[1:])
            domain, keys = self._attach(grouping.rows(self.scope.rows), keyed), wanted
            groups = grouping.groups(self.scope.rows, limited=by is None).select(keys)
        return Keyed(self._reduce(call, self._cases(call, domain, keyed, keys), groups), keys)

    def _runs_over_results(
        self, call: ast.Call, trees: list[ast.expr], keyed: dict[ast.expr, Keyed], wanted: Keys
    ) -> bool:
        """An aggregate runs over the results that it names, unless it also names a column of the rows."""
        described = {name for result in keyed.values() for name in result.names}
        columns = [column for column in self._columns(trees, keyed) if column not in described]
        finer = [key for result in keyed.values() for key in visible(result.keys) if key not in wanted]
        if not keyed or (columns and not finer):
            return False
        subject = [leaf for argument in call.args for leaf in leaves(argument)]
        if not columns or (subject and all(leaf in keyed for leaf in subject)):
            return True
        named = [node for node in keyed if not isinstance(node, ast.Call)]
        rows, keys = self.scope.rows, sorted(described)
        if named and all(map(rows.find, [*keys, *columns])):
            per_group = rows.keys(keys, "puts it in a group").n_unique()
            distinct = rows.frame.select({rows.require(column) for column in (*keys, *columns)}).n_unique()
            if distinct == per_group < rows.size:
                raise PlanError(
                    f'{self.expression.source(call)} could run over rows or over groups, since "{columns[0]}" is the '
                    f"same throughout each group. For groups, make it a result: only({columns[0]}). For rows, "
                    "first make a column of the expression."
                )
        return False

    def _describe(self, domain: Table, keys: Keys, columns: list[str]) -> Table:
        """Add columns of the rows to a table of groups. Each must have one value in a group."""
        frame, on = domain.frame, visible(keys)
        for column in (column for column in dict.fromkeys(columns) if column not in frame):
            rows = self.scope.rows
            rows.require(column, [*self.scope.results, *domain.columns])
            rows = rows.whole if all(map(rows.whole.find, [*on, column])) else rows
            found = pl.DataFrame([rows.values(name).labels().alias(name) for name in (*on, column)]).unique()
            if not on or found.select(on).is_duplicated().any():
                raise DataError(
                    f'"{column}" varies within the groups of the result, so it cannot select or group them. '
                    f'Compute the result for each "{column}" too.'
                )
            frame = frame.join(found, on=on, how="left", maintain_order="left")
        return replace(domain, frame=frame)

    def _cases(self, call: ast.Call, domain: Table, keyed: dict[ast.expr, Keyed], keys: Keys) -> pl.DataFrame:
        """What an aggregate consumes: keys, a value, a weight, and whether the value or its `where` is undefined."""
        name, undefined = function_of(call).name, pl.Series([False])
        if WEIGHT in domain.frame and not domain.frame[WEIGHT].gt(0).all():
            domain = domain.only(domain.frame[WEIGHT] > 0)
        for keyword in call.keywords:
            if keyword.arg == "where":
                chosen = _stretch(self._compute(keyword.value, domain, keyed).truths(), domain.frame.height)
                domain, undefined = domain.only(chosen.fill_null(True)), chosen.filter(chosen.fill_null(True)).is_null()
        values = self._compute(call.args[0], domain, keyed) if call.args else Values(pl.Series([1.0]))
        series = values.read_as(kind) if (kind := READS[name]) else values.series
        height = domain.frame.height
        return pl.DataFrame(
            [
                *domain.keys(visible(keys), "puts it in a group"),
                _stretch(pl.Series(ALL, [True]), height),
                _stretch(series, height).alias(VALUE),
                domain.frame[WEIGHT] if WEIGHT in domain.frame else _stretch(pl.Series(WEIGHT, [1]), height),
                (_stretch(undefined, height) | _stretch(series, height).is_null()).alias(_UNDEFINED),
            ]
        )

    def _reduce(self, call: ast.Call, cases: pl.DataFrame, groups: pl.DataFrame) -> pl.DataFrame:
        function, source = function_of(call), self.expression.source(call)
        aggregation = function.compute(pl.col(WEIGHT), pl.col(VALUE), **settings_of(call)).alias(VALUE)
        reduced = cases.group_by(groups.columns).agg(aggregation, pl.col(_UNDEFINED).any())
        reduced = groups.join(reduced, on=groups.columns, how="left", maintain_order="left")
        empty = reduced[_UNDEFINED].is_null()
        value: pl.Expr = pl.when(~pl.col(_UNDEFINED)).then(pl.col(VALUE))
        if function.name in ZERO_WHEN_EMPTY:
            value = pl.when(pl.col(_UNDEFINED).is_null()).then(0.0).otherwise(value)
        elif empty.any():
            self.causes.append(f"{source} has no rows to run over")
        series = reduced.select(value.alias(VALUE)).to_series()
        series = finite(series) if series.dtype.is_float() else series
        if (series.is_null() & ~reduced[_UNDEFINED]).any():
            self.causes.append(f"{source} has no {'single' if function.name == 'only' else 'finite'} value")
        return groups.with_columns(series)


def _slot(node: ast.expr) -> str:
    """The hidden column that holds a leaf's value."""
    return f"\0{node.col_offset}:{node.end_col_offset}"


def _stretch(series: pl.Series, length: int) -> pl.Series:
    if len(series) == length:
        return series
    return series.new_from_index(0, length) if len(series) else series.clear(length)
