import asyncio
import re
from concurrent.futures import ThreadPoolExecutor
from datetime import UTC, date, datetime, time
from functools import cached_property

import duckdb
import pytest
import yaml

from bot.demo.company import build_company
from core.measures.dimensions import dimensions_for
from core.measures.request import MeasureRequest
from core.spaces.dataset import Dataset, Space
from core.spaces.spec import SpaceSpec
from core.warehouse.base import Limits
from core.warehouse.sources import open_warehouse
from tests.support import paths

SPACE = yaml.safe_load((paths.ROOT / "manifests" / "demo-space.yaml").read_bytes())
EXAMPLES = {example["question"]: example["sql"] for example in SPACE["examples"]}
TRUTHS = {benchmark["question"]: benchmark["sql"] for benchmark in SPACE["benchmarks"] if "sql" in benchmark}
PARAMETER = r"[:$]([a-z]\w*)"
# New Year's Day, and the days either side of a May becoming complete.
LATEST_MAY = {
    date(2026, 1, 1): date(2025, 5, 1),
    date(2027, 5, 31): date(2026, 5, 1),
    date(2027, 6, 1): date(2027, 5, 1),
}


class Company:
    def __init__(self, path, today):
        build_company(path, today)
        self.path, self.today = path, today

    @cached_property
    def dataset(self):
        async def described():
            warehouse = open_warehouse(str(self.path), "UTC", Limits(), self.path.parent / "scratch")
            catalog = await warehouse.describe()
            await warehouse.close()
            accepted = {table.key: [column.name for column in table.columns] for table in catalog}
            return Dataset(Space(SpaceSpec.model_validate(SPACE), 1, accepted), warehouse, catalog, "")

        with ThreadPoolExecutor(1) as thread:  # Other tests' event loop is left alone.
            dataset = thread.submit(asyncio.run, described()).result()
        dataset.clock = datetime.combine(self.today, time(12), UTC).timestamp
        return dataset

    def rows(self, sql):
        """Run SQL or a request as the space writes it, on the company's own today."""
        sql = self.dataset.written_out(sql)
        values = {"region": "North", "count": 3, "year": self.today.year, "day": self.today}
        bound = {name: values[name] for name in re.findall(PARAMETER, sql)}
        sql = re.sub(PARAMETER, r"$\1", sql)
        sql = re.sub("(?i)current_date", f"DATE '{self.today}'", sql)
        with duckdb.connect(self.path, read_only=True) as connection:
            return connection.execute(sql, bound).fetchall()

    def value(self, sql):
        [(value,)] = self.rows(sql)
        return value

    def fingerprint(self, table, where="true"):
        return self.rows(f"SELECT count(*), sum(hash(t)) FROM {table} t WHERE {where}")


@pytest.fixture(scope="module")
def companies(tmp_path_factory):
    return {today: Company(tmp_path_factory.mktemp("company") / "demo.duckdb", today) for today in LATEST_MAY}


@pytest.fixture(params=LATEST_MAY, ids=str)
def company(request, companies):
    return companies[request.param]


def test_rebuilding_replaces_the_file_with_the_same_company(companies, tmp_path):
    first = companies[date(2026, 1, 1)]
    path = tmp_path / "demo.duckdb"
    path.write_text("stale")
    second = Company(path, first.today)
    assert list(tmp_path.iterdir()) == [path]
    for table in SPACE["tables"]:
        assert first.fingerprint(table) == second.fingerprint(table)


def test_past_orders_stay_the_same_as_today_moves(companies):
    shared = "ordered_at BETWEEN '2025-01-01' AND '2026-01-01'"
    first, *later = (company.fingerprint("orders", shared) for company in companies.values())
    assert later == [first, first]


def test_about_100_000_orders_run_up_to_today(company):
    [(count, first, last)] = company.rows("SELECT count(*), min(ordered_at), max(ordered_at) FROM orders")
    assert 85_000 < count < 115_000
    assert (first.year, last) == (company.today.year - 3, company.today)


def test_the_books_add_up(company):
    impossible = [
        "FROM orders o WHERE amount IS DISTINCT FROM (SELECT sum(amount) FROM items WHERE order_id = o.id)",
        "FROM orders JOIN customers c ON c.id = customer_id WHERE ordered_at < signed_up_at",
        "FROM customers WHERE signed_up_at > current_date",
        "SELECT name FROM customers GROUP BY name HAVING count(*) > 1",
        "FROM refunds ANTI JOIN items USING (order_id, product_id, amount)",
        "FROM refunds JOIN orders o ON o.id = order_id WHERE status <> 'paid'",
        "FROM refunds JOIN orders o ON o.id = order_id WHERE refunded_at NOT BETWEEN ordered_at AND current_date",
    ]
    assert [sql for sql in impossible if company.rows(sql)] == []


