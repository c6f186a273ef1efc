"""Conditions on a fact table's "many" side, such as orders with any item of tea. Each becomes an EXISTS."""

from collections import defaultdict
from collections.abc import Collection, Iterable
from dataclasses import dataclass

from sqlglot import exp

from core.measures.conditions import Condition, are_exclusive
from core.measures.errors import CannotCompile
from core.measures.expressions import Expression, stored_column
from core.measures.tables import Path, Tables
from core.sql.nodes import call_name, own_nodes
from core.sql.schema import ColumnRef


@dataclass(frozen=True)
class ChildTest:
    """Asks whether a row has any child row that meets all the conditions, or with `excludes` none."""

    way_back: Path  # From the child's table to the fact table.
    conditions: tuple[Condition, ...]
    excludes: bool = False

    @property
    def child(self) -> str:
        return self.way_back[0].many.table


def child_tests(
    tables: Tables, fact: str, via: Collection[ColumnRef], conditions: Iterable[Condition]
) -> list[ChildTest]:
    """The tests for those of the conditions that a row of `fact` cannot answer through its parents."""
    tests = []
    by_way_back: defaultdict[Path, list[Condition]] = defaultdict(list)
    for condition in conditions:
        beyond = sorted(table for table in condition.test.tables if not tables.reaches(fact, table))
        if not beyond:
            continue
        way_back = _way_back(tables, fact, via, beyond, condition.test)
        _require_one_meaning(condition, fact, beyond)
        if _asks_for_missing_key(condition.test, way_back, tables):
            tests.append(ChildTest(way_back, (), excludes=True))
        elif condition.excludes:
            tests.append(ChildTest(way_back, (condition,), excludes=True))
        else:
            by_way_back[way_back].append(condition)
    for way_back, together in by_way_back.items():
        tests += [ChildTest(way_back, group) for group in _about_one_row_each(together)]
    return tests


def _way_back(tables: Tables, fact: str, via: Collection[ColumnRef], beyond: list[str], test: Expression) -> Path:
    """The joins to the fact table from the table whose rows a condition is about."""
    children = [child for child in tables.children(fact) if all(tables.reaches(child, table) for table in beyond)]
    if not children:
        raise CannotCompile(f"The rows of {fact} cannot be filtered by {test.sql}: no join leads there.")
    # Of items and item_notes, which both lead to products, it is the items that have a product.
    nearest = [each for each in children if not any(tables.reaches(each, other) for other in set(children) - {each})]
    paths = [tables.path(child, fact, via) for child in nearest or children]
    return tables.choose(paths, via, f"from {fact} to {beyond[0]}")


def _require_one_meaning(condition: Condition, fact: str, beyond: list[str]) -> None:
    """Refuse `channel = 'web' OR category = 'Tea'`. As an EXISTS, it would lose a web order that has no items."""
    reads_both_sides = not condition.test.tables <= set(beyond)
    has_alternatives = any(map(_offers_alternatives, own_nodes(condition.test.tree)))
    if reads_both_sides and has_alternatives:
        raise CannotCompile(
            f"A condition cannot choose between a column of {fact} and one of {beyond[0]}, which has several rows "
            "for each. Write SQL with EXISTS."
        )


def _offers_alternatives(node: exp.Expr) -> bool:
    return isinstance(node, exp.Or | exp.Case) or call_name(node) in ("coalesce", "ifnull", "if", "iif")


def _asks_for_missing_key(test: Expression, way_back: Path, tables: Tables) -> bool:
    """Whether a test is `refunds.id IS NULL`, which is how SQL asks for the orders that have no refund."""
    tree = test.tree
    if not isinstance(tree, exp.Is) or not isinstance(tree.right, exp.Null) or tree.args.get("negate"):
        return False
    link = way_back[0].many
    column = stored_column(tree.left)
    return column is not None and column in (link, ColumnRef(link.table, "id"), tables.key_column(link.table))


def _about_one_row_each(conditions: list[Condition]) -> list[tuple[Condition, ...]]:
    """Conditions are about the same row, unless no row could meet both: an order with tea, and with coffee."""
    apart = [each for each in conditions if any(are_exclusive(each.test, other.test) for other in conditions)]
    shared = [each for each in conditions if each not in apart]
    return [(each, *shared) for each in apart] or [tuple(shared)]
