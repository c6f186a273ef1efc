"""Works out what the names in a query refer to. Names are compared in lower case.

Nodes compare equal when they read the same, so everything here goes by identity.
"""

from collections.abc import Iterator
from dataclasses import dataclass, field, replace

from sqlglot import exp

from core.sql.dialects import DIALECTS, RESHAPING
from core.sql.grant import Grant
from core.sql.schema import ColumnRef
from core.sql.syntax import call_name, called

_MAX_HOPS = 40  # through subqueries and CTEs


@dataclass(frozen=True)
class Step:
    source: exp.Expr  # an item of a FROM clause
    column: str  # what the value is called there


@dataclass(frozen=True)
class ColumnSource:
    """Where a column's values come from."""

    path: tuple[Step, ...]  # outermost first
    stored: ColumnRef | None = None  # the table's key and the column, as the grant spells them
    computed: exp.Expr | None = None  # or the expression in the last source that makes them
    hidden: bool = False


@dataclass
class Outputs:
    columns: dict[str, ColumnSource] = field(default_factory=dict)
    hidden: dict[str, ColumnSource] = field(default_factory=dict)  # those that it would have, were nothing hidden
    complete: bool = True


def sources(query: exp.Expr) -> list[exp.Expr]:
    """The tables, subqueries and table functions that a SELECT or a PIVOT statement reads."""
    if isinstance(query, exp.Pivot):
        return list(_joined(query.this)) if query.this else []
    if not isinstance(query, exp.Select) or not (start := query.args.get("from_")):
        return []
    items = [start.this, *(join.this for join in query.args.get("joins") or ())]
    return [source for item in items for source in _joined(item)]


def _joined(item: exp.Expr) -> Iterator[exp.Expr]:
    if isinstance(item, exp.Subquery) and not item.alias and isinstance(item.this, exp.Table | exp.Subquery):
        yield from _joined(item.this)
    else:
        yield item
    for join in item.args.get("joins") or ():
        yield from _joined(join.this)


def source_name(source: exp.Expr) -> str:
    return source.alias or (source.name if isinstance(source, exp.Table) else "")


def unwrap(node: exp.Expr) -> exp.Expr:
    """The node without its brackets and its alias."""
    while isinstance(node, exp.Paren | exp.Alias):
        node = node.this
    return node


def output_name(projection: exp.Expr) -> str:
    named = projection if isinstance(projection, exp.Alias) else unwrap(projection)
    return named.alias_or_name if isinstance(named, exp.Alias | exp.Column) else ""


def projected(node: exp.Expr, select: exp.Select) -> exp.Expr:
    """What an item of GROUP BY or ORDER BY stands for, with a position or an alias looked up."""
    named = {output_name(each).lower(): each for each in select.expressions if isinstance(each, exp.Alias)}
    named |= {str(position): each for position, each in enumerate(select.expressions, 1)}
    is_bare = isinstance(node, exp.Literal | exp.Column) and not node.text("table")
    return unwrap(named.get(node.name.lower(), node)) if is_bare else node


def conjuncts(condition: exp.Expr | None) -> list[exp.Expr]:
    """The parts of `a AND (b AND c)`, in order."""
    parts = []
    pending = [condition] if condition else []
    while pending:
        node = unwrap(pending.pop())
        if isinstance(node, exp.And):
            pending += [node.right, node.left]
        else:
            parts.append(node)
    return parts


def own_nodes(node: exp.Expr) -> Iterator[exp.Expr]:
    """The node and its descendants, short of what is inside its subqueries."""
    return node.dfs(prune=lambda inner: inner is not node and isinstance(inner, exp.Query))


def passes_rows(select: exp.Select) -> bool:
    """Whether each row that the SELECT reads and keeps comes out as one row."""
    if any(select.args.get(clause) for clause in ("group", "having", "distinct", "qualify", "limit")):
        return False
    return not any(
        isinstance(node, exp.AggFunc | exp.Window) or call_name(node) in RESHAPING
        for projection in select.expressions
        for node in own_nodes(projection)
    )


def find_cte(table: exp.Table, dialect: str) -> exp.CTE | None:
    """The CTE that a table's name means where it stands."""
    if table.db or not isinstance(table.this, exp.Identifier):
        return None
    name = table.name.lower()
    see_all = DIALECTS[dialect].ctes_see_all_siblings
    trail: set[int] = set()
    node: exp.Expr | None = table
    while node is not None:
        trail.add(id(node))
        clause = node.args.get("with_")
        ctes: list[exp.CTE] = clause.expressions if clause else []
        for cte in ctes:
            inside = id(cte) in trail and not see_all
            if cte.alias.lower() == name and (not inside or _recurses(cte, trail)):
                return cte
            if inside:
                break
        node = node.parent
    return None


