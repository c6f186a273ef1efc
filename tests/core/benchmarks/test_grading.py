"""Grades and their reasons, from SQL that passes the guard and runs on a real warehouse."""

import json
import os
import random
import subprocess
import sys
from decimal import ROUND_HALF_UP, Context, Decimal
from itertools import permutations

import pytest
from hypothesis import assume, given, settings
from hypothesis import strategies as st

from core.benchmarks.differences import Difference, DifferenceKind, differences
from core.benchmarks.grades import Caveat, Grade, GradeCode
from core.benchmarks.grading import QueryRun, fingerprint, grade
from core.benchmarks.judge import judge
from core.errors import QueryError
from core.sql.grant import Grant, GrantedTable
from core.sql.guard import guard
from core.sql.results import Heading, Kind, Result
from core.sql.values import infer_kind, to_cell
from core.store.tables import trials
from tests.support import paths
from tests.support.warehouses import make, opened

CASES = [json.loads(line) for line in (paths.CASES / "grading.jsonl").read_text().splitlines()]
TABLES = {
    "orders": GrantedTable("main", "orders", ("id", "customer_id", "amount", "status")),
    "customers": GrantedTable("main", "customers", ("id", "name", "region")),
}
REGIONS = "FROM (VALUES ('north', 71), ('south', 72), ('west', 73), ('east', 74)) t(region, n)"

seeded = settings(derandomize=True, deadline=None, database=None, max_examples=150)


def check(sql, dialect="duckdb", **parameters):
    return guard(sql, Grant(dialect, "UTC", TABLES), parameters)


async def attempt(warehouse, sql, max_rows):
    query = None
    try:
        query = check(sql, warehouse.dialect) if sql else None
        return QueryRun(query, query and await warehouse.run(query, max_rows))
    except QueryError as error:
        return QueryRun(query, error=str(error))


@pytest.fixture
def graded(tmp_path):
    async def run(truth, model, suffix="duckdb", max_rows=1_000_000):
        path = tmp_path / f"empty.{suffix}"
        async with opened(path if path.exists() else make(path, "CREATE TABLE t (n INT)"), "Europe/Paris") as warehouse:
            return grade(await attempt(warehouse, truth, max_rows), await attempt(warehouse, model, max_rows))

    return run


def result(rows, name="c"):
    columns = [Heading(f"{name}{at}", infer_kind(cells)) for at, cells in enumerate(zip(*rows, strict=True))]
    return Result(tuple(columns), tuple(tuple(map(to_cell, row)) for row in rows))


def by_rows(truth, model):
    return grade(QueryRun(check("SELECT 1"), result(truth)), QueryRun(check("SELECT 2"), result(model, "other")))


def shuffled(rows, chance):
    order = chance.sample(range(len(rows[0])), len(rows[0]))
    return [[row[at] for at in order] for row in chance.sample(rows, len(rows))]


@pytest.mark.parametrize("case", CASES, ids=lambda case: case["name"])
async def test_cases(graded, case):
    verdict = await graded(case["truth_sql"], case["model_sql"])
    assert verdict.grade == case["expect"], (case["why"], verdict.reason)
    # No case may pass only because its SQL did not run.
    assert verdict.code not in (GradeCode.TRUTH_REFUSED, GradeCode.NO_RESULT)
    assert (verdict.code in (GradeCode.TRUTH_FAILED, GradeCode.MODEL_SQL_FAILED)) == ("error" in case["name"])


