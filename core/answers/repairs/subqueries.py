"""Mends `key IN (SELECT ...)` and EXISTS, which run happily on the wrong column."""

from collections.abc import Iterator

from sqlglot import exp

from core.answers.repairs.names import mend_column
from core.answers.repairs.nodes import column_of, identifier, spell
from core.answers.wording import Wording
from core.sql.nodes import conjuncts, source_name, sources, unwrap
from core.sql.schema import ColumnRef, Schema
from core.sql.scopes import Scopes


def memberships(tree: exp.Expr) -> Iterator[tuple[exp.In, exp.Select, exp.Column]]:
    """Each test against a subquery of one column, with that subquery and column."""
    for test in list(tree.find_all(exp.In)):
        inner = query.unnest() if (query := test.args.get("query")) else None
        if isinstance(inner, exp.Select) and isinstance(column := unwrap(inner.expressions[0]), exp.Column):
            yield test, inner, column


def mend_memberships(tree: exp.Expr, wording: Wording) -> Iterator[str]:
    schema = wording.schema
    for test, inner, column in memberships(tree):
        scopes = Scopes(schema.grant)
        outer, origin = scopes.stored(test.this), scopes.origin(column)
        if not outer or not origin or not origin.stored:
            continue
        source = origin.path[0].source
        if not any(source is own for own in sources(inner)):
            # The name fell through to the outer query, which makes the test true of every row.
            yield from mend_column(column, inner, scopes, wording) if origin.stored == outer else ()
        elif schema.cannot_match(outer, origin.stored) and scopes.table_key(source):
            yield from _rekey(column, origin.stored, outer, schema) or _rekey(test.this, outer, origin.stored, schema)


def mend_correlation(tree: exp.Expr, wording: Wording) -> Iterator[str]:
    """An EXISTS whose names both fell to its own table says the same of every row."""
    schema, scopes = wording.schema, Scopes(wording.schema.grant)
    for exists in list(tree.find_all(exp.Exists)):
        inner, outer = exists.this.unnest(), exists.parent_select
        where, own = inner.args.get("where"), sources(inner)
        if not where or not outer or len(own) != 1 or scopes.reaches_out(exists):
            continue
        stuck = [test for test in conjuncts(where.this) if isinstance(test, exp.EQ) and _is_stuck(test, scopes, schema)]
        read = {scopes.table_key(source): source for source in sources(outer)}
        steps = schema.steps_from.get(scopes.table_key(own[0]) or "", ())
        links = [step for step in steps if step.far.table in read]
        if len(stuck) == len(links) == 1:
            (_, near), (table, far) = links[0]
            stuck[0].replace(column_of(source_name(own[0]), near).eq(column_of(source_name(read[table]), far)))
            yield f"A subquery compared its table with itself, so I matched {spell(links)}."
            return


def _is_stuck(test: exp.EQ, scopes: Scopes, schema: Schema) -> bool:
    """`paid = amount` is a condition of its own."""
    left, right = scopes.stored(test.left), scopes.stored(test.right)
    return bool(left and right and (left == right or (schema.identifies(left) and schema.identifies(right))))


def _rekey(column: exp.Expr, place: ColumnRef, other: ColumnRef, schema: Schema) -> list[str]:
    """Use the one column of the same table that holds the other side's key."""
    table, key = place.table, schema.identifies(other)
    columns = schema.grant.tables[table].columns
    fitting = [name for name in columns if key and schema.identifies(ColumnRef(table, name)) == key]
    if len(fitting) != 1:
        return []
    unwrap(column).set("this", identifier(fitting[0]))
    return [f"I matched {'.'.join(other)} with {table}.{fitting[0]} rather than {place.column}, to follow their key."]
