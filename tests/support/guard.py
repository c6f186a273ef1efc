"""A grant, databases that go with it, and queries for the guard's tests."""

import json
import re
import sqlite3

import duckdb

from core.sql.clock import CONVERT_ZONE, convert_zone
from core.sql.grant import Grant, GrantedTable
from core.sql.guard import guard
from tests.support import paths

BOTH = ("duckdb", "sqlite")
CASES = [json.loads(line) for line in (paths.CASES / "guard.jsonl").read_text().splitlines()]
TABLES = {
    "orders": GrantedTable(
        "main", "orders", ("id", "customer_id", "amount", "status", "ordered_at", "note"), ("card_number",)
    ),
    "customers": GrantedTable("main", "customers", ("id", "name", "region")),
    "Odd Names": GrantedTable("main", "Odd Names", ("order", "Net Sales", "売上", "it's \"`", "card_number", "user")),
}
VISIBLE = """
CREATE TABLE orders (id INT, customer_id INT, amount INT, status TEXT, ordered_at TIMESTAMP, note TEXT);
INSERT INTO orders VALUES (1, 1, 7, 'paid', '2024-01-31 10:00:00', 'a gift'),
    (2, 1, 20, 'open', '2024-03-01 00:00:00', NULL), (3, 2, 5, 'paid', '2025-03-02 00:00:00', '{"a": 1}');
CREATE TABLE customers (id INT, name TEXT, region TEXT);
INSERT INTO customers VALUES (1, 'Ann', 'north'), (2, 'Bo', 'south'), (3, 'Cy', NULL);
CREATE TABLE "Odd Names" ("order" INT, "Net Sales" INT, 売上 INT, "it's ""`" INT, card_number INT, "user" INT);
INSERT INTO "Odd Names" VALUES (1, 2, 3, 4, 5, 6);
"""
WITHHELD = """
ALTER TABLE orders ADD COLUMN card_number TEXT;
UPDATE orders SET card_number = '{secret}' || id;
CREATE TABLE salaries (employee TEXT, amount INT);
INSERT INTO salaries VALUES ('{secret}', length('{secret}'));
"""


def connect(dialect, secret=None):
    """With no secret, the database holds just what the grant shows."""
    script = VISIBLE + (WITHHELD.format(secret=secret) if secret else "")
    if dialect == "sqlite":
        connection = sqlite3.connect(":memory:")
        connection.create_function(CONVERT_ZONE, 3, convert_zone)
        connection.executescript(script)
        return connection
    return duckdb.connect(config={"threads": 1, "enable_external_access": False}).execute(script)


def check(sql, dialect="duckdb", parameters=None, now=None, timezone="UTC"):
    return guard(sql, Grant(dialect, timezone, TABLES), parameters, now)


def run(connection, query):
    return connection.execute(query.sql, dict(query.parameters)).fetchall()


def cases(**texts):
    """One case a line, under the name of its dialect or `both`."""
    return [
        (dialect, line.strip())
        for key, text in texts.items()
        for dialect in (BOTH if key == "both" else [key])
        for line in re.split(r"\n(?=    \S)", text.strip())
    ]