@pytest.mark.parametrize(
    ("truth", "model", "expected"),
    [
        ("select RANDOM() as R -- why not", "SELECT random()\n  AS r;", "good"),
        ("SELECT 1234.5", "SELECT round(1234.5)", "good"),
        ("SELECT 1234.50", "SELECT 1234.4999999999998::DOUBLE", "good"),
        ("SELECT true", "SELECT 1", "bad"),
        ("SELECT '7'", "SELECT 7", "bad"),
        ("SELECT 'NaN'", "SELECT 'NaN'::DOUBLE", "bad"),
        ("SELECT -1", "SELECT -2", "bad"),  # Python gives these one hash.
        ("SELECT 12341::BIGNUM", "SELECT 12341", "good"),
        ("SELECT 12341::DECIMAL(9, 0)", "SELECT 12342", "bad"),
        ("SELECT repeat('9', 400)::BIGNUM", "SELECT 'inf'::DOUBLE", "bad"),
        ("SELECT NULL::INT", "SELECT NULL::TEXT", "good"),
        ("SELECT DATE '2024-03-01'", "SELECT TIMESTAMPTZ '2024-03-01'", "good"),
        ("SELECT '2024-03-01 00:00:00'", "SELECT TIMESTAMP '2024-03-01'", "good"),
        ("SELECT DATE '2024-03-01'", "SELECT TIMESTAMP '2024-03-01 00:00:01'", "bad"),
        ("SELECT 12341, 12342", "SELECT 12341.0, 12341", "good"),
    ],
)
async def test_cells(graded, truth, model, expected):
    verdict = await graded(truth, model)
    assert verdict.grade == expected
    assert verdict.code in (GradeCode.SAME_SQL, GradeCode.SAME_RESULT, GradeCode.VALUE_DIFFERS)


@pytest.mark.parametrize(
    ("truth", "model", "expected"),
    [
        ("(1), ('a'), (NULL), (2.50001), (x'00')", "(x'00'), (2.5), (NULL), ('a'), (1.0)", "good"),
        ("(100234), ('a')", "('a'), (100235)", "review"),
        ("(100234), ('a')", "('a'), (100235.0)", "good"),
        ("(1), ('a')", "('1'), ('a')", "review"),
        ("(2.5), ('a')", "('2.500e+00'), ('a')", "review"),
        ("(1), (2.5)", "(2.5), (1.0)", "good"),
        ("('2024-03-01'), ('2024-03-02 10:00:00')", "('2024-03-02T10:00:00.000'), ('2024-03-01 00:00:00')", "good"),
    ],
)
async def test_sqlite_columns_may_mix_types(graded, truth, model, expected):
    verdict = await graded(f"SELECT * FROM (VALUES {truth})", f"SELECT * FROM (VALUES {model})", "sqlite")
    assert verdict.grade == expected
    assert verdict.code in (GradeCode.SAME_RESULT, GradeCode.ROWS_DIFFER)


@pytest.mark.parametrize(
    ("truth", "model", "expected", "code"),
    [
        ("", "", "bad", GradeCode.NO_QUERY),
        ("", "SELECT * FROM salaries", "bad", GradeCode.NO_RESULT),
        ("SELECT nope", "SELECT nope", "bad", GradeCode.MODEL_SQL_FAILED),
        ("", "SELECT 1 WHERE false", "review", GradeCode.NO_TRUTH),
        ("DROP TABLE orders", "SELECT 1", "review", GradeCode.TRUTH_REFUSED),
        ("SELECT 1", "SELECT 1 WHERE false", "bad", GradeCode.EMPTY_RESULT),
        ("SELECT 1 WHERE false", "SELECT 1", "review", GradeCode.EMPTY_TRUTH),
        ("SELECT 1", "SELECT 1, 2", "bad", GradeCode.EXTRA_COLUMNS),
        ("SELECT 1, 2", "SELECT 1", "review", GradeCode.MISSING_COLUMNS),
    ],
)
async def test_codes(graded, truth, model, expected, code):
    verdict = await graded(truth, model)
    assert (verdict.grade, verdict.code) == (expected, code)


