import pytest
from sqlglot import exp

from core.sql.fanout import fanouts
from core.sql.grant import Grant, GrantedTable
from core.sql.guard import guard
from core.sql.join_graph import JoinGraph
from core.sql.schema import ColumnRef, JoinKey
from core.sql.scopes import Scopes

COLUMNS = {
    "customers": ("id", "region"),
    "orders": ("id", "customer_id", "amount", "status"),
    "items": ("id", "order_id", "product_id", "line", "quantity"),
    "payments": ("id", "order_id", "paid"),
    "products": ("id", "price", "category"),
    "invoices": ("order_id", "tax"),
}
GRANT = Grant("duckdb", "UTC", {name: GrantedTable("main", name, columns) for name, columns in COLUMNS.items()})
UNIQUE = {name: [columns[:1]] for name, columns in COLUMNS.items()} | {"items": [("id",), ("order_id", "line")]}
JOINS = [
    JoinKey(ColumnRef("orders", "customer_id"), ColumnRef("customers", "id")),
    JoinKey(ColumnRef("items", "order_id"), ColumnRef("orders", "id")),
    JoinKey(ColumnRef("items", "product_id"), ColumnRef("products", "id")),
    JoinKey(ColumnRef("payments", "order_id"), ColumnRef("orders", "id")),
    JoinKey(ColumnRef("invoices", "order_id"), ColumnRef("orders", "id")),
]
ITEMS = "orders o JOIN items i ON i.order_id = o.id"
PAYMENTS = "JOIN payments p ON p.order_id = o.id"
CUSTOMERS = "JOIN customers c ON c.id = o.customer_id"
PRODUCTS = "JOIN products r ON r.id = i.product_id"


def verdict(sql, unique=UNIQUE, joins=JOINS):
    scopes = Scopes(GRANT)
    for select in guard(sql, GRANT).tree.find_all(exp.Select):
        for fanout in fanouts(select, JoinGraph(select, scopes, unique, joins), scopes):
            return fanout.sentence
    return None


@pytest.mark.parametrize(
    ("sql", "total", "counted", "repeater"),
    [
        (f"SELECT sum(o.amount) FROM {ITEMS}", "sum(orders.amount)", "orders", "items"),
        (f"SELECT sum(amount) FROM {ITEMS} {PAYMENTS}", "sum(orders.amount)", "orders", "items"),
        (f"SELECT sum(quantity) FROM {ITEMS} {PAYMENTS}", "sum(items.quantity)", "items", "payments"),
        (f"SELECT category, avg(amount) FROM {ITEMS} {PRODUCTS} GROUP BY 1", "avg(orders.amount)", "orders", "items"),
        (f"SELECT o.id, sum(amount) FROM {ITEMS} GROUP BY o.id", "sum(orders.amount)", "orders", "items"),
        (f"SELECT region, count(o.id) FROM {ITEMS} {CUSTOMERS} GROUP BY 1", "count(orders.id)", "orders", "items"),
        (
            f"SELECT sum(price * quantity) FROM {ITEMS} {PRODUCTS} {PAYMENTS}",
            "sum(products.price * items.quantity)",
            "items",
            "payments",
        ),
        ("SELECT sum(paid) FROM payments JOIN items USING (order_id)", "sum(payments.paid)", "payments", "items"),
        ("SELECT sum(amount) FROM orders o, items i WHERE o.id = i.order_id", "sum(orders.amount)", "orders", "items"),
        (f"WITH t AS (SELECT o.* FROM {ITEMS}) SELECT sum(amount) FROM t", "sum(orders.amount)", "orders", "items"),
        (f"SELECT sum(net) FROM (SELECT amount * 0.8 AS net FROM {ITEMS})", "sum(net)", "orders", "items"),
        (
            f"WITH o AS (FROM orders WHERE status = 'paid') SELECT sum(amount) FROM o LEFT {PAYMENTS}",
            "sum(orders.amount)",
            "orders",
            "payments",
        ),
        (
            f"WITH o AS (SELECT order_id id, count(*) n FROM items GROUP BY 1) SELECT sum(n) FROM o {PAYMENTS}",
            "sum(n)",
            "o",
            "payments",
        ),
    ],
)
def test_repeated_rows_are_named(sql, total, counted, repeater):
    assert verdict(sql) == f"{total} counts each row of {counted} once for every matching row of {repeater}."


@pytest.mark.parametrize(
    "sql",
    [
        f"SELECT region, sum(amount) FROM orders o {CUSTOMERS} GROUP BY 1",
        f"SELECT sum(quantity * price), avg(quantity) FROM {ITEMS} {PRODUCTS} {CUSTOMERS}",
        f"SELECT count(*), sum(1), min(amount), max(amount), count(DISTINCT o.id) FROM {ITEMS} {PAYMENTS}",
        f"SELECT region, count(c.id) FROM orders o {CUSTOMERS} GROUP BY 1",
        f"SELECT sum(CASE WHEN region = 'north' THEN 1 ELSE 0 END) FROM orders o {CUSTOMERS}",
        f"SELECT i.id, sum(amount) FROM {ITEMS} GROUP BY 1",
        f"SELECT line AS n, sum(amount) FROM {ITEMS} GROUP BY n",
        f"SELECT o.id, avg(amount) FROM {ITEMS} GROUP BY ALL",
        f"SELECT sum(amount) FROM {ITEMS} AND i.line = 1",
        f"SELECT sum(amount) FROM {ITEMS} WHERE i.id IN (SELECT min(id) FROM items GROUP BY order_id)",
        f"SELECT sum(amount) FROM (SELECT DISTINCT o.id, amount FROM {ITEMS})",
        f"SELECT sum(amount) FROM orders o SEMI {PAYMENTS}",
        "SELECT sum(amount) FROM orders WHERE id IN (SELECT order_id FROM items)",
        "SELECT sum(amount), sum(tax) FROM orders o JOIN invoices v ON v.order_id = o.id",
        "SELECT sum(amount) FROM orders JOIN (SELECT order_id, count(*) n FROM items GROUP BY 1) ON order_id = id",
        "SELECT sum(amount) FROM orders JOIN (SELECT order_id id, rank() OVER () n FROM items) USING (id) WHERE n = 1",
        "WITH RECURSIVE t(n) AS (SELECT 1 UNION ALL SELECT n + 1 FROM t WHERE n < 3) SELECT sum(n) FROM t",
    ],
)
def test_sound_totals_raise_no_alarm(sql):
    assert verdict(sql) is None


def test_either_keys_or_joins_are_enough_and_without_them_nothing_is_claimed():
    sql = f"SELECT sum(amount) FROM {ITEMS}"
    assert verdict(sql, joins=[])
    assert verdict(sql, unique={})
    assert verdict(sql, unique={"orders": [("id",)]}, joins=[]) is None
    assert verdict(sql, unique={}, joins=[]) is None
