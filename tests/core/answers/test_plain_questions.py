"""Questions that code reads with no model, and those that it must leave alone."""

from datetime import date

import pytest

from core.answers.plain_questions import read_plain_question
from core.measures.calendar import Calendar
from core.measures.definitions import Catalog
from core.measures.tables import ColumnInfo, TableInfo, Tables
from core.spaces.profile import ColumnSample, Profile, ValueIndex
from core.spaces.spec import Definition
from core.sql.results import Kind
from core.sql.schema import ColumnRef, JoinKey


def table(key, **kinds):
    return TableInfo(key, (key,), {name: ColumnInfo(name, kind) for name, kind in kinds.items()}, (("id",),))


TEXT, NUMBER = Kind.TEXT, Kind.INTEGER
TABLES = [
    table("customers", id=NUMBER, name=TEXT, region=TEXT, state=TEXT, segment=TEXT, joined=Kind.DATE),
    table("orders", id=NUMBER, customer_id=NUMBER, amount=NUMBER, status=TEXT, channel=TEXT, ordered_at=Kind.DATE),
    table("items", id=NUMBER, order_id=NUMBER, category=TEXT),
]
JOINS = [
    JoinKey(ColumnRef("orders", "customer_id"), ColumnRef("customers", "id")),
    JoinKey(ColumnRef("items", "order_id"), ColumnRef("orders", "id")),
]
DEFINITIONS = [
    Definition(name="revenue", sql="sum(orders.amount) FILTER (WHERE orders.status = 'paid')", synonyms=["sales"]),
    Definition(name="orders", sql="count(orders.id)"),
    Definition(name="customers", sql="count(customers.id)", synonyms=["signups"], time="customers.joined"),
    Definition(name="buyers", sql="count(DISTINCT orders.customer_id)"),
    Definition(name="large", sql="orders.amount >= 1000"),
]
CATALOG = Catalog(Tables("duckdb", TABLES, [JOINS]), DEFINITIONS, Calendar(), "UTC")
STORED = {
    "customers.region": ("North", "South", "O'Fallon"),
    "customers.state": ("IN", "Direct"),
    "customers.segment": ("Cafe",),
    "orders.channel": ("web", "phone", "direct"),
    "orders.status": ("paid", "cancelled"),
    "items.category": ("Tea",),
}
SAMPLES = tuple(ColumnSample(*path.split("."), held, True) for path, held in STORED.items())
VALUES = ValueIndex(Profile("", "", 0, SAMPLES))


def read(question):
    request = read_plain_question(question, CATALOG, VALUES, date(2027, 3, 10))
    return request and str(request).replace("\n", " ")


@pytest.mark.parametrize(
    ("question", "request_text"),
    [
        ("Revenue", "MEASURE: revenue"),
        ("revenue by region last month", "MEASURE: revenue PERIOD: last month BY: customers.region"),
        ("What were our total sales in 2026?", "MEASURE: revenue PERIOD: 2026"),
        (
            "monthly revenue and orders over the past six months",
            "MEASURE: revenue, orders PERIOD: past six months BY: month",
        ),
        (
            "How many web orders yesterday?",
            "MEASURE: orders PERIOD: yesterday WHERE: orders.channel = 'web'",
        ),
        ("revenue in the North region", "MEASURE: revenue WHERE: customers.region = 'North'"),
        ("revenue for O'Fallon", "MEASURE: revenue WHERE: customers.region = 'O''Fallon'"),
        ("revenue in IN", "MEASURE: revenue WHERE: customers.state = 'IN'"),
        ("cancelled orders", "MEASURE: orders WHERE: orders.status = 'cancelled'"),
        ("large orders by week", "MEASURE: orders BY: week WHERE: large"),
        ("orders excluding web", "MEASURE: orders WHERE: orders.channel <> 'web'"),
        ("revenue per order by channel", "MEASURE: revenue / orders BY: orders.channel"),
        ("top 5 customers by revenue in Q4 2026", "MEASURE: revenue PERIOD: q4 2026 BY: customers TOP: 5"),
        ("revenue last month vs the month before", "MEASURE: revenue PERIOD: last month COMPARE: previous period"),
        ("revenue this month vs last month", "MEASURE: revenue PERIOD: this month COMPARE: previous period"),
        ("signups last month", "MEASURE: customers PERIOD: last month"),
        ("customers by region", "MEASURE: customers BY: customers.region"),
        ("show me orders by week", "MEASURE: orders BY: week"),
        ("revenue for the last 6 months", "MEASURE: revenue PERIOD: last 6 months"),
        ("revenue ytd yoy", "MEASURE: revenue PERIOD: ytd COMPARE: a year earlier"),
    ],
)
def test_a_plain_question_is_read(question, request_text):
    assert read(question) == request_text


@pytest.mark.parametrize(
    "question",
    [
        "average revenue by month",
        "revenue growth",
        "why did revenue drop last month",
        "how many sales last month",  # Not an amount of money.
        "how much orders",
        "revenue per item",  # By item, or on average?
        "revenue per customer last month",  # Not per customer who signed up then.
        "customers last month",  # Who signed up, or who bought?
        "show me orders yesterday",  # The rows.
        "revenue over the past year",  # Not the last calendar year.
        "revenue in the last week",
        "revenue in 6 months",
        "orders by amount",
        "revenue for North and South",  # Together, or each?
        "direct revenue",  # A channel, and a state.
        "Tea revenue",  # Of the tea, or of the orders that have some?
        "cancelled revenue",  # Revenue is what was paid.
        "revenue by category",
        "revenue not web",
        "revenue > 100",
        "revenue -web",
        "orders over 2000",  # An amount, or a year?
        "2026 orders",
        "revenue % by region",
        "revenue last month vs last year",
        "revenue last month last year",
        "top 5 customers by revenue by month",
        "orders excluding web North",
        "revenue for",
        "Umsatz pro Region",
        "",
    ],
)
def test_anything_else_is_left_to_the_model(question):
    assert read(question) is None
