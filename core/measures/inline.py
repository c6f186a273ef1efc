"""Writes out MEASURE(name) in free SQL, so that nobody has to paste a definition.

    SELECT o.channel, MEASURE(revenue) FROM orders o GROUP BY 1

becomes, with a join for each table that the definition needs and the query lacks,

    SELECT o.channel, sum(o.amount) FILTER (WHERE o.status = 'paid') AS revenue FROM orders o GROUP BY 1

A query that would count the measure's rows more than once, or add up a balance, is refused.
"""

import re
from collections.abc import Collection
from functools import partial

from sqlglot import exp

from core.measures.arithmetic import formula_tree
from core.measures.definitions import Catalog
from core.measures.errors import CannotCompile
from core.measures.expressions import bracketed, measure_named, stored_column, with_parameters_as_written
from core.measures.formulas import Aggregate, Measure
from core.measures.from_clause import FromClause, plain_group_keys
from core.measures.names import UniqueNames, snake_case
from core.measures.parts import needs_own_median
from core.measures.tables import Tables
from core.sql.guard import parse
from core.sql.nodes import find_cte, has_only, is_several_columns, own_nodes, source_name, sources
from core.sql.schema import ColumnRef, JoinKey

_QUOTED_OR_COMMENT = r"""'(?:[^']|'')*'|"[^"]*"|`[^`]*`|--[^\n]*|/\*.*?\*/"""
_CALL = re.compile(
    rf"{_QUOTED_OR_COMMENT}|(?P<call>\bmeasure\s*\()(?:(?P<bare_name>[\w\s]+)\))?", re.IGNORECASE | re.DOTALL
)


def may_use_measures(sql: str) -> bool:
    """Whether MEASURE( stands in a text, outside its quotes and comments. It is quick, and parses nothing."""
    return "measure" in sql.lower() and any(match["call"] for match in _CALL.finditer(sql))


def parse_with_measures(sql: str, dialect: str) -> exp.Expr:
    """Parse SQL in which a measure's name may be several words, or a keyword."""
    return parse(_CALL.sub(_with_quoted_name, sql), dialect)


def write_out_measures(sql: str, catalog: Catalog) -> tuple[str, frozenset[JoinKey]]:
    """The SQL with each MEASURE(name) written out, and the joins that count on their "one" side being unique."""
    tree = parse_with_measures(sql, catalog.dialect)
    if not any(map(measure_named, tree.walk())):
        return sql, frozenset()  # The word was something else, such as the name of a CTE.
    joins: set[JoinKey] = set()
    new_names = UniqueNames(catalog.tables, (name.name for name in tree.find_all(exp.Identifier)))
    for select in list(tree.find_all(exp.Select)):
        if calls := [node for node in own_nodes(select) if measure_named(node)]:
            _write_out(select, calls, catalog, joins, new_names)
    return with_parameters_as_written(tree).sql(catalog.dialect), frozenset(joins)


def _with_quoted_name(match: re.Match[str]) -> str:
    return f'MEASURE("{" ".join(match["bare_name"].split())}")' if match["bare_name"] else match[0]


def _write_out(
    select: exp.Select, calls: list[exp.Expr], catalog: Catalog, joins: set[JoinKey], new_names: UniqueNames
) -> None:
    measures = [catalog.measure(measure_named(call) or "") for call in calls]
    if not sources(select):
        fact = _only_fact({fact for measure in measures for fact in measure.facts})
        select.from_(_table_node(fact, catalog.tables), copy=False)
    writer = _AggregateWriter(select, catalog.tables, joins, new_names)
    for call, measure in zip(calls, measures, strict=True):
        if isinstance(call.parent, exp.Filter | exp.Window) and call.arg_key == "this":
            raise CannotCompile("MEASURE(name) takes no FILTER or OVER. Put it in a subquery of its own.")
        written = formula_tree(measure, partial(writer.write, measure, call), catalog.dialect)
        if call.parent is select and call.arg_key == "expressions":
            call.replace(exp.Alias(this=written, alias=catalog.tables.identifier(snake_case(measure.name))))
        else:
            call.replace(written if isinstance(call.parent, exp.Alias) else bracketed(written))