@pytest.mark.parametrize(
    ("truth", "model", "expected", "reason"),
    [
        ("", "SELECT * FROM salaries", "bad", 'There is no result. The answer says: The table "salaries"'),
        (f"SELECT n AS total {REGIONS}", f"SELECT region, n {REGIONS}", "bad", "Extra column `region`"),
        (f"SELECT n AS total {REGIONS}", f"SELECT -n AS a, n / 1 AS b {REGIONS} LIMIT 2", "bad", "Extra column `a`"),
        (f"SELECT * {REGIONS}", f"SELECT n AS total {REGIONS}", "review", "Missing column `region`"),
        (f"SELECT * {REGIONS}", f"SELECT * {REGIONS} LIMIT 1", "review", "3 rows missing, for example ('south', 72)."),
        (f"SELECT * {REGIONS} LIMIT 3", f"SELECT * {REGIONS}", "review", "1 extra row, for example ('east', 74)."),
        (f"SELECT * {REGIONS}", f"SELECT n + 9, region {REGIONS}", "review", "Values differ in column `n`."),
        ("SELECT 1.50", "SELECT '1.50'", "bad", "The model gave '1.50', and the truth 1.50."),
    ],
)
async def test_a_reason_names_what_differs(graded, truth, model, expected, reason):
    verdict = await graded(truth, model)
    assert verdict.grade == expected
    assert reason in verdict.reason


@pytest.mark.parametrize(
    ("truth", "model", "said"),
    [
        ("SELECT 100234", "SELECT 100235", True),
        ("SELECT 100234", "SELECT 100334", False),
        ("SELECT 100234 AS a, 200234 AS b", "SELECT 200235 AS c, 100235 AS d", True),
        ("SELECT 100234, 'a'", "SELECT 100235, 'b'", False),
    ],
)
async def test_reason_says_when_only_whole_numbers_deny_good(graded, truth, model, said):
    verdict = await graded(truth, model)
    assert verdict.grade != Grade.GOOD
    assert (verdict.caveat is Caveat.WHOLE_NUMBERS) == said
    assert [Caveat.WHOLE_NUMBERS.value in text for text in (verdict.reason, verdict.brief)] == [said, said]


@pytest.mark.parametrize(
    ("truth", "model", "value"),
    [
        ("SELECT 71", "SELECT 72", "71"),
        (f"SELECT * {REGIONS}", f"SELECT region, n + 1 {REGIONS}", "north"),
        ("SELECT 1", f"SELECT region::INT {REGIONS}", "north"),
        (f"SELECT region::INT {REGIONS}", "SELECT 1", "north"),
        ("SELECT 71", f"PIVOT (SELECT * {REGIONS}) ON region USING sum(n)", "east"),
    ],
)
async def test_brief_holds_no_values(graded, truth, model, value):
    verdict = await graded(truth, model)
    assert value in verdict.reason
    assert value not in verdict.brief


@pytest.mark.parametrize(("truth", "model"), [(3, 2), (2, 3), (3, 4)])
async def test_truncated_results_are_never_good_by_rows(graded, truth, model):
    verdict = await graded(f"SELECT * FROM range({truth})", f"SELECT * FROM range({model})", max_rows=2)
    assert (verdict.grade, verdict.code) == (Grade.REVIEW, GradeCode.TRUNCATED)


async def test_results_too_large_for_an_answer_are_graded_in_full(graded):
    large = "SELECT i, repeat('x', 1000000) FROM range(21) t(i)"
    assert (await graded(large, f"{large} WHERE i >= 0")).grade == "good"


def test_reasons_stay_short():
    columns = tuple(Heading(f"{at}" * 200, Kind.INTEGER) for at in range(30))
    truth, model = (Result(columns, ((10**60 + more,) * 30,) * 1000) for more in (0, 1))
    verdict = grade(QueryRun(check("SELECT 1"), truth), QueryRun(check("SELECT 2"), model))
    assert verdict.caveat is Caveat.WHOLE_NUMBERS
    assert len(verdict.reason) <= 420
    assert len(grade(QueryRun(), QueryRun(error="x" * 5000)).reason) <= 400


def rings(*sizes):
    """Every row and every column holds two ones, so nothing but the whole tells one from another."""
    width, starts = sum(sizes), [sum(sizes[:at]) for at in range(len(sizes))]
    edges = [
        (start + i, start + (i + 1) % size) for start, size in zip(starts, sizes, strict=True) for i in range(size)
    ]
    return [[int(at in edge) for at in range(width)] for edge in edges]


