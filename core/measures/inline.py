"""Writes out MEASURE(name) in free SQL, so that nobody has to paste a definition.

    SELECT o.channel, MEASURE(revenue) FROM orders o GROUP BY 1

becomes, with a join for each table that the definition needs and the query lacks,

    SELECT o.channel, sum(o.amount) FILTER (WHERE o.status = 'paid') AS revenue FROM orders o GROUP BY 1

A query that would count the measure's rows more than once, or add up a balance, is refused.
"""

import re
from collections.abc import Collection

from sqlglot import exp

from core.measures.arithmetic import formula_tree
from core.measures.definitions import Catalog
from core.measures.errors import CannotCompile
from core.measures.expressions import bracketed, measure_named, stored_column
from core.measures.formulas import Aggregate, Measure
from core.measures.parts import needs_own_median
from core.sql.guard import parse
from core.sql.nodes import (
    body_of,
    conjuncts,
    find_cte,
    group_keys,
    is_aggregate,
    list_arg,
    own_nodes,
    source_name,
    sources,
    unwrap,
)
from core.sql.schema import ColumnRef, JoinKey

_CALL = re.compile(r"\bmeasure\s*\(", re.IGNORECASE)
_BARE_NAME = re.compile(r"""'(?:[^']|'')*'|\b(?P<call>measure)\s*\(\s*(?P<name>\w[\w ]*\w)\s*\)""", re.IGNORECASE)


def may_use_measures(sql: str) -> bool:
    """A quick test, which is never wrongly false."""
    return _CALL.search(sql) is not None


def parse_with_measures(sql: str, dialect: str) -> exp.Expr:
    """Parse SQL in which a measure's name may be several words, or a keyword."""
    quoted = _BARE_NAME.sub(lambda match: f'MEASURE("{match["name"]}")' if match["call"] else match[0], sql)
    return parse(quoted, dialect)


def write_out_measures(sql: str, catalog: Catalog) -> tuple[str, frozenset[JoinKey]]:
    """The SQL with each MEASURE(name) written out, and the joins that count on their "one" side being unique."""
    tree = parse_with_measures(sql, catalog.dialect)
    joins: set[JoinKey] = set()
    for select in list(tree.find_all(exp.Select)):
        calls = [node for node in own_nodes(select) if measure_named(node)]
        if calls:
            _Scope(select, catalog, joins).write_out(calls)
    return tree.sql(catalog.dialect), frozenset(joins)


