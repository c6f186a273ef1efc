"""Works out which table and column each name in a query refers to.

In `SELECT total FROM (SELECT amount AS total FROM orders)`, the outer `total` is orders.amount.

Names are compared in lower case. Two sqlglot nodes are equal when they read the same, so a node
is always looked up by `id()` or `is`.
"""

# Why not sqlglot's optimizer (seen in sqlglot 30.41):
#
# - The guard must tell a CTE from a table exactly as the engine does, and `traverse_scope` does
#   not. In `WITH RECURSIVE t AS (SELECT * FROM t UNION ALL ...)` it takes the first `FROM t` for
#   the CTE, where DuckDB reads the table. It takes a later CTE for a table, where SQLite reads the
#   CTE. It finds no source at all in `PIVOT t ON x`.
# - `qualify` finds columns by rewriting the query: it expands `*`, turns USING into ON, and names
#   results `_col_1`. We show the query, and head its results, as they were written.
# - `qualify` raises on `o.unknown`, and has no notion of a hidden column. We must go on, and tell
#   "hidden" from "surely unknown" and from "cannot tell".

from dataclasses import dataclass, field, replace

from sqlglot import exp

from core.sql.grant import Grant
from core.sql.nodes import (
    body_of,
    call_path,
    enclosing_queries,
    find_cte,
    has_only,
    list_arg,
    output_name,
    source_call,
    source_name,
    sources,
    unwrap,
)
from core.sql.schema import ColumnRef

_MAX_NESTED_SOURCES = 40  # Deeper than this, the columns of a subquery or a CTE count as unknown.


@dataclass(frozen=True)
class SourceColumn:
    """A column as one source offers it."""

    source: exp.Expr
    column: str  # in lower case


@dataclass(frozen=True)
class ColumnOrigin:
    """Where a column's values come from.

    A column of a UNION, of VALUES or of a table function is neither `stored` nor `computed`.
    """

    path: tuple[SourceColumn, ...] = ()  # the sources that it passes through, outermost first
    stored: ColumnRef | None = None  # as the grant spells it
    computed: exp.Expr | None = None  # the expression in the last source that makes the values
    hidden: bool = False


@dataclass
class Outputs:
    """The columns that a source offers, by their names in lower case."""

    columns: dict[str, ColumnOrigin] = field(default_factory=dict)
    hidden: dict[str, ColumnOrigin] = field(default_factory=dict)  # what the grant keeps from it
    complete: bool = True  # False if it may have columns that we cannot list


