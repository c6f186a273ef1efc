"""Genie exports, through the command line."""

import json
import sqlite3

import pytest

from tests.support import paths

CASES = paths.CASES
SPACE = json.loads((CASES / "genie_space.json").read_text())


def table(identifier, *excluded, **rest):
    configs = [{"column_name": name, "exclude": True} for name in excluded]
    return {"identifier": identifier, "column_configs": configs} | rest


def export(*tables, **instructions):
    tables = tables or (table("prod.sales.orders"), table("prod.sales.customers", "card_number"))
    return {"version": 1, "data_sources": {"tables": tables}, "instructions": instructions}


def example(sql, question="Tell me", **rest):
    return {"question": [question], "sql": sql if isinstance(sql, list) else [sql]} | rest


@pytest.fixture
def imported(applied, shop, tmp_path):
    async def run(document, *options, data="shop.duckdb", encoding="utf-8"):
        (tmp_path / "export.json").write_text(json.dumps(document), encoding)
        return await applied("import", "export.json", "--data", data, *options)

    return run


async def test_an_export_becomes_a_space_that_answers(imported):
    space = await imported({"title": "Sales & Co", "description": "Ours.", "serialized_space": json.dumps(SPACE)})
    file = space.file
    assert (file["name"], file["description"]) == ("sales_co", "Ours.")
    assert list(file["tables"]) == ["customers", "items", "orders", "payments"]
    assert file["tables"]["customers"] == {
        "description": "One row per customer.\nIncludes lapsed ones.",
        "columns": {
            "card_number": {"hidden": True},
            "region": {"description": "Where they are billed", "synonyms": ["territory"]},
        },
    }
    assert file["joins"] == [{"from": "orders.customer_id", "to": "customers.id"}]
    assert file["instructions"].splitlines() == [
        "The fiscal year starts on 1 February.",
        "Count sales from orders.",
        "On joining orders.customer_id to customers.id: Use it for regions.",
        "Join items AS items JOIN payments AS payments ON (items.order_id = payments.order_id), many to many.",
        'On the example "How many orders came from {region}?": Counts open orders too. '
        "region: A billing region; by default North.",
    ]
    revenue, month, large = file["definitions"]
    assert revenue == {
        "name": "revenue",
        "sql": "SUM(orders.amount)",
        "description": "Before refunds.",
        "synonyms": ["total_revenue"],
    }
    assert (await space.sql(f"SELECT {month['sql']} FROM orders WHERE {large['sql']}"))["rows"] == [["2026-03"]]
    assert file["sample_questions"] == ["What was revenue last month?"]
    (benchmark,) = file["benchmarks"]
    assert (await space.sql(benchmark["sql"]))["rows"] == [[3]]
    assert await space.rows("How many orders came from South?") == [[1]]
    assert [row[0] for row in await space.rows("Revenue by month")] == ["2025-01", "2025-02", "2026-03"]

    assert not file["access"] and not file["channels"]
    assert "per-person grants, row filters and column masks are not in an export" in space.notes
    for line in [
        "table prod.sales.returns: The data has no such table",
        "table prod.sales.revenue_metrics: The data has no such table",
        "column prod.sales.customers.segment: customers has no column",
        'example "Which cards are on file?": The column "card_number" of customers is not available',
        'example "What is net revenue?": MEASURE() needs',
        'benchmark "How many returns were there?": It reads prod.sales.returns, which was left out',
        "function prod.sales.fiscal_quarter: ",
        "the columns' switches for example values",
    ]:
        assert f"Left out {line}" in space.notes
    assert space.notes.count("Left out ") == 8


@pytest.mark.parametrize(
    ("document", "encoding"), [(export(), "utf-16"), ({"serialized_space": export()}, "utf-8-sig")]
)
async def test_every_envelope_gives_the_same_space(imported, document, encoding):
    usual = await imported({"title": "Other", "serialized_space": json.dumps(export())}, "--name", "export")
    other = await imported(document, encoding=encoding)
    assert (other.file, other.notes) == (usual.file, usual.notes)