class _Scope:
    """One SELECT that uses measures."""

    def __init__(self, select: exp.Select, catalog: Catalog, joins: set[JoinKey]) -> None:
        self._select = select
        self._catalog = catalog
        self._tables = catalog.tables
        self._joins = joins
        self._sources = sources(select)
        self._added: dict[tuple[str, JoinKey], str] = {}  # The name of each table that was joined here.

    def write_out(self, calls: list[exp.Expr]) -> None:
        measures = [self._catalog.measure(measure_named(call) or "") for call in calls]
        if not self._sources:
            self._select.from_(self._table_node(self._only_fact(measures), None), copy=False)
            self._sources = sources(self._select)
        for call, measure in zip(calls, measures, strict=True):
            written = formula_tree(measure, lambda each, m=measure: self._aggregate(each, m), self._catalog.dialect)  # type: ignore[misc]
            if call.parent is self._select and call.arg_key == "expressions":
                name = "_".join(re.findall(r"\w+", measure.name.lower()))
                call.replace(exp.Alias(this=written, alias=self._tables.identifier(name)))
            elif isinstance(call.parent, exp.Filter | exp.Window) and call.arg_key == "this":
                raise CannotCompile("MEASURE(name) takes no FILTER or OVER. Put it in a subquery of its own.")
            else:
                call.replace(written if isinstance(call.parent, exp.Alias) else bracketed(written))

    def _only_fact(self, measures: list[Measure]) -> str:
        facts = {fact for measure in measures for fact in measure.facts}
        if len(facts) > 1:
            raise _several_facts(facts)
        return facts.pop()

    def _aggregate(self, aggregate: Aggregate, measure: Measure) -> exp.Expr:
        if len(measure.facts) > 1:
            raise _several_facts(measure.facts)
        if needs_own_median(aggregate, self._catalog.dialect):
            raise CannotCompile(f"This engine has no median, so {measure.name} works only in a request for measures.")
        if not all(self._tables.reaches(aggregate.fact, table) for table in aggregate.tables):
            raise CannotCompile(f"{measure.name} has a condition on the many side, so it works only in a request.")
        fact = self._fact_source(aggregate, measure)
        if not aggregate.ignores_repeats:
            self._require_no_repeats(fact, measure)
        if aggregate.over_time:
            self._require_one_date(aggregate, measure)

        names = {table: self._name_of(table, fact, aggregate) for table in aggregate.tables}
        conditions = [_renamed(test.tree, names, self._catalog) for test in aggregate.standing]
        if matched := self._match_of(fact):
            conditions.append(exp.Not(this=exp.Is(this=matched.copy(), expression=exp.null())))
        call = _renamed(aggregate.call.tree, names, self._catalog)
        if not conditions:
            return call
        return exp.Filter(this=call, expression=exp.Where(this=exp.and_(*conditions, copy=False)))

    # The tables of the FROM clause

    def _key_of(self, source: exp.Expr) -> str | None:
        """The space's table that a source reads, if it is one."""
        if not isinstance(source, exp.Table) or find_cte(source, self._catalog.dialect):
            return None
        named = [key for key, table in self._tables.by_key.items() if table.name.lower() == source.name.lower()]
        exact = [key for key in named if key.lower() == ".".join(filter(None, [source.db, source.name])).lower()]
        return next(iter(exact or named), None)

    def _fact_source(self, aggregate: Aggregate, measure: Measure) -> exp.Expr:
        found = [source for source in self._sources if self._key_of(source) == aggregate.fact]
        if len(found) != 1:
            raise CannotCompile(
                f"MEASURE({measure.name}) needs the table {aggregate.fact} itself, once, in the FROM of its own SELECT."
            )
        return found[0]

    def _name_of(self, table: str, fact: exp.Expr, aggregate: Aggregate) -> str:
        """What the query calls a table that a definition reads. It is joined, if the query has not joined it so."""
        name = source_name(fact)
        for join in self._tables.path(aggregate.fact, table, aggregate.via):
            self._joins.add(join)
            name = self._joined_as(name, join) or self._add_join(name, join)
        return name

    def _joined_as(self, child: str, join: JoinKey) -> str | None:
        if (child, join) in self._added:
            return self._added[child, join]
        for source in self._sources:
            name = source_name(source).lower()
            wanted = {(child.lower(), join.many.column.lower()), (name, join.one.column.lower())}
            if self._key_of(source) == join.one.table and wanted in self._plain_matches():
                return source_name(source)
        return None

    def _plain_matches(self) -> list[set[tuple[str, str]]]:
        """The pairs of columns that the query joins on, where it joins on nothing else."""
        matches = []
        for join in list_arg(self._select, "joins"):
            tests = conjuncts(join.args.get("on"))
            if len(tests) == 1 or not join.text("side"):  # An outer join's other conditions would blank the parent.
                sides = [(unwrap(test.left), unwrap(test.right)) for test in tests if isinstance(test, exp.EQ)]
                matches += [{(each.text("table").lower(), each.name.lower()) for each in pair} for pair in sides]
        return matches

    def _add_join(self, child: str, join: JoinKey) -> str:
        """Join a table under a name of its own."""
        tables = self._tables
        name = f"{tables.by_key[join.one.table].name}_of_{child}".lower()
        self._qualify_bare_columns()
        own_key = exp.Column(this=tables.identifier(join.one.column), table=tables.identifier(name))
        reference = exp.Column(this=tables.identifier(join.many.column), table=tables.identifier(child))
        on = exp.EQ(this=reference, expression=own_key)
        self._select.append("joins", exp.Join(this=self._table_node(join.one.table, name), side="LEFT", on=on))
        self._added[child, join] = name
        return name

    def _qualify_bare_columns(self) -> None:
        """Write `id` as `orders.id`, since a table that is joined next may have an `id` too."""
        aliases = {each.alias.lower() for each in self._select.expressions if isinstance(each, exp.Alias)}
        for node in list(own_nodes(self._select)):
            if not isinstance(node, exp.Column) or node.table or measure_named(node.parent or node):
                continue
            if node.name.lower() in aliases and node.find_ancestor(exp.Order, exp.Select) is not self._select:
                continue
            if owner := self._owner(node):
                node.set("table", self._tables.identifier(owner))

    def _table_node(self, key: str, alias: str | None) -> exp.Table:
        *schema, name = map(self._tables.identifier, self._tables.by_key[key].path)
        table = exp.Table(this=name, db=next(iter(schema), None))
        if alias:
            table.set("alias", exp.TableAlias(this=self._tables.identifier(alias)))
        return table

    def _owner(self, column: exp.Column) -> str | None:
        """The name of the source that a column belongs to, if that is sure."""
        if column.table:
            return column.table
        holders = [source for source in self._sources if column.name.lower() in self._columns_of(source)]
        return source_name(holders[0]) if len(holders) == 1 else None

    def _columns_of(self, source: exp.Expr) -> Collection[str]:
        if key := self._key_of(source):
            return [name.lower() for name in self._tables.by_key[key].columns]
        body = body_of(source, self._catalog.dialect)
        return [name.lower() for name in body.named_selects] if isinstance(body, exp.Query) else ()

    def _equalities(self) -> list[tuple[exp.Expr, exp.Expr]]:
        """Each `a = b` of the joins and of WHERE, both ways round."""
        where = self._select.args.get("where")
        tests = conjuncts(where.this if where else None)
        for position, join in enumerate(list_arg(self._select, "joins"), 1):
            tests += conjuncts(join.args.get("on"))
            for name in list_arg(join, "using"):
                holders = [
                    each for each in self._sources[: position + 1] if name.name.lower() in self._columns_of(each)
                ]
                columns = [exp.column(name.name, source_name(each)) for each in holders]
                tests += [exp.EQ(this=columns[-1].copy(), expression=other) for other in columns[:-1]]
        pairs = [(unwrap(test.left), unwrap(test.right)) for test in tests if isinstance(test, exp.EQ)]
        return pairs + [(right, left) for left, right in pairs]

    def _match_of(self, fact: exp.Expr) -> exp.Expr | None:
        """A column of the fact table that is NULL just where an outer join found no row of it."""
        joins = list_arg(self._select, "joins")
        is_optional = any(join.text("side").upper() in ("RIGHT", "FULL") for join in joins)
        is_optional |= any(join.text("side") and join.this is fact for join in joins)
        if not is_optional:
            return None
        name = source_name(fact)
        key = self._tables.key_column(self._key_of(fact) or "")
        if key:
            return exp.Column(this=self._tables.identifier(key.column), table=self._tables.identifier(name))
        for column, _ in self._equalities():
            if isinstance(column, exp.Column) and (self._owner(column) or "").lower() == name.lower():
                return exp.Column(this=column.this.copy(), table=self._tables.identifier(name))
        return None

    # What is refused

    def _require_no_repeats(self, fact: exp.Expr, measure: Measure) -> None:
        """Every other source must have at most one row for each row of the fact table, in each group."""
        fixed = {source_name(fact).lower()}
        waiting = [source for source in self._sources if source is not fact]
        while found := [source for source in waiting if self._has_one_row(source, fixed)]:
            fixed |= {source_name(source).lower() for source in found}
            waiting = [source for source in waiting if source_name(source).lower() not in fixed]
        if waiting:
            raise CannotCompile(
                f"The join with {source_name(waiting[0]) or 'a subquery'} may repeat rows of {source_name(fact)}, "
                f"which would inflate {measure.name}. Use EXISTS, or aggregate that table in a subquery first."
            )

    def _has_one_row(self, source: exp.Expr, fixed: set[str]) -> bool:
        name = source_name(source).lower()
        settled = set()
        for column, value in self._equalities():
            owners = {(self._owner(each) or "").lower() for each in value.find_all(exp.Column)}
            if isinstance(column, exp.Column) and (self._owner(column) or "").lower() == name and owners <= fixed:
                settled.add(column.name.lower())
        key = self._key_of(source)
        if key is None:
            # Such as a list of days, each of which takes a window of rows.
            grouped = [each for each in group_keys(self._select) if isinstance(each, exp.Column)]
            settled |= {each.name.lower() for each in grouped if (self._owner(each) or "").lower() == name}
            return _is_unique_on(body_of(source, self._catalog.dialect), settled)
        if any({column.lower() for column in unique} <= settled for unique in self._tables.by_key[key].unique):
            return True
        joined_on = self._tables.key_column(key)
        if joined_on is None or joined_on.column.lower() not in settled:
            return False
        self._joins.add(JoinKey(joined_on, joined_on))
        return True

    def _require_one_date(self, aggregate: Aggregate, measure: Measure) -> None:
        time = aggregate.time
        assert time
        pinned = [left for left, right in self._equalities() if not _has_own_column(right)]
        for column in (*pinned, *group_keys(self._select)):
            if isinstance(column, exp.Column) and self._stands_for(column, time):
                return
        raise CannotCompile(
            f"{measure.name} is a balance, so its dates must not be added up. "
            f"Keep one date, as in {time.column} = (SELECT max({time.column}) ...), or group by {time.column}."
        )

    def _stands_for(self, column: exp.Column, ref: ColumnRef) -> bool:
        owner = (self._owner(column) or "").lower()
        holders = [source for source in self._sources if source_name(source).lower() == owner]
        return column.name.lower() == ref.column.lower() and any(self._key_of(each) == ref.table for each in holders)


