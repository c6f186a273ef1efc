import pytest

from core.sql.clauses import filters, row_limit, without_limit
from core.sql.comparisons import compared_texts, parameter_columns
from core.sql.grant import Grant
from core.sql.results import Kind
from core.sql.scopes import Scopes
from tests.support.guard import TABLES, check, connect, run

GRANT = Grant("duckdb", "UTC", TABLES)


@pytest.mark.parametrize(
    ("sql", "expected"),
    [
        ("SELECT count(*) FILTER (WHERE id > 1) FROM orders", ()),
        (
            "FROM orders WHERE status = :s AND (id < 3 AND (id = 1 OR id = 2))",
            ("status = 'x'", "id < 3", "id = 1 OR id = 2"),
        ),
        ("FROM orders o, customers c WHERE c.id = o.customer_id AND o.id = o.amount", ("o.id = o.amount",)),
        ("SELECT status FROM orders GROUP BY 1 HAVING sum(amount) > 9", ("sum(amount) > 9",)),
        ("FROM orders QUALIFY rank() OVER (ORDER BY id) = 9", ("rank() OVER (ORDER BY id) = 9",)),
        ("WITH t AS (FROM orders WHERE id > 9) FROM t UNION FROM orders WHERE id > 9", ("id > 9",)),
        (
            "FROM orders WHERE id IN (SELECT id FROM customers WHERE id > 9)",
            ("id IN (SELECT id FROM customers WHERE id > 9)",),
        ),
        (f"FROM orders WHERE note = '{'a' * 200}'", (f"note = '{'a' * 111}…",)),
    ],
)
def test_filters(sql, expected):
    assert filters(check(sql, parameters={"s": "x"})) == expected


@pytest.mark.parametrize(
    ("sql", "limit", "rows_without"),
    [
        ("FROM orders", None, 3),
        ("FROM orders LIMIT :n", 2, 3),
        ("FROM orders LIMIT 1 OFFSET 1", 1, 2),
        ("FROM orders FETCH FIRST 2 ROWS ONLY", 2, 3),
        ("FROM orders FETCH FIRST ROW ONLY", 1, 3),
        ("FROM orders LIMIT 70%", None, 2),
        ("(FROM orders LIMIT 2)", 2, 3),
        ("SELECT id FROM orders UNION ALL SELECT id FROM customers LIMIT 4", 4, 6),
        ("WITH t AS (FROM orders LIMIT 2) SELECT id, round(amount) FROM t ORDER BY id", 2, 3),
        ("FROM (FROM (FROM orders LIMIT 1))", 1, 3),
        ("SELECT median(amount) FROM (FROM orders LIMIT 2)", None, 1),
        ("WITH t AS (FROM customers LIMIT 1) FROM orders, t", None, 3),
        ("FROM orders WHERE id = (SELECT id FROM orders LIMIT 1)", None, 1),
    ],
)
def test_row_limit_and_the_query_without_it(sql, limit, rows_without):
    query = check(sql, parameters={"n": 2})
    assert len(run(connect("duckdb"), check(without_limit(query)))) == rows_without
    assert row_limit(query) == limit


@pytest.mark.parametrize(
    ("sql", "expected"),
    [
        ("FROM ORDERS WHERE 'Paid' = STATUS", [("orders", "status", "Paid")]),
        (
            "FROM orders o, customers c WHERE region NOT IN ('a', 'b') AND o.note <> 'c'",
            [("customers", "region", "a"), ("customers", "region", "b"), ("orders", "note", "c")],
        ),
        (
            "WITH t(area) AS (SELECT region FROM customers) FROM (FROM t) WHERE area = 'a'",
            [("customers", "region", "a")],
        ),
        ("FROM customers WHERE EXISTS (FROM orders WHERE name = 'a')", [("customers", "name", "a")]),
        ("WITH orders AS (SELECT 'x' AS status) FROM orders WHERE status = 'a'", []),
        ("FROM (SELECT * REPLACE (upper(status) AS status) FROM orders) WHERE status = 'A'", []),
        ("FROM (SELECT status FROM orders UNION SELECT name FROM customers) WHERE status = 'a'", []),
        ("FROM orders WHERE lower(status) = 'a' OR note LIKE 'b' OR id = 1 OR status > 'c'", []),
    ],
)
def test_compared_text(sql, expected):
    scopes = Scopes(GRANT)
    compared = [(scopes.stored(subject), text.name) for subject, text in compared_texts(check(sql).tree)]
    assert [(*column, text) for column, text in compared if column] == expected


@pytest.mark.parametrize(
    ("ending", "expected"),
    [
        ("WHERE c.region = :x", ("customers", "region")),
        ("WHERE lower(:x) = lower(region)", ("customers", "region")),
        ("WHERE :x IS NULL OR status IN ('a', :x)", ("orders", "status")),
        ("WHERE ordered_at BETWEEN :x AND now()", ("orders", "ordered_at")),
        ("WHERE amount * 2 > :x AND amount > :x", ("orders", "amount")),
        ("LIMIT :x", Kind.INTEGER),
        ("WHERE year(ordered_at) = :x", Kind.INTEGER),
        ("WHERE extract(month FROM ordered_at) IN (:x)", Kind.INTEGER),
        ("WHERE ordered_at > now() - INTERVAL (:x) DAY", Kind.INTEGER),
        ("WHERE ordered_at > current_date - :x", Kind.INTEGER),
        ("WHERE ordered_at > now() - :x * INTERVAL 1 DAY", Kind.INTEGER),
        ("HAVING count(*) >= :x", Kind.INTEGER),
        ("HAVING n >= :x", Kind.INTEGER),
        ("HAVING sum(amount) FILTER (status = 'paid') > :x", Kind.DECIMAL),
        ("WHERE amount / 2 > :x", Kind.DECIMAL),
        ("WHERE ordered_at::DATE = :x", Kind.DATE),
        ("WHERE ordered_at >= CAST(:x AS DATE)", Kind.DATE),
        ("WHERE ordered_at < :x + INTERVAL 1 DAY", Kind.DATE),
        ("WHERE note LIKE '%' || :x || '%'", None),
    ],
)
def test_parameter_columns(ending, expected):
    sql = f"SELECT count(*) AS n FROM orders o JOIN customers c ON c.id = o.customer_id {ending}"
    assert parameter_columns(sql, GRANT) == {"x": expected}