async def test_the_newer_shape(imported):
    space = await imported(json.loads((CASES / "genie_agent.json").read_text()))
    file = space.file
    assert file["name"] == "shop_agent" and file["instructions"].startswith("Amounts are in euros.\n")
    assert file["tables"]["customers"]["columns"] == {
        "card_number": {"hidden": True},
        "name": {"synonyms": ["Company", "client"]},
    }
    assert file["joins"] == [{"from": "orders.customer_id", "to": "customers.id"}]
    assert file["benchmarks"][0] == {"question": "Why did revenue rise?", "mode": "agent", "note": "Names Gamma Works."}
    assert await space.rows("Orders in a period (period min: 2026-01-01, period max: 2026-03-31)") == [[2]]
    assert "volume /Volumes/prod/sales/contracts" in space.notes and "connection prod.tools.calendar" in space.notes
    assert "Left out key" not in space.notes


async def test_sql_is_translated_for_sqlite(imported, tmp_path):
    with sqlite3.connect(tmp_path / "shop.sqlite") as database:
        database.execute("CREATE TABLE Orders AS SELECT 7 AS amount, '2025-03-09' AS ordered_at")
    examples = [
        example("SELECT date_format(ordered_at, 'yyyy-MM'), amount / 2 FROM prod.sales.orders"),
        example("SELECT add_months(ordered_at, 1) FROM prod.sales.orders", "Next month"),
    ]
    space = await imported(export(example_question_sqls=examples), data="shop.sqlite")
    assert await space.rows("Tell me") == [["2025-03", 3.5]]
    assert 'Left out example "Next month"' in space.notes


@pytest.mark.parametrize(
    "tables",
    [
        [table("prod.sales.customers", "CARD_NUMBER")],
        [table("`prod`.`sales`.`Customers`", "`cardNumber`")],
        [table("${var.catalog}.${schema}.customers", "card_number.last_four")],
        [table("prod.main.customers"), table("prod.archive.customers", "card_number")],
        [table("prod.sales.customers", "card_number"), table("prod.sales.customers")],
    ],
)
async def test_an_excluded_column_stays_hidden(imported, tables):
    space = await imported(export(*tables))
    assert (await space.sql("SELECT * FROM customers"))["columns"] == ["id", "name", "region"]


async def test_an_excluded_column_that_may_have_been_renamed_stays_hidden(imported):
    configs = [{"column_name": "pan", "exclude": True}, {"column_name": "name"}]
    examples = [
        example("SELECT region, 1 AS card_number FROM (SELECT * FROM prod.sales.customers) ORDER BY region LIMIT 1")
    ]
    space = await imported(
        export(table("prod.sales.customers", column_configs=configs), example_question_sqls=examples)
    )
    assert (await space.sql("SELECT * FROM customers"))["columns"] == ["name", "region"]
    assert await space.rows("Tell me") == [["North", 1]]
    assert "excludes pan, which the table does not have" in space.notes and "hidden: id, card_number." in space.notes


async def test_a_bare_column_vouches_for_nothing_and_is_not_moved_to_another_table(imported):
    filters = [{"display_name": "carded", "sql": ["card_number > ''"]}, {"display_name": "first", "sql": ["id = 1"]}]
    configs = [{"column_name": "pan", "exclude": True}, {"column_name": "name"}]
    tables = table("c.s.customers", column_configs=configs), table("c.s.orders")
    space = await imported(export(*tables, sql_snippets={"filters": filters}))
    assert (await space.sql("SELECT * FROM customers"))["columns"] == ["name"] and "definitions" not in space.file


async def test_a_metric_view_or_a_disputed_name_exposes_no_table(imported):
    document = export(table("c.s.orders"), table("c.a.salaries"), table("c.b.salaries"))
    document["data_sources"]["metric_views"] = [table("c.m.customers", column_configs=[{"column_name": "region"}])]
    space = await imported(document)
    assert set(space.file["tables"]) == {"orders", "customers"}
    assert (await space.sql("SELECT * FROM customers"))["columns"] == ["region"]


