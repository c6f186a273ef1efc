"""Whether a query would cover a new period if it ran again tomorrow."""

import pytest

from core.answers.checks.usage import QueryFacts
from core.watching.dates import Dates, dates_of
from scripts.testbed.harness import COUNT


@pytest.mark.parametrize(
    ("sql", "dates"),
    [
        (f"{COUNT} WHERE amount < 2000 AND ordered_at IS NOT NULL", Dates.NONE),
        (f"{COUNT} WHERE month(ordered_at) = 12", Dates.FIXED),
        (f"{COUNT} WHERE ordered_at BETWEEN '2026-04-01' AND today()", Dates.FIXED),
        ("SELECT today() - ordered_at FROM orders WHERE strftime(ordered_at, '%Y%m') = '202612'", Dates.FIXED),
        (f"WITH p AS (SELECT DATE '2026-04-01' a, max(1) FROM orders) {COUNT}, p WHERE ordered_at > a", Dates.FIXED),
        (f"{COUNT} WHERE ordered_at > '2026-04-01' AND today() >= ordered_at", Dates.FIXED),
        (f"WITH p AS (SELECT today() - 7 AS a) {COUNT}, p WHERE ordered_at > a", Dates.MOVING),
        (f"{COUNT} WHERE ordered_at > '2020-01-01' AND ordered_at > today() - 7", Dates.MOVING),
        (f"{COUNT} WHERE ordered_at < today() - 30", Dates.MOVING),
        (f"{COUNT} WHERE ordered_at = (SELECT max(ordered_at) FROM orders)", Dates.MOVING),
    ],
)
def test_whether_a_query_s_dates_move(shop_dataset, sql, dates):
    assert dates_of(QueryFacts(shop_dataset.check(sql), shop_dataset)) is dates
