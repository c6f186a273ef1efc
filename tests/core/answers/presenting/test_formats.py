"""How cells and headers are written, and how a format follows a column through SQL."""

import subprocess
import sys
from decimal import Decimal

import pytest

from core.answers.presenting.formats import ColumnFormat, formatted_rows
from core.answers.presenting.titles import title_of
from core.sql.results import Heading, Kind, Meaning, Purpose
from tests.support import paths


@pytest.mark.parametrize(
    ("name", "kind", "format", "cells", "shown"),
    [
        ("x", Kind.FLOAT, "USD", [1200.0, -0.5, None], ["$1,200.00", "-$0.50", "–"]),
        ("x", Kind.FLOAT, "JPY", [1200.4], ["¥1,200"]),
        ("x", Kind.DECIMAL, "CHF", ["20.00"], ["CHF\u00a020.00"]),
        ("x", Kind.FLOAT, "EUR", [12.0, 0.004], ["€12.000", "€0.004"]),
        ("x", Kind.FLOAT, "percent", [0.06771, 0.5], ["6.8%", "50.0%"]),
        ("x", Kind.FLOAT, "percent", [0.99996, 0.5], ["99.996%", "50.000%"]),
        ("x", Kind.FLOAT, "percent", [0.00001234, 0.5], ["0.001%", "50.000%"]),
        ("uptime", Kind.FLOAT, "", [0.99996], ["0.99996"]),
        ("x", Kind.FLOAT, "", [1.5, 2.25, 3.0], ["1.50", "2.25", "3.00"]),
        ("x", Kind.FLOAT, "", [0.1 + 0.2], ["0.3"]),
        ("x", Kind.FLOAT, "integer", [1234.6], ["1,235"]),
        ("x", Kind.DECIMAL, "USD", ["1" * 36 + ".25"], ["$" + ",".join(["111"] * 12) + ".25"]),
        ("x", Kind.FLOAT, "USD", ["NaN", 1.5e300], ["NaN", "1.5e+300"]),
        ("userid", Kind.INTEGER, "", [120045], ["120045"]),
        ("paid", Kind.INTEGER, "", [120045], ["120,045"]),
        ("x", Kind.INTEGER, "id", [120045], ["120045"]),
        ("x", Kind.TIMESTAMP, "month", ["2026-03-01 00:00:00+00"], ["Mar 2026"]),
    ],
)
def test_a_column(name, kind, format, cells, shown):
    column = Heading(name, kind, Meaning(format))
    assert formatted_rows([column], [(cell,) for cell in cells]) == [[text] for text in shown]


@pytest.mark.parametrize(
    ("kind", "format", "values", "said"),
    [
        (Kind.DECIMAL, "USD", ["676294.54", "1405962.37", "-25346.62"], ["$676K", "$1.41M", "-$25.3K"]),
        (Kind.DECIMAL, "USD", ["999999.99", "6693.98", "147.6"], ["$1M", "$6,694", "$147.60"]),
        (Kind.DECIMAL, "USD", ["49990.00", "50000.00"], ["$49,990", "$50,000"]),
        (Kind.INTEGER, "", ["52024", "3456789"], ["52,024", "3.46M"]),
        (Kind.FLOAT, "percent", ["0.0416", "0.99996"], ["4.2%", "99.996%"]),
        (Kind.FLOAT, "percent", ["0.0416", "0.0419"], ["4.16%", "4.19%"]),
    ],
)
def test_figures_in_a_sentence_are_short_and_never_falsely_equal(kind, format, values, said):
    column = Heading("x", kind, Meaning(format, purpose=Purpose.MEASURE))
    assert ColumnFormat(column).briefly(*map(Decimal, values)) == said


@pytest.mark.parametrize(
    ("name", "format", "title"),
    [
        ("churn_rate_pct", "percent_of_100", "Churn rate"),
        ("churn_rate_pct", "", "Churn rate %"),
        ("avg_mrr", "", "Average MRR"),
        ("customerId", "", "Customer ID"),
        ("count_star()", "", "Count"),
        ("sum(o.amount)", "", "Total amount"),
        ("iPhone sales", "", "iPhone sales"),
    ],
)
def test_a_header(name, format, title):
    assert title_of(Heading(name, Kind.FLOAT, Meaning(format))) == title


@pytest.mark.parametrize(
    ("expression", "format"),
    [
        ("round(avg(amount), 2) AS x", "USD"),
        ("coalesce(sum(CASE WHEN status = 'paid' THEN amount ELSE 0 END), 0) AS x", "USD"),
        ("sum(amount) / nullif(count(*), 0) AS x", "USD"),
        ("MEASURE(revenue) - (SELECT sum(amount) FROM refunds) AS x", "USD"),
        ("sum(amount) / 1000 AS revenue", ""),
        ("sum(amount * random()) AS x", ""),
        ("count(amount) AS revenue", ""),
        ("max(customer_id) AS x", "id"),
        ("count(DISTINCT customer_id) AS x", ""),
        ("count(coupon) / count(*) AS coupon_rate", "percent"),
        ("count(coupon) / count(*) AS coupon_pct", "percent"),
        ("round(100.0 * count(coupon) / count(*), 1) AS coupon_rate", "percent_of_100"),
        ("avg(CASE WHEN coupon IS NULL THEN 100.0 ELSE 0 END) AS pct", "percent_of_100"),
        ("1000.0 * count(coupon) / count(*) AS coupon_rate", ""),
        ("count(*) / count(DISTINCT customer_id) AS order_rate", ""),
        ("sum(amount) / count(*) AS hourly_rate", "USD"),
    ],
)
async def test_a_format_follows_an_expression(run, expression, format):
    outcome = await run(f"SELECT {expression} FROM orders")
    assert outcome.result.columns[0].meaning.format == format


@pytest.mark.parametrize(
    ("sql", "shown"),
    [
        ("SELECT * FROM (SELECT price AS p FROM products WHERE name = 'Burr Grinder')", "$"),
        ("SELECT sum(x) FROM (SELECT amount AS x FROM orders UNION ALL SELECT -amount FROM refunds)", "$"),
        ("SELECT max(date_trunc('quarter', ordered_at)) FROM orders WHERE year(ordered_at) = 2026", "Q4 2026"),
        ("SELECT max(strftime(ordered_at, '%Y-%m')) AS month FROM orders", "Jan 2027"),
        ("SELECT max(ordered_at) AS month FROM orders", "2027-01-02"),
        ("MEASURE: revenue BY: fiscal_quarter PERIOD: December 2026", "Q4 FY2027"),
        ("MEASURE: revenue / orders", "$"),
    ],
)
async def test_a_format_follows_a_query(run, sql, shown):
    result = (await run(sql)).result
    assert formatted_rows(result.columns, result.rows)[0][0].startswith(shown)


def test_babel_is_not_imported_until_it_is_needed():
    script = "import sys, bot.cli.display, core.engine; sys.exit('babel' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", script], cwd=paths.ROOT).returncode == 0