async def test_what_would_mean_something_else_is_left_out_or_not_guessed(imported):
    differing = ["array(id)[0]", "datediff(month, ordered_at, now())", "date_format(ordered_at, 'yyyy-QQ')"]
    differing += ["regexp_replace(status, '(p)', '$1$1')", r"status LIKE 'a\\_b'", "cast(amount AS decimal)"]
    least = [{"name": "least", "default_value": {"values": ["3"]}}]
    examples = [example(f"SELECT {sql} FROM orders", str(number)) for number, sql in enumerate(differing)]
    examples.append(example("SELECT id FROM orders WHERE amount > :least LIMIT 3", "Any 3 orders", parameters=least))
    space = await imported(export(example_question_sqls=examples))
    assert space.notes.count("would give another result here") == len(differing)
    assert [each["question"] for each in space.file["examples"]] == ["Any 3 orders (least: {least})"]


async def test_a_folder_with_awkward_names_and_text(imported, tmp_path):
    (tmp_path / "files").mkdir()
    (tmp_path / "files/Towns.csv").write_text("no,Town Name,Card Number\n1,Ely,4111\n")
    towns = table("c.s.towns", "card_number", description=["null: \x1b[32m\0\t# yes"])
    document = export(towns, example_question_sqls=[example("SELECT `town name` FROM c.s.towns")])
    space = await imported(document, data="files")
    assert (await space.sql("SELECT * FROM towns"))["columns"] == ["no", "Town Name"]
    assert await space.rows("Tell me") == [["Ely"]]


async def test_a_table_with_nothing_to_show_is_left_out(imported):
    space = await imported(export(table("c.s.orders"), table("c.s.salaries", "employee", "amount")))
    assert list(space.file["tables"]) == ["orders"] and "salaries: All of its columns would be hidden" in space.notes


async def test_sql_never_reads_another_table_of_the_same_name(imported, shop):
    shop.load("CREATE SCHEMA archive; CREATE TABLE archive.orders AS SELECT 1 AS id")
    schemas = ("main", "archive", "staging")
    examples = [example(f"SELECT count(c.{schema}.orders.id) FROM c.{schema}.orders", schema) for schema in schemas]
    space = await imported(export(*(table(f"c.{each}.orders") for each in schemas), example_question_sqls=examples))
    assert (await space.rows("main"), await space.rows("archive")) == ([[5]], [[1]])
    assert "table c.staging.orders: The data's orders may hold c.main.orders instead" in space.notes
    assert 'example "staging": It reads c.staging.orders, which was left out' in space.notes


@pytest.mark.parametrize(
    ("sql", "rows"),
    [
        (["SELECT count(*)", "FROM prod.sales.orders -- all of them", "WHERE status = 'open'"], [[2]]),
        (["SELECT max(id) AS n", "FROM prod.sales.orders"], [[5]]),
        (["SELECT cou", "nt(*) FROM orders;"], [[5]]),
        (["SELECT count(*) FROM customers c", "ANTI JOIN orders ON customer_id = 9"], [[3]]),
        (["SELECT 'a--", "b' FROM orders LIMIT 1"], [["a--b"]]),
        ("SELECT cast(count(*) / 3 AS int), int(1.9), cast('7' AS int) FROM orders", [[1, 1, 7]]),
        ("SELECT month(date_trunc('MM', min(ordered_at))) FROM orders", [[1]]),
        ("SELECT count(*) FROM ${catalog}.sales.orders JOIN `${var.catalog}`.sales.customers USING (id)", [[3]]),
        ("WITH orders AS (SELECT 1) SELECT count(*) FROM prod.sales.orders AS o, orders", [[5]]),
        ("SELECT datediff(max(ordered_at), min(ordered_at)) FROM sales.orders", [[441]]),
        # 15 January 2025 was a Wednesday, and 1 March 2026 a Sunday.
        ("SELECT weekday(ordered_at), date_part('dow', ordered_at) FROM orders WHERE id = 1", [[2, 4]]),
        ("SELECT 2 * weekday(ordered_at), date_part('YEAR', ordered_at) FROM orders WHERE id = 3", [[12, 2026]]),
        ("SELECT mean(weekday(ordered_at)) FROM orders WHERE id IN (1, 3) AND isnotnull(status)", [[4]]),
        ("SELECT * FROM prod.sales.customers WHERE id = 1", [[1, "Alpha Mills", "North"]]),
    ],
)
async def test_translated_sql_means_the_same(imported, sql, rows):
    space = await imported(export(example_question_sqls=[example(sql)]))
    assert await space.rows("Tell me") == rows


