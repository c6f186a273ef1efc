"""The sentence that code writes, and the line that says how a question was read."""

import pytest

PAID = "FROM orders WHERE status = 'paid'"
LAST_MONTH = "date_trunc('month', ordered_at) = date_trunc('month', current_date - INTERVAL 1 MONTH)"


def of_values(names, rows):
    return f"SELECT * FROM (VALUES {rows}) t({names})"


SENTENCES = {
    "MEASURE: revenue PERIOD: last month COMPARE: year": (
        "Revenue was $676K in December 2026, up 8.3% on December 2025."
    ),
    "MEASURE: orders WHERE: region = 'North'": "There are 38,329 orders (where region is North).",
    "MEASURE: revenue PERIOD: 2019": "There is no data for revenue in 2019.",
    "MEASURE: revenue BY: region PERIOD: last year": (
        "North had the highest revenue in 2026, at $2.33M (38.3% of the total), followed by South ($1.61M). "
        "The lowest was East ($1.07M)."
    ),
    of_values("city, best_shop, sold", "('Oslo', 'A', 5), ('Rome', 'B', 3)"): (
        "Oslo / A has the highest sold, at 5, followed by Rome / B (3)."
    ),
    "MEASURE: orders BY: channel BOTTOM: 2": "Phone has the fewest orders, at 14,455, followed by app (29,007).",
    "MEASURE: revenue BY: month PERIOD: from 2026-06-01": (
        "Revenue was $676K in December 2026, up 5.0% on November. That is the highest of these 7 months. "
        "January 2027 is at $25.3K so far."
    ),
    "MEASURE: revenue BY: region PERIOD: last month COMPARE: previous": (
        "Revenue was $676K in December 2026, up 5.0% on November. The biggest rise was for South, by $11.7K."
    ),
    "MEASURE: revenue SHARE WHERE: channel = 'web' PERIOD: last year": (
        "The share of revenue where channel is web was 57.5% in 2026."
    ),
    f"SELECT sum(amount) AS revenue {PAID} AND {LAST_MONTH}": "Revenue was $676K in December 2026.",
    "SELECT channel, count(*) AS orders, avg((status = 'cancelled')::INT) AS cancel_rate FROM orders GROUP BY 1": (
        "Phone has the highest cancel rate, at 4.2%, followed by web (4.0%). The lowest is app (3.6%)."
    ),
    of_values(
        "shop, sold", "('A', 5), ('B', 5), ('C', 1)"
    ): "A and B have the highest sold, at 5 each, followed by C (1).",
    of_values("step, name, users", "(1, 'Visit', 1000), (2, 'Trial', 400), (3, 'Paid', 120)"): (
        "Of 1,000 users at Visit, 120 (12%) reached Paid."
    ),
    of_values("month, profit", "('Feb 2026', 50), ('Jan 2026', -20)"): "Profit was 50 in Feb 2026, up 70 on Jan.",
    of_values("login, userid", "('ash', 120045), ('elm', 120046)"): "There are 2 rows.",
}


@pytest.mark.parametrize("sql", SENTENCES)
async def test_the_sentence_is_about_what_was_asked(run, sql):
    assert (await run(sql)).text == SENTENCES[sql]


@pytest.mark.parametrize(
    "sql",
    [
        "SELECT channel, sum(amount) AS revenue FROM orders GROUP BY 1 ORDER BY 2 DESC LIMIT 2",
        "SELECT channel, sum(amount) AS revenue FROM orders GROUP BY 1 HAVING count(*) > 20000",
        "SELECT channel, sum(amount) AS revenue FROM orders GROUP BY ROLLUP (channel)",
        "SELECT channel, count(DISTINCT customer_id) AS buyers FROM orders GROUP BY 1",
        "SELECT channel, avg(amount) AS value FROM orders GROUP BY 1",
    ],
)
async def test_rows_that_make_no_whole_have_no_share_of_one(run, sql):
    text = (await run(sql)).text
    assert "has the" in text and "of the total" not in text


async def test_part_of_a_year_is_not_called_the_year(run):
    sql = f"SELECT year(ordered_at) AS year, sum(amount) AS revenue {PAID} AND month(ordered_at) = 11 GROUP BY 1"
    assert (await run(sql)).text.startswith("Revenue (where month of ordered at is 11) was $644K in 2026")


async def test_read_as_names_the_dates_and_spares_the_formula(run):
    rate = "100.0 * count(*) FILTER (WHERE status = 'cancelled') / count(*) AS cancel_rate"
    outcome = await run(f"SELECT channel, {rate} FROM orders WHERE {LAST_MONTH} GROUP BY 1")
    assert outcome.reading == "Read as: cancel rate by channel; from orders; period: December 2026 (by ordered at)."
