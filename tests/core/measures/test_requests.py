"""A request's text, its reading, and what is refused."""

import pytest

from core.errors import QueryRefused
from core.measures.errors import CannotCompile
from core.measures.reading import notes_on, reading_of
from core.measures.request import parse_request, request_from
from core.sql.results import Result
from tests.support.measure_cases import CASES, COLUMNS, DEFINITIONS, SPACE, as_request, offline

TWO_WAYS = {"purchases": f"{COLUMNS['purchases']}, payer INTEGER"}
PAYER = {"from": "purchases.payer", "to": "clients.id"}


@pytest.fixture(scope="module")
def company():
    return offline()


def compiled(dataset, case):
    return dataset.check(as_request(case)).compiled


def test_each_request_is_the_same_once_it_is_stored(company):
    for case in CASES:
        first = compiled(company, case)
        stored = first.plan.request
        assert str(parse_request(str(stored))) == str(stored)
        assert company.written_out(str(stored)) == first.sql


def test_keys_may_share_a_line_and_be_blank():
    text = "measures: revenue, orders; by: region WHERE: none period: last month\nCOMPARE: -"
    assert str(parse_request(text)) == "MEASURE: revenue, orders\nPERIOD: last month\nBY: region"


@pytest.mark.parametrize(
    "value", ["TOP: 1", "x\nPERIOD: 2020", "it''s; DROP TABLE clients --", '"BY: a', "MEASURE(orders)", ":most", "\\"]
)
@pytest.mark.parametrize("dialect", ["duckdb", "sqlite", "postgres"])
def test_text_in_quotes_stays_text(dialect, value):
    request = request_from(["revenue"], where=[f"coupon = '{value}'"])
    query = offline(dialect).check(str(request))
    stored = parse_request(str(query.compiled.plan.request))
    assert stored.where == (f"purchases.coupon = '{value}'",)
    assert f"'{value}'" in query.sql and not stored.ranking and not stored.period


@pytest.mark.parametrize(
    "options",
    [{"where": ["id = 1\nTOP: 1"]}, {"period": "2026 WHERE: id = 1"}, {"where": ["coupon = 'a", "status = 'b'"]}],
)
def test_an_option_cannot_become_another(options):
    with pytest.raises(CannotCompile, match="outside quotes"):
        request_from(["revenue"], **options)


@pytest.mark.parametrize(
    "name", ["gross, net", "top: 5", 'the "big", one', "owner's", "A/B (new)", "select", "rows", "current_date", "売上"]
)
def test_any_name_can_be_asked_for(name):
    dataset = offline(definitions=[{"name": name, "sql": "count(visits.id)"}, {"name": "n's", "sql": "min(visits.id)"}])
    plan = dataset.check(str(request_from([name, "n's"], by=["month"], top=1))).compiled.plan
    assert parse_request(str(plan.request)).measures == (name, "n's")


@pytest.mark.parametrize(
    ("case", "reading"),
    [
        (
            "sales | BY: region | PERIOD: March | COMPARE: previous",
            "Revenue, by region, March 2026, against February",
        ),
        ("revenue | PERIOD: this month", "Revenue, April 2026 so far"),
        ("revenue | PERIOD: today", "Revenue, 15 April 2026 so far"),
        ("revenue | PERIOD: this month | COMPARE: year", "Revenue, 1 to 15 April 2026, against 1 to 15 April 2025"),
        ("revenue / orders | PERIOD: last fiscal year", "Revenue per order, FY2026"),
        ("seats", "Seats, latest"),
        ("orders | BY: week | COMPARE: year", "Orders, by week, all time, against 52 weeks before"),
        ("orders | WHERE: coupon <> 'A'", "Orders, except where coupon is A, all time"),
        (
            "orders | WHERE: coupon <> '' AND large order",
            "Orders, where coupon is not blank, only large order, all time",
        ),
        (
            "orders | WHERE: category = 'Tea' AND quantity > 3",
            "Orders, for purchases with any items where category is Tea and quantity is over 3, all time",
        ),
        ("orders | WHERE: purchase_id IS NULL", "Orders, for purchases with no items, all time"),
        ("orders | VIA: purchases.client_id", "Orders, via purchases.client_id, all time"),
        (
            "orders | BY: clients | BOTTOM: 2 per region",
            "Orders, by region and client, all time, bottom 2 in each region",
        ),
        ("revenue | HAVING: revenue >= 1,000", "Revenue, all time, only where revenue is at least 1,000"),
        (
            "orders | BY: month | PERIOD: Q1 | SHOW: moving average 3",
            "Orders, by month, Q1 2026, 3-month moving average",
        ),
    ],
)
def test_the_reading(company, case, reading):
    assert reading_of(compiled(company, case).plan, company.measures) == reading


@pytest.mark.parametrize(
    ("case", "note"),
    [
        ("revenue | BY: month", "April 2026 is not over yet."),
        ("revenue | BY: month | PERIOD: 2026-03-10 to 2026-03-31", "March 2026 is only partly in the period."),
        ("units | PERIOD: March", "The rows of items are dated by purchases.day."),
        ("seats | PERIOD: March", "The balance in seats is from the last date of the period that has rows."),
        (
            "tickets per order | PERIOD: March",
            "The parts of tickets per order go by their own dates: tickets.opened and purchases.day.",
        ),
    ],
)
def test_the_notes(company, case, note):
    result = Result((), (("2026-03-01", 1), ("2026-04-01", 1)))
    assert notes_on(compiled(company, case).plan, company.measures.calendar, result)[0] == note