async def test_each_entry_that_fails_is_listed_with_its_reason(imported):
    failing = {
        "SELECT * FROM prod.sales.salaries": "not among the export's tables",
        "SELECT * FROM prod.finance.orders": "not among the export's tables",
        "SELECT id FROM customers WHERE `CARD_NUMBER` LIKE '4%'": "is not available",
        "SELECT total FROM orders": "total",
        "SELECT * FROM orders WHERE status = '${status}'": "never filled in",
        "SELECT ai_query('m', status) FROM orders": "ai_query",
        "SELECT hash(status) FROM orders": "hash() has no translation",
        "SELECT date_part('second', ordered_at) FROM orders": "date_part() has no translation",
        "SELECT (1 FROM": "cannot be read as Databricks SQL",
        "SELECT year()": "cannot be read as Databricks SQL",
        "DELETE FROM orders": "Only a query",
        "SELECT 1; SELECT 2": "2 SQL statements",
        "": "0 SQL statements",
        "SELECT " + "(" * 3000 + "1" + ")" * 3000: "cannot be read",
    }
    examples = [example(sql, f"Q{index}") for index, sql in enumerate(failing)]
    examples += [example("SELECT 1", "Twice"), example("SELECT 2", "twice?")]
    document = export(
        example_question_sqls=examples,
        sql_snippets={"filters": [{"display_name": "visa", "sql": ["customers.card_number LIKE '4%'"]}]},
        skills=[{"name": "forecast"}],
    )
    document["benchmarks"] = {"questions": [{"question": ["Same"]}, {"question": ["same"]}, {"question": []}]}
    space = await imported(document)
    notes = dict(line.split(": ", 1) for line in space.notes.splitlines()[:-1])
    for index, reason in enumerate(failing.values()):
        assert reason in notes[f'Left out example "Q{index}"']
    assert [each["question"] for each in space.file["examples"]] == ["Twice"]
    for what in (
        'example "twice?"',
        'expression "visa"',
        'benchmark "same"',
        'benchmark ""',
        "key instructions.skills",
    ):
        assert f"Left out {what}" in notes


@pytest.mark.parametrize(
    ("question", "asked"),
    [
        ("Orders over :least", "Orders over 150"),
        ("Orders over {{least}}", "Orders over 150"),
        ("Orders over 100, not 1000", "Orders over 150, not 1000"),
        ("Large orders", "Large orders (least: 150)"),
    ],
)
async def test_a_parameter_finds_its_place_in_the_question(imported, question, asked):
    least = {"name": "least", "type_hint": "INTEGER", "default_value": {"values": ["100"]}}
    saved = example("SELECT count(*) FROM orders WHERE amount - :least > 0", question, parameters=[least])
    assert await (await imported(export(example_question_sqls=[saved]))).rows(asked) == [[2]]