def _recurses(cte: exp.CTE, trail: set[int]) -> bool:
    # Only what follows the UNION does. Before it, the CTE's name still means the table.
    body = cte.this.unnest()
    recursive = isinstance(cte.parent, exp.With) and cte.parent.recursive
    return recursive and isinstance(body, exp.Union) and id(body.expression) in trail


def body_of(source: exp.Expr, dialect: str) -> exp.Expr | None:
    """The query behind a subquery or a reference to a CTE."""
    if isinstance(source, exp.Table):
        cte = find_cte(source, dialect)
        return cte.this if cte else None
    return source.this if isinstance(source, exp.Subquery | exp.Lateral) else None


class Scopes:
    """Resolves the names of one tree, which must not change meanwhile."""

    def __init__(self, grant: Grant) -> None:
        self.grant = grant
        self._outputs: dict[int, Outputs] = {}
        self._aliases: dict[int, dict[str, exp.Expr]] = {}
        self._hops = 0

    def table_key(self, source: exp.Expr) -> str | None:
        """The granted table that a source is, if it is one."""
        if not isinstance(source, exp.Table) or not isinstance(source.this, exp.Identifier):
            return None
        if source.catalog or find_cte(source, self.grant.dialect):
            return None
        if not source.db:
            return self._key(source.name)
        key = self._key(source.name)
        if key and self.grant.tables[key].schema.lower() == source.db.lower():
            return key
        return self._key(f"{source.db}.{source.name}")

    def _key(self, written: str) -> str | None:
        if written in self.grant.tables:
            return written
        folded = written.lower()
        if folded in self.grant.tables:
            return folded
        return next((key for key in self.grant.tables if key.lower() == folded), None)

    def qualifier(self, column: exp.Column) -> exp.Expr | None:
        """The source that `o.id` or `main.orders.id` names."""
        name, schema = column.table.lower(), column.db.lower()
        for query in enclosing(column):
            for source in sources(query):
                if source_name(source).lower() != name:
                    continue
                key = self.table_key(source) if schema else None
                if not schema or (key and self.grant.tables[key].schema.lower() == schema):
                    return source
        return None

    def origin(self, column: exp.Column) -> ColumnSource | None:
        """None when the name is an alias, is unknown, or may belong to a source whose columns are unknown."""
        name = column.name.lower()
        if column.table:
            source = self.qualifier(column)
            outputs = self.outputs(source) if source else Outputs()
            return outputs.columns.get(name) or outputs.hidden.get(name)
        hidden = None
        for query in enclosing(column):
            offered = [self.outputs(source) for source in sources(query)]
            if found := next((outputs.columns[name] for outputs in offered if name in outputs.columns), None):
                return found
            if self.is_alias(column, query) or not all(outputs.complete for outputs in offered):
                return None
            hidden = hidden or next((outputs.hidden[name] for outputs in offered if name in outputs.hidden), None)
        return hidden

    def is_unknown(self, column: exp.Column) -> bool:
        """Whether the name surely means nothing where it stands."""
        if column.is_star or column.db or self.origin(column) or column.find_ancestor(exp.Lambda, exp.Comprehension):
            return False
        queries = list(enclosing(column))
        read = [source for query in queries for source in sources(query)]
        offered = [self.outputs(source) for source in read]
        if column.table:
            # `address.city` may be a field of a struct.
            is_field = any(column.table.lower() in outputs.columns for outputs in offered)
            source = self.qualifier(column)
            return self.outputs(source).complete if source else not is_field and all(o.complete for o in offered)
        is_row = any(source_name(source).lower() == column.name.lower() for source in read)
        is_named = any(self.is_alias(column, query) for query in queries)
        in_select = isinstance(column.find_ancestor(exp.Select, exp.SetOperation, exp.Pivot), exp.Select)
        is_row = is_row and self.grant.dialect != "sqlite"
        return in_select and not is_row and not is_named and all(outputs.complete for outputs in offered)

    def is_alias(self, column: exp.Column, query: exp.Expr) -> bool:
        if id(query) not in self._aliases:
            aliases = (node for node in reversed(query.expressions) if isinstance(node, exp.Alias))
            self._aliases[id(query)] = {alias.alias.lower(): alias for alias in aliases}
        alias = self._aliases[id(query)].get(column.name.lower())
        return alias is not None and column.find_ancestor(exp.Alias) is not alias

    def stored(self, node: exp.Expr) -> ColumnRef | None:
        """The table's key and the visible column, when the node is just that column."""
        node = unwrap(node)
        origin = self.origin(node) if isinstance(node, exp.Column) else None
        return origin.stored if origin and not origin.hidden else None

    def stored_in(self, *nodes: exp.Expr) -> set[ColumnRef]:
        """The visible columns that the nodes read, at any depth."""
        return {place for node in nodes for column in node.find_all(exp.Column) if (place := self.stored(column))}

    def reaches_out(self, node: exp.Expr) -> bool:
        """Whether it may read anything besides the sources of its own subqueries."""
        inside = {id(source) for select in node.find_all(exp.Select) for source in sources(select)}
        origins = map(self.origin, node.find_all(exp.Column))
        return any(origin is None or id(origin.path[0].source) not in inside for origin in origins)

    def outputs(self, source: exp.Expr) -> Outputs:
        if id(source) not in self._outputs:
            self._outputs[id(source)] = Outputs(complete=False)  # what a recursive CTE sees of itself
            if self._hops < _MAX_HOPS and not source.args.get("pivots"):
                self._hops += 1
                self._outputs[id(source)] = self._describe(source)
                self._hops -= 1
        return self._outputs[id(source)]

    def _describe(self, source: exp.Expr) -> Outputs:
        renames = source.alias_column_names
        if key := self.table_key(source):
            table = self.grant.tables[key]
            inner = Outputs(
                {name.lower(): ColumnSource((), ColumnRef(key, name)) for name in table.columns},
                {name.lower(): ColumnSource((), ColumnRef(key, name), hidden=True) for name in table.hidden},
            )
        elif listed := self.grant.functions.get(called(source_call(source))):
            inner = Outputs({name.lower(): ColumnSource(()) for name in listed}, complete=False)
        elif body := body_of(source, self.grant.dialect):
            inner = self._selected(body.unnest())
            if isinstance(body.parent, exp.CTE):
                renames = [*renames, *body.parent.alias_column_names[len(renames) :]]
        else:
            inner = Outputs(complete=bool(renames))
        origins = list(inner.columns.values()) if inner.complete else []
        columns = {
            name.lower(): origins[at] if at < len(origins) else ColumnSource(()) for at, name in enumerate(renames)
        }
        if inner.complete or not renames:
            columns = {**dict(list(inner.columns.items())[len(renames) :]), **columns}
        return Outputs(_through(source, columns), _through(source, inner.hidden), inner.complete)

    def _selected(self, query: exp.Expr) -> Outputs:
        if isinstance(query, exp.SetOperation):
            while isinstance(query, exp.SetOperation) and not query.args.get("by_name"):
                query = query.this.unnest()
            first = self._selected(query) if isinstance(query, exp.Select) else Outputs(complete=False)
            return Outputs(dict.fromkeys(first.columns, ColumnSource(())), complete=first.complete)
        if not isinstance(query, exp.Select):
            return Outputs(complete=False)
        outputs = Outputs()
        for position, projection in enumerate(query.expressions):
            value = unwrap(projection)
            if isinstance(value, exp.Star) or (isinstance(value, exp.Column) and value.is_star):
                self._expand(value, query, outputs)
            elif value.find(exp.Columns):
                outputs.complete = False
            else:
                origin = self.origin(value) if isinstance(value, exp.Column) else None
                name = output_name(projection) or f"#{position}"
                outputs.columns.setdefault(name.lower(), origin or ColumnSource((), computed=value))
        return outputs

    def _expand(self, node: exp.Expr, query: exp.Select, outputs: Outputs) -> None:
        star = node.this if isinstance(node, exp.Column) else node
        if any(value for key, value in star.args.items() if key not in ("except_", "replace")):
            outputs.complete = False
            return
        excluded = {column.name.lower() for column in star.args.get("except_") or ()}
        replaced = {
            alias.alias.lower(): ColumnSource((), computed=alias.this) for alias in star.args.get("replace") or ()
        }
        for source in sources(query):
            if isinstance(node, exp.Column) and node.table.lower() != source_name(source).lower():
                continue
            inner = self.outputs(source)
            for name, origin in inner.columns.items():
                if name not in excluded:
                    outputs.columns.setdefault(name, replaced.get(name, origin))
            outputs.hidden |= inner.hidden
            outputs.complete &= inner.complete


def source_call(source: exp.Expr) -> exp.Expr | None:
    """What stands in a FROM clause's item, past any schema."""
    call: exp.Expr | None = source.this
    return call.expression if isinstance(call, exp.Dot) else call


def _through(source: exp.Expr, columns: dict[str, ColumnSource]) -> dict[str, ColumnSource]:
    return {name: replace(origin, path=(Step(source, name), *origin.path)) for name, origin in columns.items()}


def enclosing(node: exp.Expr) -> Iterator[exp.Expr]:
    """The queries whose sources a column can see, nearest first."""
    while parent := node.parent:
        # A CTE cannot see the FROM clause of the query that it belongs to.
        if isinstance(parent, exp.Select | exp.Pivot) and not isinstance(node, exp.With):
            yield parent
        node = parent
