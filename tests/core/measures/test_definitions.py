"""Which definitions become measures, and what their names stand for."""

import pytest

from core.measures.errors import CannotCompile
from tests.support.measure_cases import DEFINITIONS, as_request, offline


def defining(sql, **changes):
    return offline(definitions=[{"name": "it", "sql": sql}], **changes)


@pytest.mark.parametrize(
    ("sql", "facts"),
    [
        ("sum(amount)", {"purchases"}),
        ("SUM(CASE WHEN status = 'paid' THEN amount END);", {"purchases"}),
        ("sum(CASE WHEN status = 'paid' THEN amount ELSE 0 END)", {"purchases"}),
        ("sum(CASE WHEN region = 'North' THEN amount ELSE 0 END)", {"purchases"}),
        ("sum(quantity) FILTER (WHERE NOT is_test)", {"items"}),
        ("100.0 * count(*) FILTER (WHERE status = 'open') / count(*)", {"purchases"}),
        ("sum(amount) / count(DISTINCT client_id)", {"purchases"}),
        ("count(DISTINCT clients.id) FILTER (WHERE status = 'paid')", {"purchases"}),
        ("sum(amount) FILTER (WHERE category = 'Tea')", {"purchases"}),
        ("sum(amount) / sum(quantity)", {"purchases", "items"}),
    ],
)
def test_a_definition_is_a_measure_with_no_joins_listed(sql, facts):
    dataset = defining(sql, joins=[])
    assert dataset.measures.measure("it").facts == facts
    assert dataset.check("MEASURE: it BY: region, month").compiled


@pytest.mark.parametrize(
    ("sql", "problem"),
    [
        ("count(*)", "names no table"),
        ("count(id)", "Several columns"),
        ("sum(amount) + quantity", "outside any aggregate"),
        ("sum(amount) OVER ()", "uses OVER"),
        ("MEASURE(it) + 1", "defined through itself"),
        ("sum(amount * seats)", "No many-to-one joins"),
        ("sum(amount) FILTER (WHERE visits.id > 1)", "No many-to-one joins"),
        ("sum(CASE WHEN category = 'Tea' THEN amount ELSE 0 END)", "may repeat them"),
        ("sum(CASE WHEN category = 'Tea' THEN amount END)", "may repeat them"),
    ],
)
def test_what_stays_only_a_hint(sql, problem):
    assert problem in defining(sql).measures.problems["it"]


@pytest.mark.parametrize("columns", ["id INTEGER, made DATE, sent DATE", "client_id INTEGER, sent_at VARCHAR"])
def test_a_date_is_never_guessed(columns):
    tables = {"clients": "id INTEGER, joined DATE, iban VARCHAR", "mails": f"size INTEGER, {columns}"}
    with pytest.raises(CannotCompile, match="not known which date"):
        defining("sum(mails.size)", columns=tables).check("MEASURE: it PERIOD: 2026")


def test_a_value_that_a_measure_leaves_out_is_refused():
    with pytest.raises(CannotCompile, match="none would be left"):
        defining("count(*) FILTER (WHERE status <> 'open')").check("MEASURE: it WHERE: status = 'open'")


@pytest.mark.parametrize(
    ("definition", "case", "sql"),
    [
        ({"name": "fiscal year", "sql": "year(day + 92)"}, "revenue | BY: fiscal_year", "day + 92"),
        ({"name": "purchase coupon", "sql": "lower(coupon)"}, "revenue | BY: purchases.coupon", "T purchases.coupon"),
        ({"name": "coupons", "sql": "coupon IS NOT NULL"}, "revenue | WHERE: coupon = 'A'", "purchases.coupon = 'A'"),
        ({"name": "rate", "sql": "avg(quantity)", "synonyms": ["revenue %"]}, "revenue %", "AVG(items.quantity)"),
    ],
)
def test_a_name_does_not_stand_for_something_like_it(definition, case, sql):
    assert sql in offline(definitions=[*DEFINITIONS, definition]).written_out(as_request(case))