def _has_own_column(node: exp.Expr) -> bool:
    return not isinstance(node, exp.Subquery) and any(isinstance(each, exp.Column) for each in own_nodes(node))


def _is_unique_on(query: exp.Expr | None, columns: set[str]) -> bool:
    """Whether a subquery has at most one row for any values of these columns of its result."""
    select = query.unnest() if isinstance(query, exp.Subquery) else query
    if not isinstance(select, exp.Select):
        return False
    keys = group_keys(select)
    if not keys:
        return any(is_aggregate(node) for each in select.expressions for node in own_nodes(each))
    named = [unwrap(each) for each in select.expressions if each.alias_or_name.lower() in columns]
    return all(key in named for key in keys)


def _renamed(tree: exp.Expr, names: dict[str, str], catalog: Catalog) -> exp.Expr:
    """A copy of a definition's SQL, with each table under the name that the query gives it."""
    copy = tree.copy()
    for column in copy.find_all(exp.Column):
        if ref := stored_column(column):
            column.set("table", catalog.tables.identifier(names[ref.table]))
    return copy


def _several_facts(facts: Collection[str]) -> CannotCompile:
    return CannotCompile(
        f"These measures take rows of {' and '.join(sorted(facts))}, which one SELECT cannot aggregate together. "
        "Ask for them in a request for measures, or give each table a subquery of its own."
    )
