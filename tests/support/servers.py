"""The same small shop on each database server that the environment names."""

import os
import secrets
from contextlib import contextmanager

import pytest
from sqlalchemy import NullPool, create_engine, make_url

VARIABLES = {"postgres": "ASKWELL_TEST_POSTGRES", "mariadb": "ASKWELL_TEST_MARIADB", "trino": "ASKWELL_TEST_TRINO"}

SHOP = """
CREATE TABLE customers (id INTEGER {key}, name VARCHAR(40) {unique}, region VARCHAR(40), card_number VARCHAR(20));
CREATE TABLE orders (
    id INTEGER {key}, customer_id INTEGER, amount DECIMAL(10, 2), status VARCHAR(10), ordered_at DATE {reference}
);
CREATE TABLE salaries (employee VARCHAR(20), amount INTEGER);
CREATE TABLE "Ledger" ("Net Sales" INTEGER, "order" INTEGER, "100%" INTEGER, "CamelCase" VARCHAR(10), "売上" INTEGER);
CREATE TABLE numbers (n INTEGER);
CREATE VIEW paid AS SELECT id, amount FROM orders WHERE status = 'paid';
INSERT INTO customers VALUES
    (1, 'Alpha Mills', 'North', '4111-0001'), (2, 'O''Beta & Sons', 'South', '4111-0002'),
    (3, 'Gamma 100%', 'São Paulo', '4111-0003');
INSERT INTO orders VALUES
    (1, 1, 100.50, 'paid', DATE '2025-01-15'), (2, 1, 200.00, 'paid', DATE '2025-02-15'),
    (3, 2, 50.25, 'open', DATE '2026-03-01'), (4, 3, 1200.00, 'paid', DATE '2026-03-02'),
    (5, 1, 10.00, 'open', DATE '2026-04-01');
INSERT INTO salaries VALUES ('clerk', 98765);
INSERT INTO "Ledger" VALUES (7, 1, 2, 'x', 3);
INSERT INTO numbers VALUES {numbers}
"""
KEYS = {"key": "PRIMARY KEY", "unique": "UNIQUE", "reference": ", FOREIGN KEY (customer_id) REFERENCES customers (id)"}
EXTRAS = {
    "postgres": """
        COMMENT ON TABLE orders IS 'One row per order.';
        CREATE SCHEMA finance;
        CREATE FUNCTION finance.revenue(area text) RETURNS numeric LANGUAGE sql AS $$
            SELECT sum(amount) FROM orders o JOIN customers c ON c.id = customer_id WHERE region = area $$;
        CREATE FUNCTION finance.largest(most int) RETURNS TABLE (id int, amount numeric) LANGUAGE sql AS $$
            SELECT id, amount FROM orders ORDER BY amount DESC LIMIT most $$;
        CREATE FUNCTION payroll(anyelement) RETURNS bigint LANGUAGE sql AS $$ SELECT sum(amount) FROM salaries $$
    """,
    "mariadb": """
        ALTER TABLE orders COMMENT 'One row per order.';
        CREATE FUNCTION revenue(area TEXT) RETURNS DECIMAL(10, 2)
            RETURN (SELECT sum(amount) FROM orders o JOIN customers c ON c.id = customer_id WHERE region = area);
        CREATE FUNCTION payroll(n INTEGER) RETURNS INTEGER RETURN (SELECT sum(amount) FROM salaries)
    """,
    "trino": "COMMENT ON TABLE orders IS 'One row per order.'",
}
RUNNING = {
    "postgres": "SELECT query FROM pg_stat_activity WHERE state = 'active'",
    "mariadb": "SELECT info FROM information_schema.processlist WHERE info IS NOT NULL",
    "trino": "SELECT query FROM system.runtime.queries WHERE state NOT IN ('FINISHED', 'FAILED')",
}


class Server:
    def __init__(self, kind, database):
        if not (url := os.environ.get(VARIABLES[kind])):
            pytest.skip(f"{VARIABLES[kind]} is not set")
        self.kind, self.database = kind, database
        self.base = make_url(url).set(drivername={"mariadb": "mysql+pymysql", "postgres": "postgresql"}.get(kind, kind))
        self.own = self.base.set(database=database)
        self.url = make_url(url).set(database=database).render_as_string(hide_password=False)

    def execute(self, script, url=None):
        """Runs SQL as its owner would, past Askwell. Returns the last statement's rows."""
        script = script.replace('"', "`") if self.kind == "mariadb" else script
        options = {} if self.kind == "trino" else {"isolation_level": "AUTOCOMMIT"}
        with create_engine(url or self.own, poolclass=NullPool, **options).connect() as connection:
            cursor = connection.connection.cursor()
            for statement in script.split(";"):
                cursor.execute(statement)
                rows = [tuple(row) for row in cursor.fetchall()] if cursor.description else []
        return rows

    def is_running(self, mark):
        return any(mark in text for (text,) in self.execute(RUNNING[self.kind]))

    def pick(self, **by_kind):
        return by_kind[self.kind]


@contextmanager
def shop_on(kind):
    name = f"test_{secrets.token_hex(6)}"
    server = Server(kind, f"memory/{name}" if kind == "trino" else name)
    made = f"SCHEMA memory.{name}" if kind == "trino" else f"DATABASE {name}"
    server.execute(f"CREATE {made}", server.base)
    try:
        keys = dict.fromkeys(KEYS, "") if kind == "trino" else KEYS
        server.execute(SHOP.format(numbers=", ".join(f"({n})" for n in range(1000)), **keys))
        server.execute(EXTRAS[kind])
        yield server
    finally:
        server.execute(f"DROP {made} {server.pick(postgres='WITH (FORCE)', mariadb='', trino='CASCADE')}", server.base)
