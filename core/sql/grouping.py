"""Lets `GROUP BY` a primary key cover the other columns of its table.

The guard turns each table into a subquery, and a subquery has no key. So the columns that depend
on the key are added to the GROUP BY:

    SELECT c.name, sum(o.amount) FROM ... GROUP BY c.id    ->    ... GROUP BY c.id, c.name

The key decides their values, so the groups stay the same.
"""

from collections.abc import Iterator

from sqlglot import exp

from core.sql.dialects import DIALECTS
from core.sql.grant import Grant, GrantedTable
from core.sql.nodes import is_aggregate, list_arg, output_name, source_name, sources, unwrap
from core.sql.scopes import Scopes

_AFTER_GROUPING = ("expressions", "having", "windows", "distinct", "order")
_SUBTOTALS = (exp.Rollup, exp.Cube, exp.GroupingSets)


def group_by_dependent_columns(tree: exp.Expr, grant: Grant) -> None:
    """Extend each GROUP BY that holds a table's whole primary key."""
    for group in list(tree.find_all(exp.Group)):
        select = group.parent
        if not isinstance(select, exp.Select) or _has_trailing_rollup(group):
            continue
        for source in sources(select):
            scopes = Scopes(grant)  # Anew, since the table before may have changed the tree.
            if key := scopes.table_key(source):
                _KeyGrouping(select, source, grant.tables[key], scopes).extend()