class _AggregateWriter:
    """Writes the aggregates of measures for one SELECT, under the names that it gives its tables."""

    def __init__(self, select: exp.Select, tables: Tables, joins: set[JoinKey], new_names: UniqueNames) -> None:
        self._select = select
        self._tables = tables
        self._joins = joins
        self._from = FromClause(select, tables)
        self._new_names = new_names
        self._added_names: dict[tuple[str, JoinKey], str] = {}  # By the child's name, and the join from it.
        self._added: dict[str, exp.Select] = {}  # By its name, the query for each table that was joined here.

    def write(self, measure: Measure, call: exp.Expr, aggregate: Aggregate) -> exp.Expr:
        """One of the aggregates of the measure that `call` names."""
        tables = self._tables
        _only_fact(measure.facts)
        if needs_own_median(aggregate, tables.dialect):
            raise CannotCompile(f"This engine has no median, so {measure.name} works only in a request for measures.")
        if not all(tables.reaches(aggregate.fact, table) for table in aggregate.tables):
            raise CannotCompile(f"{measure.name} has a condition on the many side, so it works only in a request.")
        fact = self._source_of(aggregate.fact, measure)
        if not aggregate.ignores_repeats:
            self._require_no_repeats(fact, measure)
        if aggregate.over_time and aggregate.time:
            self._require_one_date(aggregate.time, measure, call)

        names = {table: self._name_of(table, fact, aggregate) for table in sorted(aggregate.tables)}
        conditions = [self._renamed(test.tree, names) for test in aggregate.standing]
        if marker := self._marker_of_real_rows(fact, aggregate, measure):
            conditions.append(exp.Not(this=exp.Is(this=marker, expression=exp.null())))
        written = self._renamed(aggregate.call.tree, names)
        if not conditions:
            return written
        return exp.Filter(this=written, expression=exp.Where(this=exp.and_(*conditions, copy=False)))

    def _source_of(self, table: str, measure: Measure) -> exp.Expr:
        found = [source for source in self._from.sources if self._from.table_of(source) == table]
        if len(found) != 1:
            raise CannotCompile(
                f"MEASURE({measure.name}) needs the table {table} itself, once, in the FROM of its own SELECT."
            )
        return found[0]

    def _renamed(self, tree: exp.Expr, names: dict[str, str]) -> exp.Expr:
        """A copy of a definition's SQL, with each table under the name that the query gives it."""
        copy = tree.copy()
        inner = {source_name(each).lower() for select in copy.find_all(exp.Select) for each in sources(select)}
        for column in list(copy.find_all(exp.Column)):
            stored = stored_column(column)
            if stored is None:
                continue
            name = names[stored.table]
            if column.parent_select and name.lower() in inner:
                raise CannotCompile(f"A definition has a table called {name} too. Give yours another alias.")
            renamed = self._column(name, stored.column)
            column.set("this", renamed.this)
            column.set("table", renamed.args["table"])
        return copy

    def _marker_of_real_rows(self, fact: exp.Expr, aggregate: Aggregate, measure: Measure) -> exp.Column | None:
        """A column that is NULL just where an outer join found no row of the fact table, which `count(*)` must skip."""
        blanking = self._from.joins_that_may_blank(fact)
        if not blanking or aggregate.skips_blank_rows:
            return None
        name = source_name(fact)
        if len(blanking) == 1 and blanking[0].text("side").upper() != "FULL":
            for column, _, join in self._from.equalities:
                if join is blanking[0] and self._from.owner(column) == name.lower():
                    return self._column(name, column.name)
        key = self._tables.key_column(aggregate.fact)
        if key is None:
            raise CannotCompile(f"This outer join may add rows that {measure.name} would count. Use a LEFT JOIN.")
        return self._column(name, key.column)

    # Joining the tables that the query lacks

    def _name_of(self, table: str, fact: exp.Expr, aggregate: Aggregate) -> str:
        """What the query calls a table that a definition reads. It is joined, if the query has not joined it so."""
        name = source_name(fact)
        for join in self._tables.path(aggregate.fact, table, aggregate.via):
            self._joins.add(join)
            name = self._from.joined_as(name, join) or self._added_names.get((name, join)) or self._add_join(name, join)
        return name

    def _add_join(self, child: str, join: JoinKey) -> str:
        """Join a table with its columns under new names, so that no name in the query can come to mean one of them."""
        self._keep_to_own_sources()
        table = _table_node(join.one.table, self._tables)
        name = self._new_names.new("its", table.name)
        self._added_names[child, join] = name
        self._added[name] = exp.Select().from_(table, copy=False)
        source = exp.Subquery(this=self._added[name], alias=exp.TableAlias(this=self._tables.identifier(name)))
        on = exp.EQ(this=self._column(child, join.many.column), expression=self._column(name, join.one.column))
        self._select.append("joins", exp.Join(this=source, side="LEFT", on=on))
        if find_cte(table, self._tables.dialect):
            raise CannotCompile(f"A measure reads the table {table.name}. Give your WITH query another name.")
        return name

    def _column(self, source: str, name: str) -> exp.Column:
        """A column of a source. A table that was joined here is made to offer it."""
        identifier = self._tables.identifier
        if source not in self._added:
            return exp.Column(this=identifier(name), table=identifier(source))
        query = self._added[source]
        alias = next((each.alias for each in query.expressions if each.this.name == name), None)
        if alias is None:
            alias = self._new_names.new(source, name)
            query.append("expressions", exp.Alias(this=exp.Column(this=identifier(name)), alias=identifier(alias)))
        return exp.Column(this=identifier(alias), table=identifier(source))

    def _keep_to_own_sources(self) -> None:
        """Before a join is added, write `*` as `orders.*`, and a comma between tables as CROSS JOIN."""
        merges_columns = any(join.args.get("using") or join.args.get("method") for join in self._from.joins)
        names = [source_name(source) for source in self._from.sources]
        projections = []
        for projection in self._select.expressions:
            if isinstance(projection, exp.Star) and has_only(projection) and all(names) and not merges_columns:
                projections += [exp.Column(this=exp.Star(), table=self._tables.identifier(name)) for name in names]
            elif any(map(_is_of_every_source, own_nodes(projection))):
                raise CannotCompile("Beside this measure, name the columns that you want in place of `*`.")
            else:
                projections.append(projection)
        self._select.set("expressions", projections)
        for join in self._from.joins:
            if has_only(join, "this"):
                join.set("kind", "CROSS")  # After a comma, some engines let ON see only the last table.

    # What is refused

    def _require_no_repeats(self, fact: exp.Expr, measure: Measure) -> None:
        assumed_unique: set[ColumnRef] = set()
        if other := self._from.source_that_repeats(fact, assumed_unique):
            raise CannotCompile(
                f"The join with {other} may repeat rows of {source_name(fact)}, "
                f"which would inflate {measure.name}. Use EXISTS, or aggregate that table in a subquery first."
            )
        self._joins.update(JoinKey(key, key) for key in assumed_unique)

    def _require_one_date(self, time: ColumnRef, measure: Measure, call: exp.Expr) -> None:
        if self._from.has_one_value(time):
            return
        is_by_date = any(self._from.stands_for(key, time) for key in plain_group_keys(self._select))
        if not is_by_date or _is_summed_later(call, measure):
            raise CannotCompile(
                f"{measure.name} is a balance, so its dates must not be added up. "
                f"Keep one date, as in {time.column} = (SELECT max({time.column}) ...), or group by {time.column}."
            )


