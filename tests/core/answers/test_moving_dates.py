"""Whether a query would cover a new period if it ran again later."""

from datetime import UTC, datetime

import pytest

from core.answers.moving_dates import Movement, dates_of
from core.answers.outcome import Query
from scripts.testbed.harness import COUNT

THIS_YEAR = "year(today())"


@pytest.mark.parametrize(
    ("condition", "movement"),
    [
        ("amount < 2000 AND ordered_at IS NOT NULL", Movement.NO_DATES),
        ("month(ordered_at) = 12", Movement.FIXED),
        ("ordered_at >= '2026-03-01' AND ordered_at < '2026-04-01'", Movement.FIXED),
        ("ordered_at BETWEEN '2026-04-01' AND today()", Movement.GROWING),
        ("ordered_at > '2026-04-01' AND today() >= ordered_at", Movement.GROWING),
        ("ordered_at > '2020-01-01' AND ordered_at > today() - 7", Movement.MOVING),
        ("ordered_at < today() - 30", Movement.MOVING),
        ("today() - ordered_at < 30", Movement.MOVING),
        ("ordered_at = (SELECT max(ordered_at) FROM orders)", Movement.MOVING),
        (f"year(ordered_at) = {THIS_YEAR} - 1", Movement.MOVING),
        ("ordered_at >= date_trunc('year', today()) - INTERVAL 1 YEAR", Movement.MOVING),
        (f"month(ordered_at) = month(today()) AND year(ordered_at) = {THIS_YEAR}", Movement.MOVING),
        (f"ordered_at >= make_date({THIS_YEAR}, month(today()), 1)", Movement.MOVING),
        (f"month(ordered_at) = 1 AND year(ordered_at) = {THIS_YEAR}", Movement.PARTLY_FIXED),
        (f"date_trunc('month', ordered_at) = make_date({THIS_YEAR}, 1, 1)", Movement.PARTLY_FIXED),
        ("strftime(ordered_at, '%Y-%m') = strftime(today(), '%Y') || '-01'", Movement.PARTLY_FIXED),
        ("date_trunc('month', ordered_at) = date_trunc('year', today()) + INTERVAL 2 MONTH", Movement.PARTLY_FIXED),
        ("ordered_at > today() - 30 AND ordered_at < '2027-02-01'", Movement.PARTLY_FIXED),
    ],
)
def test_whether_a_condition_moves(shop_dataset, condition, movement):
    assert dates_of(Query(f"{COUNT} WHERE {condition}"), shop_dataset).movement is movement


@pytest.mark.parametrize(
    ("sql", "movement"),
    [
        ("SELECT today() - ordered_at FROM orders WHERE strftime(ordered_at, '%Y%m') = '202612'", Movement.FIXED),
        (f"WITH p AS (SELECT DATE '2026-04-01' a, max(1) FROM orders) {COUNT}, p WHERE ordered_at > a", Movement.FIXED),
        (
            f"WITH p AS (SELECT today() - 7 AS a) {COUNT}, p WHERE ordered_at > a AND ordered_at < a + 7",
            Movement.MOVING,
        ),
    ],
)
def test_whether_a_query_moves(shop_dataset, sql, movement):
    assert dates_of(Query(sql), shop_dataset).movement is movement


@pytest.mark.parametrize("today", [(2027, 1, 31), (2027, 2, 15)])
@pytest.mark.parametrize(
    ("lines", "movement"),
    [
        ("BY: month", Movement.NO_DATES),
        ("PERIOD: last month", Movement.MOVING),
        ("PERIOD: year to date COMPARE: year", Movement.MOVING),
        ("PERIOD: 89 days ago to today", Movement.MOVING),
        ("WHERE: ordered_at > current_date - 7", Movement.MOVING),
        ("PERIOD: since March 2026", Movement.GROWING),
        ("PERIOD: March", Movement.PARTLY_FIXED),
        ("PERIOD: Q1 of last year", Movement.PARTLY_FIXED),
        ("PERIOD: this year WHERE: month(ordered_at) = 1", Movement.PARTLY_FIXED),
        ("PERIOD: March 2026", Movement.FIXED),
        ("PERIOD: 2027 COMPARE: year", Movement.FIXED),
        ("WHERE: year(ordered_at) = 2026", Movement.FIXED),
    ],
)
def test_whether_a_request_moves(shop_dataset, today, lines, movement):
    spec = shop_dataset.spec.changed(definitions=[{"name": "revenue", "sql": "sum(orders.amount)"}])
    dataset = shop_dataset.with_spec(spec)
    dataset.clock = datetime(*today, tzinfo=UTC).timestamp
    assert dates_of(Query(f"MEASURE: revenue {lines}"), dataset).movement is movement
