"""A MariaDB server that has no time zone tables gives a right total or none."""

import pytest

from core.errors import OverLimit
from tests.support.servers import shop_on

# In Paris, the first sale is at half past midnight on 1 July, and the last on 1 January at half past eleven at night.
SALES = """
SET time_zone = '+00:00';
CREATE TABLE sales (amount INTEGER, sold TIMESTAMP NULL, booked DATETIME);
INSERT INTO sales VALUES
    (500, '2025-06-30 22:30:00', '2025-07-01'), (1, '2025-07-15 12:00:00', '2025-07-15'),
    (20, '2026-01-01 22:30:00', '2026-01-01');
CREATE VIEW daily AS SELECT amount, date(sold) AS day FROM sales;
CREATE VIEW july AS SELECT amount FROM sales WHERE month(sold) = 7
"""
TABLES = {"sales": {}, "daily": {}, "july": {}}
JULY = "SELECT sum(amount) FROM sales WHERE month(sold) = 7"


@pytest.fixture(scope="module")
def server():
    with shop_on("mariadb") as server:
        if server.execute("SELECT count(*) FROM mysql.time_zone_name") != [(0,)]:
            pytest.skip("This server has time zone tables.")
        server.execute(SALES)
        yield server


@pytest.mark.parametrize(
    "sql",
    [
        JULY,
        "SELECT * FROM sales",
        "SELECT sum(amount) FROM daily WHERE day = '2025-07-01'",
        "SELECT sum(amount) FROM july",
        "SELECT date(from_unixtime(1751322600))",
        "SELECT convert_tz(booked, 'UTC', 'Europe/Paris') FROM sales",
    ],
)
async def test_what_depends_on_summer_time_is_refused_with_the_mend(server, connect, sql):
    door = await connect(server.url, TABLES, "Europe/Paris")
    with pytest.raises(OverLimit, match="mysql_tzinfo_to_sql"):
        await door.rows(sql)


@pytest.mark.parametrize(
    ("zone", "sql", "total"),
    [
        ("Europe/Paris", "SELECT sum(amount) FROM sales WHERE month(booked) = 7", 501),
        ("Europe/Paris", "SELECT sum(amount) FROM daily", 521),
        ("Europe/Paris", "SELECT count(convert_tz(booked, '+00:00', '+02:00')) FROM sales", 3),
        ("Asia/Tokyo", JULY, 501),
        ("UTC", JULY, 1),
    ],
)
async def test_what_does_not_is_answered(server, connect, zone, sql, total):
    ((found,),) = await (await connect(server.url, TABLES, zone)).rows(sql)
    assert int(found) == total


async def test_apply_and_the_answer_both_give_the_mend(server, cli, shop, model, setenv):
    setenv({"WAREHOUSE_URL": server.url})
    file = shop.file(data="${WAREHOUSE_URL}", tables=TABLES, timezone="Europe/Paris", examples=None)
    assert "mysql_tzinfo_to_sql" in (await cli("space", "apply", file)).stderr
    model.reply(JULY)
    assert "mysql_tzinfo_to_sql" in (await cli("ask", "sales", "What was sold in July?", exit_code=1)).output
