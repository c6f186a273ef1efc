"""The line that says how a question was read."""

import pytest

from core.access import OPERATOR
from scripts.testbed.harness import BY_REGION, COUNT


@pytest.mark.parametrize(
    ("sql", "reading"),
    [
        (
            f"{BY_REGION} LIMIT 2",
            "total amount by region; from orders, customers; first 2 by total amount, highest first",
        ),
        (
            f"{COUNT} WHERE (status = 'open' OR amount >= 100) AND ordered_at >= DATE '2026-03-31' - INTERVAL 30 DAY",
            "count of orders; from orders; where (status is 'open' or amount is at least 100); "
            "period: from 1 March 2026 (by ordered at)",
        ),
        (
            "WITH big AS (SELECT amount * 2 AS n FROM orders WHERE status NOT IN ('open')) SELECT avg(n) FROM big",
            "average (amount × 2); from orders; where status is not among 'open'",
        ),
        (
            "SELECT id FROM orders EXCEPT SELECT order_id FROM items WHERE quantity IS NOT NULL",
            "id; from orders; except order id; from items; where quantity is not empty",
        ),
        (
            "SELECT count(*) FROM (SELECT customer_id FROM orders GROUP BY 1 HAVING count(*) >= 2)",
            "several steps, which the SQL shows; from orders; filters on the way: count of orders is at least 2",
        ),
        (
            "SELECT id FROM orders WHERE coalesce(status, 'x') = 'x' ORDER BY amount DESC LIMIT 1 OFFSET 1",
            "id; from orders; where status (or else 'x') is 'x'; 1 after the first 1 by amount, highest first",
        ),
        (
            "SELECT name FROM customers c LEFT JOIN orders o ON customer_id = c.id AND amount > 9 WHERE o.id IS NULL",
            "name; from customers, orders; matched where amount is over 9; where id of orders is empty",
        ),
    ],
)
async def test_the_reading_comes_from_the_sql_that_ran(engine, sql, reading):
    assert (await engine.questions.run_sql(OPERATOR, "sales", sql)).reading == f"Read as: {reading}."
