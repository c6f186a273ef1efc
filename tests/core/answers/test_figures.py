import pytest

from core.answers.presenting.claims import supported
from core.sql.results import Heading, Kind, Result

REGIONS = Result(
    (Heading("region", Kind.TEXT), Heading("revenue", Kind.DECIMAL), Heading("margin", Kind.FLOAT)),
    (("North", "1234567.89", 0.256), ("South", "20400.00", -0.031), ("Route 66", "815.50", 0.1)),
)
MONTHS = Result(
    (Heading("month", Kind.DATE), Heading("orders", Kind.INTEGER)), (("2026-03-01", 410), ("2026-04-01", 377))
)
IN_2025 = "YEAR(ordered_at) = 2025"


@pytest.mark.parametrize(
    "prose",
    [
        "North leads with 1,234,567.89, and South has 20,400.",
        "North made about 1.2 million in 2025.",
        "North made 1.23M at a margin of 25.6%.",
        "South lost 3.1%.",
        "North sold more than South.",
        "We made 20,400 in the South and 815.50 on Route 66.",
        "The top 3 are North, South and Route 66.",
        "North had a total of 1,234,567.89.",
        "South had a margin of -3.1%.",
        "Of the three regions, Route 66 is lowest at 815.50.",
        "North is the highest, followed by South and Route 66.",
        "Le Nord réalise 1 234 567,89.",
        "Der Norden erzielte 1.234.567,89.",
        "Northの売上は約123万です。",
    ],
)
def test_true_prose_stands(prose):
    assert supported(prose, REGIONS, IN_2025, "revenue by region")


@pytest.mark.parametrize(
    "prose",
    [
        "North made 1,234,568.89.",
        "Revenue was 1,255,783.39 in total.",
        "North made 1.3 million.",
        "North made 1.2 billion.",
        "North made 1,234,567.89 in 2024.",
        "North made 1,234,567.89 in March.",
        "North made 1,234,567.89 in Q3.",
        "North made 1,234,567.89 last month.",
        "North made 1,234,567.89 on Mondays, or rather on Monday.",
        "South made 1,234,567.89.",
        "South had the highest revenue.",
        "North had the lowest revenue.",
        "South had a margin of 3.1%.",
        "South made 20.400 in the year.",
        "North made twice as much as South.",
        "There are five regions.",
        "Revenue grew by 3%.",
        "South, with 1,234,567.89, leads North, with 20,400.",
        "The top region is South, at 1,234,567.89.",
        "South and North made 1,234,567.89 and 20,400 respectively.",
        "Total revenue is 1,234,567.89.",
        "South had 3 orders.",
        "The best region is South.",
        "South sold more than North.",
        "North had revenue of 0.256.",
        "North made $1,234,567.89.",
        "South grew 20,400%.",
        "North made up 98% of revenue.",
    ],
)
def test_false_prose_is_dropped(prose):
    assert not supported(prose, REGIONS, IN_2025, "revenue by region last month in 2024")


@pytest.mark.parametrize(
    ("prose", "holds"),
    [
        ("There were 410 orders in March 2026 and 377 in April.", True),
        ("Orders peaked on 2026-03-01 at 410.", True),
        ("Il y a eu 377 commandes en avril.", True),
        ("There were 377 orders in March.", False),
        ("There were 410 orders in May.", False),
        ("There were 410 orders on 2026-03-02.", False),
        ("Il y a eu 377 commandes en juin.", False),
        ("There were 410 orders from March 1, 2026.", True),
        ("2026年3月は410件です。", True),
        ("There were 410 orders on 4 March.", False),
        ("Orders fell by 2.", False),
        ("Orders fell by 33.", False),
        ("Orders fell by 4.", False),
    ],
)
def test_periods(prose, holds):
    assert supported(prose, MONTHS, "", "orders by month") == holds


@pytest.mark.parametrize(
    ("prose", "holds"),
    [
        ("There were 5 orders over 100 in 2025, with revenue of 1,560.75.", True),
        ("There is 1 order.", False),
        ("There are no orders.", False),
        ("There are 100 orders.", False),
        ("There were 5 orders in 2026.", False),
        ("There were 1,560.75 orders and revenue of 5.", False),
    ],
)
def test_one_row(prose, holds):
    result = Result((Heading("orders", Kind.INTEGER), Heading("revenue", Kind.DECIMAL)), ((5, "1560.75"),))
    assert supported(prose, result, "amount > 100 day >= '2025-01-01' day < '2026-01-01'", "How many?") == holds


def test_a_relative_period_stands_when_it_was_asked_and_the_query_is_relative():
    prose, relative = "North made 1,234,567.89 last month.", "ordered_at >= CURRENT_DATE - INTERVAL '1' MONTH"
    assert supported(prose, REGIONS, relative, "Revenue last month?")
    assert not supported(prose, REGIONS, relative, "Revenue lately?")


def test_prose_from_part_of_a_result_gives_no_total():
    assert not supported("In total, revenue is 815.50.", REGIONS, "", "", partial=True)