def test_many_columns_that_look_alike():
    chance = random.Random(1)
    flags = [list(row) for row in zip(*(chance.sample([0, 1] * 100, 200) for _ in range(60)), strict=True)]
    for rows in (flags, rings(40), [[0] * 300] * 3):
        assert by_rows(rows, shuffled(rows, chance)).grade == "good"
    assert by_rows(rings(40), rings(20, 20)).grade == "review"


def test_search_for_an_order_of_columns_gives_up_and_says_so():
    verdict = by_rows(rings(*[3] * 12, 6), rings(*[3] * 14))
    assert (verdict.grade, verdict.caveat) == (Grade.REVIEW, Caveat.COLUMNS_TOO_ALIKE)


VALUES = [
    st.integers(-2, 2),
    st.integers(),
    st.floats(),
    st.decimals(-(10**9), 10**9, places=2),
    st.text("ab 1", max_size=2),
    st.booleans(),
    st.dates(),
    st.integers(0, 2) | st.floats(0, 2) | st.text("1a", max_size=1),
]
tables = st.lists(st.sampled_from(VALUES), min_size=1, max_size=6).flatmap(
    lambda columns: st.lists(st.tuples(*(st.none() | values for values in columns)), min_size=1, max_size=8)
)
chances = st.integers(0, 1000).map(random.Random)


@seeded
@given(tables, chances)
def test_shuffling_rows_and_columns_keeps_good(rows, chance):
    assert by_rows(rows, shuffled(rows, chance)).grade == "good"