class Scopes:
    """Resolves the names in one tree. It remembers what it finds, so the tree must not change.

    Given `SELECT o.amount FROM orders o`, `Scopes(grant).stored(column)` is orders.amount.
    """

    def __init__(self, grant: Grant) -> None:
        self.grant = grant
        self._outputs: dict[int, Outputs] = {}
        self._aliases: dict[int, dict[str, exp.Expr]] = {}
        self._depth = 0

    def table_key(self, source: exp.Expr) -> str | None:
        """The key of the granted table that a source is, or None if it is anything else."""
        if not isinstance(source, exp.Table) or not isinstance(source.this, exp.Identifier):
            return None
        if source.catalog or find_cte(source, self.grant.dialect):
            return None
        key = self._matching_key(source.name)
        if not source.db or self._is_in_schema(key, source.db):
            return key
        return self._matching_key(f"{source.db}.{source.name}")

    def qualifier(self, column: exp.Column) -> exp.Expr | None:
        """The source that the `o` of `o.id`, or the `main.orders` of `main.orders.id`, names."""
        name = column.table.lower()
        for query in enclosing_queries(column):
            for source in sources(query):
                if source_name(source).lower() != name:
                    continue
                if not column.db or self._is_in_schema(self.table_key(source), column.db):
                    return source
        return None

    def origin(self, column: exp.Column) -> ColumnOrigin | None:
        """Where a column comes from. A hidden column is found only if no visible one fits.

        None if the name is an alias, is unknown, or may belong to a source of unknown columns.
        """
        name = column.name.lower()
        if column.table:
            source = self.qualifier(column)
            outputs = self.outputs(source) if source else Outputs()
            return outputs.columns.get(name) or outputs.hidden.get(name)

        hidden = None
        for query in enclosing_queries(column):
            offered = self.outputs_in(query)
            for outputs in offered:
                if name in outputs.columns:
                    return outputs.columns[name]
                hidden = hidden or outputs.hidden.get(name)
            if self.is_alias(column, query) or not _are_complete(offered):
                return None
        return hidden

    def stored(self, node: exp.Expr) -> ColumnRef | None:
        """The visible stored column that the node is, apart from brackets and aliases."""
        node = unwrap(node)
        origin = self.origin(node) if isinstance(node, exp.Column) else None
        return origin.stored if origin and not origin.hidden else None

    def stored_in(self, *nodes: exp.Expr) -> set[ColumnRef]:
        """The visible stored columns that the nodes name, at any depth."""
        columns = (column for node in nodes for column in node.find_all(exp.Column))
        return {stored for stored in map(self.stored, columns) if stored}

    def is_unknown(self, column: exp.Column) -> bool:
        """Whether the name surely means nothing where it stands."""
        if column.is_star or column.db or self.origin(column):
            return False
        if column.find_ancestor(exp.Lambda, exp.Comprehension):
            return False  # These bring names of their own.
        queries = list(enclosing_queries(column))
        in_reach = [source for query in queries for source in sources(query)]
        offered = [self.outputs(source) for source in in_reach]

        if column.table:
            if source := self.qualifier(column):
                return self.outputs(source).complete
            # `address.city` may be a field of a struct.
            is_field = any(column.table.lower() in outputs.columns for outputs in offered)
            return not is_field and _are_complete(offered)

        names_source = any(source_name(source).lower() == column.name.lower() for source in in_reach)
        if names_source and self.grant.dialect != "sqlite":
            return False  # `SELECT o FROM orders o` reads the whole row.
        if any(self.is_alias(column, query) for query in queries):
            return False
        nearest_query = column.find_ancestor(exp.Select, exp.SetOperation, exp.Pivot)
        return isinstance(nearest_query, exp.Select) and _are_complete(offered)

    def is_alias(self, column: exp.Column, query: exp.Expr) -> bool:
        """Whether the name is an alias in the query's select list, other than the one it is inside."""
        if id(query) not in self._aliases:
            aliases = [node for node in query.expressions if isinstance(node, exp.Alias)]
            # Reversed, so that the first of two namesakes wins.
            self._aliases[id(query)] = {alias.alias.lower(): alias for alias in reversed(aliases)}
        alias = self._aliases[id(query)].get(column.name.lower())
        return alias is not None and column.find_ancestor(exp.Alias) is not alias

    def reaches_out(self, node: exp.Expr) -> bool:
        """Whether a subquery may be correlated: it may read more than its own sources."""
        inside = {id(source) for select in node.find_all(exp.Select) for source in sources(select)}
        origins = map(self.origin, node.find_all(exp.Column))
        return any(origin is None or id(origin.path[0].source) not in inside for origin in origins)

    def outputs(self, source: exp.Expr) -> Outputs:
        """The columns that a source offers to the query around it."""
        if id(source) not in self._outputs:
            # Set first, since it is also what a recursive CTE sees of itself.
            self._outputs[id(source)] = Outputs(complete=False)
            if self._depth < _MAX_NESTED_SOURCES and not source.args.get("pivots"):
                self._depth += 1
                self._outputs[id(source)] = self._source_outputs(source)
                self._depth -= 1
        return self._outputs[id(source)]

    def outputs_in(self, query: exp.Expr) -> list[Outputs]:
        """What each source of a query offers."""
        return [self.outputs(source) for source in sources(query)]

    def _matching_key(self, written: str) -> str | None:
        """The grant's key for a table's name. The exact spelling wins, then the lower-case one."""
        if written in self.grant.tables:
            return written
        folded = written.lower()
        if folded in self.grant.tables:
            return folded
        return next((key for key in self.grant.tables if key.lower() == folded), None)

    def _is_in_schema(self, key: str | None, schema: str) -> bool:
        if not key:
            return False
        return self.grant.tables[key].schema.lower() == schema.lower()

    def _source_outputs(self, source: exp.Expr) -> Outputs:
        new_names = source.alias_column_names  # a and b in `FROM orders AS o(a, b)`
        if key := self.table_key(source):
            inner = self._table_outputs(key)
        elif listed := self.grant.functions.get(call_path(source_call(source))):
            inner = Outputs({name.lower(): ColumnOrigin() for name in listed}, complete=False)
        elif body := body_of(source, self.grant.dialect):
            inner = self._query_outputs(body.unnest())
            if isinstance(body.parent, exp.CTE):
                new_names = [*new_names, *body.parent.alias_column_names[len(new_names) :]]
        else:
            inner = Outputs(complete=bool(new_names))
        columns = _through(source, _renamed(inner, new_names))
        return Outputs(columns, _through(source, inner.hidden), inner.complete)

    def _table_outputs(self, key: str) -> Outputs:
        table = self.grant.tables[key]
        outputs = Outputs()
        for name in table.columns:
            outputs.columns[name.lower()] = ColumnOrigin(stored=ColumnRef(key, name))
        for name in table.hidden:
            outputs.hidden[name.lower()] = ColumnOrigin(stored=ColumnRef(key, name), hidden=True)
        return outputs

    def _query_outputs(self, query: exp.Expr) -> Outputs:
        if isinstance(query, exp.Select):
            return self._select_outputs(query)
        # A UNION has the names of its first part, but the values of all.
        while isinstance(query, exp.SetOperation) and not query.args.get("by_name"):
            query = query.this.unnest()
        if not isinstance(query, exp.Select):
            return Outputs(complete=False)
        first = self._select_outputs(query)
        return Outputs(dict.fromkeys(first.columns, ColumnOrigin()), complete=first.complete)

    def _select_outputs(self, select: exp.Select) -> Outputs:
        outputs = Outputs()
        for position, projection in enumerate(select.expressions):
            value = unwrap(projection)
            if isinstance(value, exp.Star) or (isinstance(value, exp.Column) and value.is_star):
                self._add_star(value, select, outputs)
            elif value.find(exp.Columns):
                outputs.complete = False
            else:
                origin = self.origin(value) if isinstance(value, exp.Column) else None
                name = output_name(projection) or f"#{position}"
                outputs.columns.setdefault(name.lower(), origin or ColumnOrigin(computed=value))
        return outputs

    def _add_star(self, node: exp.Expr, select: exp.Select, outputs: Outputs) -> None:
        """Add the columns that `*` or `o.*` stands for, after its EXCLUDE and REPLACE."""
        star = node.this if isinstance(node, exp.Column) else node
        if not has_only(star, "except_", "replace"):
            outputs.complete = False
            return
        excluded = {column.name.lower() for column in list_arg(star, "except_")}
        replaced = {each.alias.lower(): ColumnOrigin(computed=each.this) for each in list_arg(star, "replace")}
        for source in sources(select):
            if isinstance(node, exp.Column) and node.table.lower() != source_name(source).lower():
                continue
            inner = self.outputs(source)
            for name, origin in inner.columns.items():
                if name not in excluded:
                    outputs.columns.setdefault(name, replaced.get(name, origin))
            outputs.hidden |= inner.hidden
            outputs.complete &= inner.complete


def _are_complete(offered: list[Outputs]) -> bool:
    return all(outputs.complete for outputs in offered)


def _renamed(outputs: Outputs, new_names: list[str]) -> dict[str, ColumnOrigin]:
    """The columns under an alias such as `t(a, b)`, which renames the first two."""
    if not new_names:
        return outputs.columns
    # Positions mean nothing unless every column is known.
    old = list(outputs.columns.items()) if outputs.complete else []
    origins = [origin for _, origin in old]
    columns = dict(old[len(new_names) :])
    for position, name in enumerate(new_names):
        columns[name.lower()] = origins[position] if position < len(origins) else ColumnOrigin()
    return columns


def _through(source: exp.Expr, columns: dict[str, ColumnOrigin]) -> dict[str, ColumnOrigin]:
    """The same columns, with the source put at the start of each one's path."""
    return {name: replace(origin, path=(SourceColumn(source, name), *origin.path)) for name, origin in columns.items()}
