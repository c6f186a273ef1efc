"""A result that differs from the truth only in rounding or extra columns is said to, and a space may accept it."""

import pytest

from core.benchmarks.grades import Grade, GradeCode, NearMiss
from core.benchmarks.grading import QueryRun, grade
from scripts.testbed.harness import COUNT

ROUNDING, EXTRA = NearMiss.ROUNDING, NearMiss.EXTRA_COLUMNS
BY_STATUS = "FROM orders GROUP BY status"


@pytest.fixture
def graded(shop_dataset):
    async def run(truth, model, accepted=()):
        queries = map(shop_dataset.check, (truth, model))
        return grade(*[QueryRun(query, await shop_dataset.run(query)) for query in queries], accepted)

    return run


@pytest.mark.parametrize(
    ("truth", "model", "ways", "said"),
    [
        ("SELECT 3.8387", "SELECT 3.84", {ROUNDING}, "only in rounding."),
        ("SELECT 3.8", "SELECT 3.8387::DOUBLE", {ROUNDING}, "only in rounding."),
        ("SELECT 3.8387", "SELECT 31, 3.8387", {EXTRA}, "only in extra columns."),
        (
            f"SELECT status, avg(amount) / 100 {BY_STATUS}",
            f"SELECT count(*), round(avg(amount) / 100, 2), status {BY_STATUS}",
            {ROUNDING, EXTRA},
            "only in rounding and extra columns.",
        ),
    ],
)
async def test_it_is_told_and_is_good_only_where_accepted(graded, truth, model, ways, said):
    strict = await graded(truth, model)
    assert strict.grade is Grade.BAD and said in strict.reason and said in strict.brief
    assert (await graded(truth, model, set(NearMiss) - {min(ways)})).grade is Grade.BAD
    lenient = await graded(truth, model, ways)
    assert (lenient.grade, lenient.code) == (Grade.GOOD, GradeCode.ACCEPTED_NEAR_MISS)


@pytest.mark.parametrize(
    ("truth", "model"),
    [
        ("SELECT 3.8387", "SELECT 3.83"),
        ("SELECT 3.8387", "SELECT 4"),
        ("SELECT 0.004", "SELECT 0.00"),
        ("SELECT 100234", "SELECT 100230"),
        ("SELECT 3.8387", "SELECT 31, 3.9"),
        ("SELECT 7, 7", "SELECT 7, 8, 9"),
        ("VALUES ('a', 1.234), ('b', 5.678)", "VALUES ('b', 1.23), ('a', 5.68)"),
    ],
)
async def test_another_value_is_never_accepted(graded, truth, model):
    verdict = await graded(truth, model, set(NearMiss))
    assert verdict.grade is not Grade.GOOD and "only in" not in verdict.reason


async def test_a_space_accepts_them_in_its_runs(cli, shop, model):
    model.respond = lambda _: "SELECT count(*), max(id) FROM orders"
    grades = []
    for accepted in ([], ["extra_columns"]):
        file = shop.file(benchmarks=[{"question": "How many?", "sql": COUNT}], benchmark_accepts=accepted)
        await cli("space", "apply", str(file))
        grades += [each["grade"] for each in (await cli.json("benchmark", "run", "sales"))["results"]]
    assert grades == ["bad", "good"]