@seeded
@given(tables, chances)
def test_changing_a_cell_beyond_the_tolerance_is_never_good(rows, chance):
    changed = shuffled(rows, chance)
    cell = changed[0][0]
    if type(cell) in (int, float, Decimal) and 1e-300 < abs(cell) < 1e300:
        changed[0][0] = cell + (abs(cell) // 900 + 1 if isinstance(cell, int) else cell / 900)
    else:
        changed[0][0] = "changed"
    assert by_rows(rows, changed).grade != "good"


@seeded
@given(st.integers(-99999, 99999), st.integers(-9, 9), st.integers(-12, 12))
def test_numbers_round_as_decimals_do(digits, step, exponent):
    truth, model = Decimal(digits).scaleb(exponent), Decimal(digits + step).scaleb(exponent)
    rounding = Context(prec=4, rounding=ROUND_HALF_UP)
    assert (by_rows([[truth]], [[float(model)]]).grade == "good") == (rounding.plus(truth) == rounding.plus(model))


@seeded
@given(st.lists(st.lists(st.integers(-2, 0), min_size=4, max_size=4), min_size=2, max_size=4), chances)
def test_search_agrees_with_trying_every_order_of_columns(rows, chance):
    other = shuffled(rows, chance)
    other[0][0], other[1][0] = other[1][0], other[0][0]
    assume(other != rows)
    same = any(sorted([row[at] for at in order] for row in other) == sorted(rows) for order in permutations(range(4)))
    assert (by_rows(rows, other).grade == "good") == same


def test_fingerprint_ignores_row_order_names_and_float_noise():
    truth, model = [("a", 0.3), (None, 2.0)], [("b", 1.0)]
    known = fingerprint(result(truth), result(model))
    assert fingerprint(result([(None, 2.0), ("a", 0.1 + 0.2)], "x"), result(model, "y")) == known
    others = [(model, truth), (truth, model * 2), (truth, [("b", 1.00001)]), (truth[:1], truth[1:] + model)]
    assert known not in {fingerprint(result(ours), result(theirs)) for ours, theirs in others}


def test_fingerprint_is_the_same_in_another_process():
    one = result([("a", 1), ("b", None)])
    code = (
        "from core.benchmarks.grading import fingerprint; from core.sql.results import *; "
        "one = Result((Heading('', Kind.TEXT), Heading('', Kind.INTEGER)), (('a', 1), ('b', None))); "
        "print(fingerprint(one, one), end='')"
    )
    environment = os.environ | {"PYTHONHASHSEED": "7"}
    printed = subprocess.check_output([sys.executable, "-c", code], env=environment, cwd=paths.ROOT)
    assert printed.decode() == fingerprint(one, one)


JOINED = "FROM orders o JOIN customers c ON c.id = o.customer_id"


@pytest.mark.parametrize(
    ("truth", "model", "expected"),
    [
        ("SELECT o.amount AS a FROM orders o", 'select "AMOUNT"\nfrom Orders', []),
        (
            "WITH t AS (SELECT sum(amount) AS s FROM orders) SELECT s FROM t",
            "WITH u AS (SELECT sum(amount) AS total FROM orders) SELECT total FROM u",
            [],
        ),
        (
            f"SELECT c.region, sum(o.amount) AS s {JOINED} WHERE o.status = 'paid' AND amount > 5 "
            "GROUP BY 1 HAVING s > 9",
            "SELECT region AS r, SUM(amount) FROM customers, orders WHERE customer_id = customers.id AND 5 < amount "
            "GROUP BY r HAVING sum(amount) > 9",
            ["Only the truth filters on `status = 'paid'`."],
        ),
        (
            "SELECT count(*) FROM orders WHERE status = 'Paid'",
            "SELECT count(1) FROM orders WHERE status = 'paid'",
            ["The truth filters on `status = 'Paid'`; the model filters on `status = 'paid'`."],
        ),
        (
            "SELECT sum(amount) AS amount FROM orders WHERE amount > 1",
            f"SELECT avg(amount) {JOINED} WHERE amount > 1",
            [
                "Only the model reads `customers`.",
                "Only the model joins on `customer_id = id`.",
                "The truth computes `sum(amount)`; the model computes `avg(amount)`.",
            ],
        ),
        (
            f"SELECT count(DISTINCT c.id) {JOINED}",
            f"SELECT count(DISTINCT o.id) {JOINED.replace('JOIN', 'LEFT OUTER JOIN')}",
            [
                "The truth computes `count(DISTINCT customers.id)`; the model computes `count(DISTINCT orders.id)`.",
                "Only the model uses `LEFT JOIN customers`.",
            ],
        ),
        (
            "SELECT status, count(*) FROM orders GROUP BY ALL",
            "SELECT status, id, count(*) FROM orders GROUP BY status, 2",
            ["Only the model groups by `id`."],
        ),
        ("SELECT DISTINCT id FROM orders", "SELECT id FROM orders ORDER BY id", ["Only the truth uses `DISTINCT`."]),
        (
            "SELECT amount AS a FROM orders ORDER BY a DESC LIMIT 5",
            "SELECT amount FROM orders ORDER BY 1 LIMIT 3",
            [
                "The truth uses `LIMIT 5`; the model uses `LIMIT 3`.",
                "The truth picks its rows by `amount DESC`; the model picks its rows by `amount`.",
            ],
        ),
        (
            "WITH t AS (SELECT sum(amount) AS s FROM orders) SELECT s / 100 FROM t",
            "SELECT sum(amount) FROM orders",
            ["The truth selects `sum(amount) / 100`; the model selects `sum(amount)`."],
        ),
        (
            "SELECT 1 UNION SELECT 1",
            "SELECT 1 UNION ALL SELECT 1",
            ["The truth uses `UNION`; the model uses `UNION ALL`."],
        ),
        ("SELECT id FROM orders ORDER BY id", "SELECT id FROM orders", ["Only the truth sorts by `id`."]),
    ],
)
def test_differences(truth, model, expected):
    assert [difference.text for difference in differences(check(truth), check(model))] == expected


@pytest.mark.parametrize(
    ("truth", "model", "kind"),
    [
        ("SELECT 1 FROM orders", "SELECT 1 FROM customers", DifferenceKind.TABLES),
        (f"SELECT 1 {JOINED}", f"SELECT 1 {JOINED.replace('o.customer_id', 'o.id')}", DifferenceKind.JOINS),
        (f"SELECT 1 {JOINED}", f"SELECT 1 {JOINED.replace('JOIN', 'LEFT JOIN')}", DifferenceKind.JOINS),
        ("SELECT id FROM orders WHERE status = 'joined'", "SELECT id FROM orders", DifferenceKind.FILTERS),
        ("SELECT sum(id) FILTER (WHERE id > 1) FROM orders", "SELECT sum(id) FROM orders", DifferenceKind.FILTERS),
        ("SELECT 'threads' FROM orders", "SELECT id FROM orders", DifferenceKind.OTHER),
    ],
)
def test_the_kind_of_a_difference_does_not_depend_on_the_words_that_it_quotes(truth, model, kind):
    (difference,) = differences(check(truth), check(model))
    assert difference.kind is kind
    assert Difference.load(json.loads(json.dumps(difference.stored()))) == difference


def test_a_difference_that_was_stored_as_a_sentence_still_has_a_kind():
    sentence = "Only the truth filters on `status = 'paid'`."
    assert Difference.load(sentence) == Difference(DifferenceKind.FILTERS, sentence)


def test_differences_show_the_values_of_parameters():
    sql = "SELECT id FROM orders WHERE status = :status"
    assert "`status = 'open'`" in differences(check(sql, status="paid"), check(sql, status="open"))[0].text


def test_differences_are_never_empty_for_queries_that_differ():
    twice = "SELECT {}.amount FROM orders a JOIN orders b ON a.id = b.customer_id"
    assert "put together differently" in differences(check(twice.format("a")), check(twice.format("b")))[0].text


TIED = "FROM (VALUES ('a', 1), ('b', 2), ('c', 2)) t(name, price)"


@pytest.mark.parametrize(
    ("truth", "model", "differs"),
    [
        ("ORDER BY price DESC", "ORDER BY price", True),
        ("ORDER BY 2 DESC", "", True),
        ("ORDER BY -price, name", "ORDER BY price DESC, name DESC", True),
        ("ORDER BY t.price, name", "ORDER BY price, name DESC", True),
        ("ORDER BY price DESC", "ORDER BY price DESC, name DESC", False),
        ("ORDER BY t.price DESC", "ORDER BY price DESC, name", False),
        ("ORDER BY -price, name", "ORDER BY price DESC, name", False),
        ("", "ORDER BY price DESC", False),
    ],
)
async def test_the_reason_says_when_a_sorted_truth_has_another_order(graded, truth, model, differs):
    verdict = await graded(f"SELECT name, t.price AS cost {TIED} {truth}", f"SELECT price, name {TIED} {model}")
    assert (verdict.grade, verdict.caveat is Caveat.OTHER_ORDER) == (Grade.GOOD, differs)


@pytest.mark.parametrize(
    ("report", "code"),
    [("", GradeCode.EMPTY_REPORT), (" … [1]", GradeCode.EMPTY_REPORT), ("Sales are fine.", GradeCode.UNCITED_REPORT)],
)
async def test_no_judge_can_pass_a_report_with_nothing_in_it(engine, model, report, code):
    model.respond = lambda _: "REASON: It is splendid.\nVERDICT: PASS"
    verdict = await judge(engine.parts.model.session(), "Why?", "", report)
    assert (verdict.grade, verdict.code) == (Grade.BAD, code)


async def test_the_list_of_a_run_shows_another_order(cli, shop, model):
    truth = "SELECT id FROM orders ORDER BY amount DESC"
    await cli("space", "apply", shop.file(benchmarks=[{"question": "Orders, dearest first", "sql": truth}]))
    model.respond = lambda _: truth.removesuffix(" DESC")
    printed = (await cli("benchmark", "run", "sales")).stdout
    assert printed.startswith("good") and "order differs" in printed and "sorts by" in printed


async def test_expiry_removes_an_error_that_the_first_release_kept_in_a_reason(cli, engine, shop, model, clock):
    await shop.apply(engine, benchmarks=[{"question": "Orders?", "sql": "SELECT 1"}])
    model.respond = lambda _: "SELECT 2"
    await cli("benchmark", "run", "sales")
    async with engine.parts.store.write() as transaction:
        await transaction.execute(trials.update().values(reason="The model's SQL was refused: Cannot convert 'Acme'"))
    clock.advance(8 * 86400)
    await engine.parts.run_records.expire()
    assert [row.reason for row in await engine.parts.store.all(trials.select())] == ["There is no result."]