ORDINARY = cases(
    both="""
    SELECT * FROM orders
    SELECT o.*, c.name FROM ORDERS o JOIN Main.Customers c ON c.id = o.customer_id ORDER BY 1
    SELECT main.orders.id FROM main.orders
    SELECT * FROM orders NATURAL JOIN (SELECT 1 AS id, 'x' AS card_number) AS guess
    SELECT * FROM (orders o JOIN customers c ON c.id = o.customer_id) ORDER BY 1
    SELECT "order", "Net Sales", 売上, "it's ""`", user FROM "odd names"
    SELECT amount / 2, amount * 1.0 / 3, CAST(amount AS NUMERIC) / 2, amount % 2, - -id, log(100) FROM orders
    SELECT note ->> 'a', coalesce(note -> 'a', '2'), note ->> 'it''s', json_object('a', 1) FROM orders WHERE id = 3
    SELECT status NOT LIKE 'p%', note NOTNULL, id NOT BETWEEN 1 AND 2, NOT id IN (1), 'a\\' FROM orders
    SELECT note FROM orders ORDER BY note DESC NULLS FIRST LIMIT 2 OFFSET 1
    SELECT status AS card_number FROM orders GROUP BY card_number ORDER BY card_number
    SELECT card_number FROM orders, "Odd Names"
    SELECT card_number FROM (SELECT id AS card_number FROM orders) t, orders WHERE orders.id = 1
    WITH t(card_number) AS (SELECT id FROM orders) SELECT card_number FROM t, orders WHERE id = 1
    SELECT (SELECT max(id) FROM orders WHERE id < card_number) FROM "Odd Names"
    WITH salaries AS (SELECT 1 AS amount) SELECT salaries.amount FROM salaries
    WITH a AS (SELECT 1 AS n) SELECT * FROM a, (WITH a AS (SELECT 2 AS m) SELECT * FROM a) b
    SELECT name AS user FROM customers ORDER BY user
    VALUES (1, 'a'), (2, 'b')
    """,
    duckdb="""
    SELECT o, to_json(o), o::TEXT FROM orders o
    SELECT max(COLUMNS(*)), min(COLUMNS('.*n.*')) FROM orders
    SELECT COLUMNS(lambda c: c LIKE 'c%'), * LIKE 'c%', #6 FROM orders
    SELECT * FROM orders AS o(a, b) ORDER BY a FETCH FIRST 2 ROWS ONLY
    SELECT * FROM orders PIVOT (sum(amount) FOR status IN ('paid', 'open')) p ORDER BY 1
    PIVOT orders ON status USING sum(amount) ORDER BY 1 LIMIT 2
    WITH o AS (FROM orders) PIVOT o ON status IN ('paid') USING sum(amount) GROUP BY customer_id ORDER BY 1
    SELECT * FROM orders UNPIVOT (v FOR k IN (id, amount))
    SELECT * FROM orders TABLESAMPLE reservoir(10 ROWS) ORDER BY id
    SELECT string_agg(DISTINCT status, '+' ORDER BY status DESC), count(DISTINCT (id, status)) FROM orders
    SELECT percentile_cont(0.2) WITHIN GROUP (ORDER BY amount DESC), mode(status), median(amount), max(id, 2)
        FROM orders
    SELECT extract(dow FROM ordered_at), date_diff('week', ordered_at, DATE '2025-01-01'), date(ordered_at),
        strftime(ordered_at, '%-d %b'), ordered_at - INTERVAL '1 month 2 days', date_trunc('month', ordered_at)
        FROM orders
    SELECT amount // 2, 2 ^ 3, if(amount > 5, 1, 0), concat(note, 'x'), greatest(1, NULL), trim(status, 'p') FROM orders
    SELECT status.upper(), o.status.upper().lower(), [1, -2].list_transform(lambda x: x.abs()) FROM orders o
    SELECT [1, 2, 3][2], [1, 2, 3][1:id], {'a':id}, struct_pack(card_number := 1), MAP {'a': 1}['a'] FROM orders
    SELECT lag(note IGNORE NULLS) OVER w, lead(id, 1, 0) OVER w, nth_value(id, 2) OVER w, any_value(id) OVER w,
        sum(id) OVER (w ROWS 1 PRECEDING EXCLUDE CURRENT ROW) FROM orders WINDOW w AS (ORDER BY id) ORDER BY id
    SELECT status, grouping(status), sum(amount) FILTER (id > 1) FROM orders GROUP BY ROLLUP (status) ORDER BY ALL
    SELECT DISTINCT ON (status) * FROM orders ORDER BY status, id DESC
    SELECT * FROM orders o ASOF JOIN customers c ON o.id >= c.id SEMI JOIN customers d ON d.id = o.id ORDER BY 1
    SELECT * FROM customers c, LATERAL (SELECT sum(amount) FROM orders WHERE customer_id = c.id) ORDER BY 1
    SELECT * FROM generate_series(1, 2) g(n), unnest(['a']) WITH ORDINALITY u(x, i)
    SELECT 1::HUGEINT, 1::INT64, 1.5::NUMERIC, '[1]'::INT[], 'a'::ENUM('a'), e'a\\n\\'', $$a'b$$
    """,
    sqlite="""
    SELECT strftime('%Y-%m', ordered_at), date(ordered_at, 'start of month', '-1 day'), julianday(ordered_at)
        FROM orders
    SELECT group_concat(DISTINCT status), group_concat(status, '+'), total(amount), max(1, 2), min(4, 2, 3) FROM orders
    SELECT iif(id > 1, 1, 0), instr(status, 'a'), substr(status, -2), like('p%', status), 1 || 2 * 3 FROM orders
    SELECT [id], `status`, "note" IS NOT 'a gift' FROM orders LIMIT 1, 2
    WITH a AS (SELECT * FROM b), b(n) AS (SELECT 1 UNION ALL SELECT n + 1 FROM b WHERE n < 3) SELECT * FROM a
    SELECT value FROM json_each('[1, 2]')
    SELECT "count(*)" FROM (SELECT count(*) FROM orders)
    SELECT 'now', upper('now'), date(CASE WHEN status = 'now' THEN NULL ELSE ordered_at END) FROM orders
    """,
)