@pytest.mark.parametrize(
    ("case", "reason"),
    [
        ("revnue", "no measure called revnue. The nearest are: revenue"),
        ("size", "a dimension, not a measure"),
        ("sum(amount)", "write SQL"),
        ("1 + 1", "holds no measure"),
        ("revenue | BY: regoin", "The nearest are: region"),
        ("revenue | BY: orders", "is a measure"),
        ("revenue | BY: category", "counted more than once. These can be: units"),
        ("revenue, tickets | BY: coupon", "no many-to-one join leads from tickets to purchases"),
        ("revenue | BY: month, year", "one unit of time"),
        ("revenue | WHERE: status = 'open'", "none would be left"),
        ("revenue | WHERE: is_test", "none would be left"),
        ("revenue | WHERE: coupon", "is no condition"),
        ("revenue | WHERE: 1 = 1", "names no column"),
        ("revenue | WHERE: revenue > amount", "under HAVING"),
        ("revenue | WHERE: sum(amount) > 1", "under HAVING"),
        ("revenue | WHERE: id IN (SELECT 1)", "subquery"),
        ("revenue | WHERE: id = 1) UNION SELECT (1", "not one SQL expression"),
        ("revenue | WHERE: getenv('HOME') = coupon", "getenv"),
        ("revenue | WHERE: category = 'Tea' OR coupon = 'A'", "Write SQL with EXISTS"),
        ("tickets | WHERE: coupon = 'A'", "no join leads there"),
        ("revenue | PERIOD: 2026 | PERIOD: 2025", "only once"),
        ("revenue | COMPARE: budget", "COMPARE is"),
        ("revenue | COMPARE: year", "needs a period"),
        ("revenue | PERIOD: 0001-01-01 to 0001-02-01 | COMPARE: year", "beyond the calendar"),
        ("revenue | WHERE: day >= '2026-01-01' | PERIOD: 2026 | COMPARE: year", "as the period"),
        ("revenue | WHERE: year(day) = 2026 | BY: month | COMPARE: year", "as the period"),
        ("revenue | BY: purchases.day | PERIOD: March | COMPARE: previous", "by day, week"),
        ("seats | WHERE: month(taken) = 1", "as the period"),
        ("seats | BY: taken", "by day, week"),
        ("revenue | SHOW: share", "needs a BY"),
        ("active clients | BY: coupon | SHOW: share", "do not add up"),
        ("seats | BY: month | SHOW: share", "do not add up"),
        ("median order | SHARE WHERE: coupon = 'A'", "no total or count"),
        ("revenue | SHOW: running total", "needs a unit of time"),
        ("seats | BY: month | SHOW: running total", "do not add up over time"),
        ("revenue | BY: month | SHOW: moving total 3", "needs a period"),
        ("revenue | SHOW: forecast", "SHOW takes"),
        ("revenue | TOP: 3", "need a BY"),
        ("revenue | BY: region | TOP: 0", "take a number"),
        ("revenue | BY: region | TOP: 3 by growth", "without COMPARE"),
        ("revenue | HAVING: revenue > orders", "with a number"),
        ("revenue | HAVING: revenue > 1,5", "with a number"),
        ("revenue | HAVING: revenue > 5%", "not known to be a fraction"),
        ("tickets per order | HAVING: tickets per order > 5", "Write 5%"),
    ],
)
def test_what_is_refused(company, case, reason):
    with pytest.raises(QueryRefused, match=reason):
        compiled(company, case)


@pytest.mark.parametrize("condition", ["hour(seen) < 12", "extract(dow FROM seen) = 0", "seen IS NOT NULL"])
def test_a_part_of_the_date_that_comes_round_again_can_be_compared(company, condition):
    assert compiled(company, f"visits | WHERE: {condition} | PERIOD: March | COMPARE: year").plan.shift


def test_two_ways_to_a_table_need_a_choice():
    definitions = [{"name": "paid", "sql": "sum(purchases.amount)"}]
    dataset = offline(columns=TWO_WAYS, joins=[*SPACE["joins"], PAYER], definitions=definitions)
    with pytest.raises(CannotCompile, match=r"via purchases\.client_id or via purchases\.payer"):
        compiled(dataset, "paid | BY: region")
    assert "ON purchases.payer =" in compiled(dataset, "paid | BY: region | VIA: payer").sql


def test_a_request_s_via_cannot_change_a_definition():
    columns = {"purchases": f"{COLUMNS['purchases']}, paying_client_id INTEGER"}
    with pytest.raises(CannotCompile, match="two ways at once"):
        compiled(offline(columns=columns), "revenue | BY: region | VIA: paying_client_id")


@pytest.mark.parametrize(
    "case", ["revenue | BY: iban", "revenue | BY: clients.iban", "revenue | WHERE: iban = 'X1'", "revenue / iban"]
)
def test_a_hidden_column_is_like_one_that_does_not_exist(company, case):
    without = offline(columns={"clients": COLUMNS["clients"].rpartition(",")[0]}, tables={"clients": {}})
    refusals = []
    for dataset in (company, without):
        with pytest.raises(CannotCompile) as refusal:
            compiled(dataset, case)
        refusals.append(str(refusal.value))
    assert refusals[0] == refusals[1]


@pytest.mark.parametrize("case", ["revenue | BY: ibam", "revenue | WHERE: clients.ibam = 1", "banked", "twice"])
def test_no_refusal_names_a_hidden_column(case):
    secret = [{"name": "banked", "sql": "count(clients.iban)"}, {"name": "twice", "sql": "2 * MEASURE(banked)"}]
    with pytest.raises(CannotCompile) as refusal:
        compiled(offline(definitions=DEFINITIONS + secret), case)
    assert "iban" not in str(refusal.value)