async def test_a_join_that_gives_no_direction_takes_it_from_the_data(imported, shop):
    shop.load("CREATE TABLE regions AS SELECT 'paid' AS code UNION SELECT 'open'")
    conditions = [
        ("orders", "customers", "customers.id = orders.customer_id"),
        ("regions", "orders", "code = status"),
        ("orders", "customers", "customers.id = orders.customer_id AND customers.region = orders.status"),
        ("orders", "customers", "customers.id = orders.id UNION SELECT 1"),
        ("orders", "customers", "customers.card_number = orders.status"),
    ]
    joins = [
        {"left": {"identifier": f"c.s.{left}"}, "right": {"identifier": f"c.s.{right}"}, "sql": [sql]}
        for left, right, sql in conditions
    ]
    tables = table("c.s.orders"), table("c.s.regions"), table("c.s.customers", "card_number")
    space = await imported(export(*tables, join_specs=joins))
    assert space.file["joins"] == [
        {"from": "orders.customer_id", "to": "customers.id"},
        {"from": "orders.status", "to": "regions.code"},
    ]
    assert space.file["instructions"].endswith("AND customers.region = orders.status).")
    assert "so it became an instruction" in space.notes and '"card_number" of customers is not' in space.notes


async def test_functions_that_the_data_has_are_carried_over(imported, shop):
    shop.load(
        "CREATE MACRO fiscal_year(day) AS year(day - INTERVAL 1 MONTH); CREATE SCHEMA sales;"
        "CREATE MACRO sales.with_tax(net, rate) AS net * (1 + abs(rate));"
        "CREATE MACRO larger_than(least) AS TABLE SELECT id, amount FROM orders WHERE amount > abs(least);"
        "CREATE MACRO everyone() AS TABLE SELECT * FROM customers;"
        "CREATE MACRO last_card() AS (SELECT max(card_number) FROM customers)"
    )
    names = ("fiscal_year", "with_tax", "larger_than", "everyone", "margin", "age", "last_card")
    queries = {
        "Years": "SELECT min(`prod`.`sales`.`fiscal_year`(ordered_at)) FROM orders",
        "Taxed": "SELECT sum(prod.sales.with_tax(prod.sales.with_tax(amount, 1), 0)) FROM prod.sales.larger_than(1000)",
        "All": "SELECT * FROM prod.sales.everyone()",
        "Age": "SELECT age(ordered_at) FROM orders",
    }
    functions = [{"identifier": f"prod.sales.{name}"} for name in names]
    examples = [example(sql, question) for question, sql in queries.items()]
    space = await imported(export(sql_functions=functions, example_question_sqls=examples))
    assert space.file["functions"] == [
        {"name": "fiscal_year", "arguments": {"argument_1": "date"}},
        {"name": "sales.with_tax", "arguments": {"argument_1": "integer", "argument_2": "integer"}},
        {"name": "larger_than", "arguments": {"argument_1": "integer"}, "columns": ["id", "amount"]},
    ]
    assert await space.rows("Years") == [[2024]] and float((await space.rows("Taxed"))[0][0]) == 2400
    for line in [
        "function prod.sales.everyone: It returns card_number, which the export excludes",
        "function prod.sales.last_card: It reads customers.card_number",
        "function prod.sales.margin: The data has no such function",
        "function prod.sales.age: The data has no such function",
        'example "All": It calls everyone(), which was left out',
        'example "Age": It calls age(), which was left out',
    ]:
        assert f"Left out {line}" in space.notes


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ('{"version": 2,}', "line 1, column 1"),
        ("[]", "cannot be read as a Genie export"),
        ('{"title": "Sales", "space_id": "1"}', "include_serialized_space"),
        ('{"serialized_space": "{oops"}', "cannot be read as a Genie export"),
        (json.dumps(export() | {"version": 3}), "version: "),
        (json.dumps(export(table("c.s.orders", column_configs=[{"exclude": True}]))), "tables[1].column_configs[1]"),
        (json.dumps(export(table("c.s.order"))), "Did you mean `orders`?"),
    ],
)
async def test_an_export_that_cannot_be_used_prints_no_file(cli, shop, tmp_path, content, cause):
    (tmp_path / "export.json").write_text(content)
    result = await cli("space", "import", "export.json", "--data", "shop.duckdb", exit_code=1)
    assert cause in result.stderr and not result.stdout
