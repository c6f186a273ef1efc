"""Which chart a result gets, by default and on request."""

import pytest

from bot.slack.views.chart import chart_blocks, fits_chart_block, plot_of, png_chart
from core.answers.presenting.charts import ChartWish, wish_in
from scripts.testbed.fakes.slack.blockkit import check_message
from scripts.testbed.harness import BY_REGION, is_prose


def of_values(names, rows):
    return f"SELECT * FROM (VALUES {rows}) t({names})"


BY_CHANNEL = "MEASURE: revenue BY: channel"
FUNNEL = of_values("step, name, users", "(1, 'Visit', 1000), (2, 'Trial', 400), (3, 'Paid', 120)")
TRIANGLE = of_values(
    "cohort, size, month_0, month_1, month_2",
    "('2026-01', 90, 100, 60, 40), ('2026-02', 70, 100, 55, NULL), ('2026-03', 80, 100, NULL, NULL)",
)
LONG_TRIANGLE = of_values(
    "cohort, months_since, users",
    "('2026-01', 0, 9), ('2026-01', 1, 6), ('2026-01', 2, 4), ('2026-02', 0, 8), ('2026-02', 1, 5), ('2026-03', 0, 7)",
)
RATE = "SELECT channel, count(*) AS orders, 100.0 * count(coupon) / count(*) AS coupon_pct FROM orders GROUP BY 1"
MONTH_NAMES = of_values("month, total", "('April', 4), ('February', 2), ('January', 1), ('March', 3)")
LATEST_FIRST = of_values("month, total", "('Feb 2026', 4), ('Jan 2026', 3), ('Dec 2025', 2), ('Nov 2025', 1)")
MONTH_COLUMNS = of_values("shop, jan, feb, mar, apr, may", "('A', 1, 2, 3, 4, 5), ('B', 2, 3, 4, 5, 6)")
UNFINISHED = "MEASURE: revenue BY: month PERIOD: from 2026-10-01"


@pytest.mark.parametrize(
    ("sql", "kind", "labels", "series"),
    [
        (FUNNEL, "funnel", ["Visit", "Trial", "Paid"], ["Users"]),
        (TRIANGLE, "heatmap", ["Month 0", "Month 1", "Month 2"], ["Jan 2026", "Feb 2026", "Mar 2026"]),
        (LONG_TRIANGLE, "heatmap", ["0", "1", "2"], ["Jan 2026", "Feb 2026", "Mar 2026"]),
        (f"{RATE} ORDER BY 1", "bar", ["app", "phone", "web"], ["Coupon"]),
        (MONTH_NAMES, "line", ["January", "February", "March", "April"], ["Total"]),
        (LATEST_FIRST, "line", ["Nov 2025", "Dec 2025", "Jan 2026", "Feb 2026"], ["Total"]),
        (MONTH_COLUMNS, "line", ["Jan", "Feb", "Mar", "Apr", "May"], ["A", "B"]),
        (UNFINISHED, "line", ["Oct 2026", "Nov 2026", "Dec 2026", "Jan 2027 (so far)"], ["Revenue"]),
    ],
)
async def test_the_usual_chart(run, sql, kind, labels, series):
    plot = plot_of(await run(sql))
    assert (plot.kind, plot.labels, list(plot.series)) == (kind, labels, series)


async def test_an_id_is_not_drawn(run):
    assert (await run(of_values("login, userid", "('ash', 120045), ('elm', 120046), ('oak', 120047)"))).chart is None


async def test_a_single_number_is_a_big_figure_with_its_change(run):
    figure, change = chart_blocks(plot_of(await run("MEASURE: revenue PERIOD: last month COMPARE: previous")))
    assert figure["text"]["text"] == "$676,294.54" and change["elements"][0]["text"] == "Revenue · ▲ 5.0% on November"


@pytest.mark.parametrize(
    ("sql", "kind", "is_native"),
    [
        (BY_CHANNEL, "pie", True),
        (BY_CHANNEL, "line", True),
        (BY_CHANNEL, "funnel", False),
        ("MEASURE: revenue BY: quarter PERIOD: last year", "area", True),
        ("MEASURE: revenue BY: quarter, channel PERIOD: last year", "stacked", False),
        ("MEASURE: revenue BY: region, channel", "heatmap", False),
        ("MEASURE: revenue, orders BY: region", "scatter", False),
    ],
)
async def test_each_kind_can_be_asked_for_and_drawn(run, sql, kind, is_native):
    plot = plot_of(await run(sql, chart=ChartWish(kind, is_asked=True)))
    assert (plot.kind, fits_chart_block(plot)) == (kind, is_native)
    if is_native:
        check_message(chart_blocks(plot))
    else:
        assert png_chart(plot).startswith(b"\x89PNG")


@pytest.mark.parametrize(
    ("sql", "kind", "note"),
    [
        ("MEASURE: average order value BY: channel", "pie", "a pie chart: its rows do not add up to a whole."),
        (BY_CHANNEL, "stacked", "a stacked chart: it needs a second thing to break the figures down by."),
        (BY_CHANNEL, "scatter", "a scatter plot: it needs two figures in each of several rows."),
    ],
)
async def test_what_cannot_be_drawn_is_said_to_whoever_asked(run, sql, kind, note):
    asked = await run(sql, chart=ChartWish(kind, is_asked=True))
    assert asked.chart.kind == "bar" and asked.notes == (f"I cannot draw this as {note}",)
    assert (await run(sql, chart=ChartWish(kind))).notes == ()


@pytest.mark.parametrize(
    ("question", "kind"),
    [
        ("revenue by region as a pie", "pie"),
        ("as a line chart, not a bar chart", "line"),
        ("stacked bar chart please", "stacked"),
        ("scatter plot of price and units", "scatter"),
        ("apple pie sales by product line and area", None),
        ("who is registered as a bar owner?", None),
    ],
)
def test_a_chart_is_asked_for_by_name(question, kind):
    assert wish_in(question) == (ChartWish(kind, is_asked=True) if kind else None)


async def test_the_model_picks_a_chart_and_the_asker_overrules_it_for_good(bot, model):
    def kind_of(answer):
        return answer.blocks_of("data_visualization")[0]["chart"]["type"]

    model.respond = lambda body: "North made {B2}.\nCHART: pie" if is_prose(body) else BY_REGION
    assert kind_of(await bot.ask("How does revenue split by region?")) == "pie"
    answer = await bot.ask("Revenue by region as a line chart")
    await bot.click(answer, "Refresh data")
    assert kind_of(answer) == "line"