def test_orders_follow_growth_seasons_and_weekdays(company):
    def orders_by(part):
        years = "year(current_date) - year(ordered_at) IN (1, 2)"
        return dict(company.rows(f"SELECT {part}(ordered_at), count(*) FROM orders WHERE {years} GROUP BY 1"))

    years, months, weekdays = orders_by("year"), orders_by("month"), orders_by("dayname")
    assert years[company.today.year - 1] > 1.05 * years[company.today.year - 2]
    assert months[8] < months[4] < 0.8 * months[12]
    assert weekdays["Monday"] > 2 * weekdays["Sunday"]


def test_optional_columns_are_sometimes_null(company):
    for table, column in [("customers", "segment"), ("orders", "coupon"), ("refunds", "reason")]:
        assert 0 < company.value(f"SELECT count({column}) / count(*) FROM {table}") < 1


def test_broken_carafes_in_the_north_sink_the_latest_may(company):
    may = LATEST_MAY[company.today]

    def total(table, day, month):
        return float(company.value(f"SELECT sum(amount) FROM {table} AND date_trunc('month', {day}) = '{month}'"))

    months = may.replace(month=4), may
    sold = [total("orders WHERE status = 'paid'", "ordered_at", month) for month in months]
    refunded = [total("refunds WHERE true", "refunded_at", month) for month in months]
    assert sold[1] == pytest.approx(sold[0], rel=0.05)
    assert sold[1] - refunded[1] < 0.9 * (sold[0] - refunded[0])

    worst, runner_up, *_ = company.rows(EXAMPLES["What were the biggest causes of refunds in May?"])
    assert worst[:3] == ("North", "Glass Carafe", "damaged in transit")
    assert worst[-1] > 10 * runner_up[-1]


def test_every_example_and_benchmark_has_an_answer(company):
    for question, sql in [*EXAMPLES.items(), *TRUTHS.items()]:
        rows = company.rows(sql)
        assert rows and rows[0][-1], question


@pytest.mark.parametrize(
    ("measure", "by_hand"),
    [
        ("net revenue", "SELECT sum(amount) - (SELECT sum(amount) FROM refunds) FROM orders WHERE status = 'paid'"),
        ("refund rate", "SELECT (SELECT sum(amount) FROM refunds) / sum(amount) FROM orders WHERE status = 'paid'"),
        ("cancellation rate", "SELECT avg((status = 'cancelled')::INTEGER) FROM orders"),
        (
            "active customers",
            "SELECT count(*) FROM customers WHERE id IN (SELECT customer_id FROM orders WHERE status = 'paid')",
        ),
        (
            "margin rate",
            "SELECT 1 - sum(quantity * cost) / sum(i.amount) FROM items i, orders o, products p "
            "WHERE o.id = order_id AND p.id = product_id AND status = 'paid'",
        ),
    ],
)
def test_a_measure_agrees_with_sql_written_by_hand(companies, measure, by_hand):
    company = companies[date(2026, 1, 1)]
    assert float(company.value(f"MEASURE: {measure}")) == pytest.approx(float(company.value(by_hand)))


def test_every_measure_compiles_by_each_of_its_dimensions(companies):
    dataset = companies[date(2026, 1, 1)].dataset
    catalog = dataset.measures
    requests = [
        MeasureRequest((measure.name,), (dimension.name,), period="last year")
        for measure in catalog.measures
        for dimension in dimensions_for(catalog, measure.facts)
    ]
    assert catalog.problems == {}
    assert len({dataset.written_out(str(request)) for request in requests}) > 150


def test_series_have_every_point(company):
    assert len(company.rows(EXAMPLES["Show net revenue by month for the last 12 months"])) == 12
    assert len(company.rows(EXAMPLES["Show daily orders for the last 90 days"])) == 90


def test_the_space_joins_along_the_foreign_keys(company):
    keys = company.rows(
        "SELECT table_name || '.' || constraint_column_names[1], referenced_table || '.' || referenced_column_names[1]"
        " FROM duckdb_constraints() WHERE constraint_type = 'FOREIGN KEY'"
    )
    assert set(keys) == {(join["from"], join["to"]) for join in SPACE["joins"]}


def test_sample_questions_need_no_model():
    assert set(SPACE["sample_questions"]) <= set(EXAMPLES)


def test_most_benchmarks_are_not_examples():
    assert len(TRUTHS) >= 30
    assert len(TRUTHS.keys() & EXAMPLES.keys()) <= 4