def _is_summed_later(call: exp.Expr, measure: Measure) -> bool:
    """Whether a window or an outer query adds up the column that a MEASURE(name) gives."""
    around = call.find_ancestor(exp.Sum, exp.Alias, exp.Select)
    if isinstance(around, exp.Sum):
        return True
    name = around.alias.lower() if isinstance(around, exp.Alias) else snake_case(measure.name)
    sums = [each for each in call.root().find_all(exp.Sum) if each.parent_select is not call.parent_select]
    summed = [column for each in sums for column in each.find_all(exp.Column) if not stored_column(column)]
    return any(column.name.lower() == name for column in summed)


def _is_of_every_source(node: exp.Expr) -> bool:
    """Whether a node is `*` or `COLUMNS(...)`, and not `orders.*`."""
    return is_several_columns(node) and not isinstance(node.parent, exp.Column)


def _table_node(key: str, tables: Tables) -> exp.Table:
    *schema, name = map(tables.identifier, tables.by_key[key].path)
    return exp.Table(this=name, db=next(iter(schema), None))


def _only_fact(facts: Collection[str]) -> str:
    if len(facts) > 1:
        raise CannotCompile(
            f"These measures take rows of {' and '.join(sorted(facts))}, which one SELECT cannot aggregate together. "
            "Ask for them in a request for measures, or give each table a subquery of its own."
        )
    return min(facts)