class _KeyGrouping:
    """Extends the GROUP BY of one SELECT for one of its tables."""

    def __init__(self, select: exp.Select, source: exp.Expr, table: GrantedTable, scopes: Scopes) -> None:
        self.select = select
        self.source = source
        self.table = table
        self.scopes = scopes
        self.group: exp.Group = select.args["group"]

    def extend(self) -> None:
        """If the table's key is grouped by, also group by its other columns that are used."""
        names = [name.lower() for name in self.table.columns]
        if not self.table.primary_key or len(set(names)) < len(names):
            return  # Where two columns differ only in case, we could take one for the other.
        items = [self._resolved(item) for item in _plain_items(self.group)]
        grouped = {self._stored_name(item) for item in items}
        if not grouped.issuperset(self.table.primary_key):
            return

        left_alone = self._names_in_subtotals() | self._aliases_in_having()
        additions = {}
        for node in list(self._ungrouped_references(items)):
            for name, stored in self._columns_read(node).items():
                if stored in grouped or name in left_alone:
                    continue
                additions[name] = self._qualified(name)
                if self.table.types.get(stored) == "JSON" and not node.is_star:
                    # PostgreSQL cannot compare json. It keeps it as text, so the round trip loses nothing.
                    additions[name] = _cast(additions[name], exp.DType.TEXT)
                    _replace_keeping_name(node, _cast(additions[name].copy(), exp.DType.JSON))
        for addition in additions.values():
            self.group.append("expressions", addition)

    def _resolved(self, item: exp.Expr) -> exp.Expr:
        """What an item of GROUP BY stands for.

        Unlike in `nodes.projected`, a name means a table's column before it means an alias.
        """
        projections = self.select.expressions
        if isinstance(item, exp.Literal) and item.is_int:
            leading = projections[: int(item.name)]
            if leading and not any(projection.is_star for projection in leading):
                return unwrap(leading[-1])
        elif isinstance(item, exp.Column) and not item.table and self._no_source_has(item.name.lower()):
            for projection in projections:
                if output_name(projection).lower() == item.name.lower():
                    return unwrap(projection)
        return item

    def _no_source_has(self, name: str) -> bool:
        offered = self.scopes.outputs_in(self.select)
        return all(outputs.complete and name not in outputs.columns for outputs in offered)

    def _stored_name(self, node: exp.Expr) -> str | None:
        """The visible column of this table that the node is, if it surely is one."""
        if not isinstance(node, exp.Column) or node.is_star:
            return None
        origin = self.scopes.origin(node)
        if origin is None or origin.hidden or origin.stored is None:
            return None
        if origin.path[0].source is not self.source:
            return None
        if not node.table and self._may_come_from_another_table(node.name.lower()):
            return None
        return origin.stored.column

    def _may_come_from_another_table(self, name: str) -> bool:
        """Whether an outer join merges this column with another table's.

        After `a RIGHT JOIN b USING (id)`, a bare `id` has a value even where `a` has no row.
        """
        is_first = sources(self.select)[0] is self.source
        for join in self.select.find_all(exp.Join):
            if join.parent_select is not self.select or not join.side:
                continue
            using = [column.name.lower() for column in list_arg(join, "using")]
            is_merged = name in using or join.method == "NATURAL"
            always_has_row = is_first and join.side == "LEFT"
            if is_merged and not always_has_row:
                return True
        return False

    def _ungrouped_references(self, grouped: list[exp.Expr]) -> Iterator[exp.Expr]:
        """The columns and stars that are read after grouping, outside any aggregate or grouped expression."""

        def is_grouped_or_aggregated(node: exp.Expr) -> bool:
            return node in grouped or (_is_aggregate_call(node) and node.parent_select is self.select)

        for clause in self.select.iter_expressions():
            if clause.arg_key not in _AFTER_GROUPING:
                continue
            if isinstance(clause, exp.Star):
                yield clause
            for node in clause.dfs(prune=is_grouped_or_aggregated):
                if isinstance(node, exp.Column) and not self._sorts_by_output(node):
                    yield node

    def _sorts_by_output(self, column: exp.Column) -> bool:
        """Whether the `name` of `ORDER BY name` or `DISTINCT ON (name)` is a column of the result."""
        clause = column.parent.parent if column.parent else None
        if column.table or not isinstance(clause, exp.Order | exp.Distinct):
            return False
        if clause.parent is not self.select:
            return False
        return any(output_name(each).lower() == column.name.lower() for each in self.select.expressions)

    def _columns_read(self, node: exp.Expr) -> dict[str, str]:
        """The stored names of this table's columns that a column or a star reads, by their names in the query."""
        if not node.is_star:
            stored = self._stored_name(node)
            return {node.name.lower(): stored} if stored else {}
        if isinstance(node, exp.Column) and self.scopes.qualifier(node) is not self.source:
            return {}
        columns = self.scopes.outputs(self.source).columns
        return {name: origin.stored.column for name, origin in columns.items() if origin.stored}

    def _names_in_subtotals(self) -> set[str]:
        """The columns in ROLLUP, CUBE and GROUPING SETS.

        A subtotal's row has NULL for these, and would not if they were also grouped plainly.
        """
        names = set()
        for subtotals in self.group.find_all(*_SUBTOTALS):
            for item in subtotals.find_all(exp.Column, exp.Literal):
                names |= {column.name.lower() for column in self._resolved(item).find_all(exp.Column)}
        return names

    def _aliases_in_having(self) -> set[str]:
        """The aliases that HAVING uses.

        On MySQL, grouping by a column of the same name would make HAVING read the column instead.
        """
        having = self.select.args.get("having")
        if having is None or not DIALECTS[self.scopes.grant.dialect].having_sees_aliases:
            return set()
        used = {column.name.lower() for column in having.find_all(exp.Column) if not column.table}
        aliases = [each for each in self.select.expressions if isinstance(each, exp.Alias)]
        return used & {each.alias.lower() for each in aliases if not self._is_own_name(each)}

    def _is_own_name(self, alias: exp.Alias) -> bool:
        """Whether the alias changes nothing, as in `c.name AS name`."""
        return self._stored_name(alias.this) is not None and alias.this.name.lower() == alias.alias.lower()

    def _qualified(self, name: str) -> exp.Expr:
        if self.source.alias:
            return exp.column(name, table=self.source.alias)
        return exp.column(name, table=source_name(self.source), db=self.table.schema or None)


def _has_trailing_rollup(group: exp.Group) -> bool:
    """Whether this is MySQL's `GROUP BY id WITH ROLLUP`, whose last row is not grouped by the key."""
    return any(not subtotals.expressions for subtotals in group.find_all(*_SUBTOTALS))


def _plain_items(node: exp.Expr) -> Iterator[exp.Expr]:
    """The items that every group is grouped by. `GROUP BY (a, b)` has two."""
    for item in map(unwrap, node.expressions):
        if isinstance(item, exp.Tuple):
            yield from _plain_items(item)
        elif not isinstance(item, _SUBTOTALS):
            yield item


def _is_aggregate_call(node: exp.Expr) -> bool:
    while isinstance(node, exp.Filter | exp.WithinGroup):
        node = node.this
    return is_aggregate(node)


def _cast(value: exp.Expr, to: exp.DType) -> exp.Expr:
    return exp.Cast(this=value, to=exp.DataType(this=to))


def _replace_keeping_name(column: exp.Expr, value: exp.Expr) -> None:
    if isinstance(column.parent, exp.Select):
        value = exp.Alias(this=value, alias=column.this.copy())
    column.replace(value)
