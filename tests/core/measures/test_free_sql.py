"""MEASURE(name) in free SQL, and what only the data can show to be unsafe."""

import pytest

from core.measures.errors import CannotCompile
from tests.support.measure_cases import DEFINITIONS, SPACE, comparable, make_file, offline, open_dataset, script_for

MORE = [
    {"name": "lines", "sql": "count(*) FILTER (WHERE coalesce(items.category, '') <> 'Cups')"},
    {"name": "with items", "sql": "count(purchases.id) FILTER (WHERE items.quantity > 0)"},
    {
        "name": "bare",
        "sql": "count(*) FILTER (WHERE NOT EXISTS (SELECT 1 FROM items i WHERE purchase_id = purchases.id))",
    },
]
WITH_MORE = SPACE | {"definitions": DEFINITIONS + MORE}


@pytest.fixture(scope="module")
def data(tmp_path_factory):
    return make_file(tmp_path_factory.mktemp("company"), "duckdb", script_for("duckdb"))


@pytest.fixture
async def opened(tmp_path):
    datasets = []

    async def open_one(data, **changes):
        datasets.append(await open_dataset(data, tmp_path, **WITH_MORE | changes))
        return datasets[-1]

    yield open_one
    for dataset in datasets:
        await dataset.warehouse.close()


ANSWERS = {
    "SELECT MEASURE(revenue), measure( active clients )": [(490, 3)],
    '/* it\'s */ SELECT MEASURE("sales"), MEASURE(mean order) > 0 FROM purchases clients': [(490, 1)],
    "SELECT c.region, MEASURE(revenue) FROM purchases p JOIN clients c ON c.id = p.client_id GROUP BY 1 "
    "HAVING MEASURE(orders) > 1": [("North", 390)],
    "SELECT id FROM purchases GROUP BY id ORDER BY MEASURE(revenue) DESC NULLS LAST LIMIT 1": [(3,)],
    "SELECT MEASURE(units), MEASURE(lines) FROM items JOIN purchases ON id = purchase_id WHERE id = 1": [(9, 2)],
    "WITH m AS (SELECT month(day) AS n, MEASURE(revenue) FROM purchases GROUP BY 1) SELECT max(revenue) FROM m": [
        (250,)
    ],
    "SELECT MEASURE(revenue) FROM purchases p JOIN (SELECT DISTINCT purchase_id FROM items) i ON purchase_id = p.id": [
        (400,)
    ],
    "SELECT MEASURE(active clients) FROM purchases p JOIN items ON purchase_id = p.id": [(3,)],
    # An outer join's blank rows do not count, and its other conditions do not blank a parent.
    "SELECT MEASURE(lines) FROM purchases p LEFT JOIN items i ON i.purchase_id = p.id": [(4,)],
    "SELECT MEASURE(lines) FROM items i RIGHT JOIN purchases p ON i.purchase_id = p.id": [(4,)],
    "SELECT MEASURE(revenue) FROM purchases p LEFT JOIN clients c ON c.id = client_id AND region = 'West'": [(490,)],
    # The table that is joined for the definition takes over no name, and adds nothing to a star.
    "SELECT status AS region, MEASURE(revenue) FROM purchases GROUP BY region": [("paid", 490), ("open", None)],
    "SELECT status AS is_test, MEASURE(revenue) FROM purchases WHERE is_test = 'paid' GROUP BY 1": [("paid", 490)],
    "SELECT MEASURE(revenue) FROM purchases WHERE EXISTS (SELECT 1 FROM items WHERE purchase_id = id)": [(400,)],
    "SELECT *, MEASURE(orders) FROM purchases WHERE id = 2 GROUP BY id, client_id, amount, status, coupon, day": [
        (2, 2, 50, "paid", None, "2026-01-31", 1)
    ],
    "SELECT MEASURE(bare) FROM purchases p": [(6,)],
    "SELECT MEASURE(seats) FROM snapshots WHERE taken = (SELECT max(taken) FROM snapshots)": [(8,)],
    "SELECT max(seats) FROM (SELECT taken, MEASURE(seats) FROM snapshots GROUP BY taken)": [(20,)],
    # Here the word is no call.
    'SELECT \'MEASURE(revenue)\', "Measure (kg)" FROM (SELECT 1 AS "Measure (kg)")': [("MEASURE(revenue)", 1)],
    "WITH measure (a) AS (SELECT 1) SELECT a FROM measure": [(1,)],
}


@pytest.mark.parametrize("sql", ANSWERS)
async def test_a_measure_is_written_out(data, opened, sql):
    assert await (await opened(data)).rows(sql) == comparable(ANSWERS[sql])


@pytest.mark.parametrize(
    ("sql", "reason"),
    [
        ("SELECT MEASURE(revenue) FROM purchases p JOIN items ON purchase_id = p.id", "inflate revenue"),
        ("SELECT MEASURE(revenue) FROM purchases JOIN tickets USING (client_id)", "inflate revenue"),
        ("SELECT MEASURE(revenue) FROM purchases, clients", "inflate revenue"),
        ("SELECT MEASURE(revenue) FROM purchases p JOIN clients c ON c.id = client_id OR c.id = 1", "inflate"),
        ("SELECT MEASURE(revenue) FROM purchases p JOIN (SELECT * FROM items) i ON purchase_id = p.id", "inflate"),
        (
            "SELECT MEASURE(revenue) FROM purchases p CROSS JOIN clients c "
            "LEFT JOIN (SELECT max(id) AS n FROM visits) v ON c.id = p.client_id",
            "inflate",
        ),
        (
            "SELECT MEASURE(revenue) FROM purchases, (SELECT DISTINCT seats FROM snapshots) s GROUP BY ROLLUP (seats)",
            "inflate",
        ),
        ("SELECT MEASURE(revenue) FROM (SELECT * FROM purchases) purchases", "needs the table purchases itself"),
        ("SELECT MEASURE(revenue) FROM purchases a JOIN purchases b USING (id)", "itself, once"),
        ("WITH clients AS (SELECT 1 AS id, TRUE AS is_test) SELECT MEASURE(revenue) FROM purchases", "another name"),
        ("SELECT MEASURE(bare) FROM purchases i", "another alias"),
        ("SELECT * EXCLUDE (id), MEASURE(revenue) FROM purchases GROUP BY ALL", "name the columns"),
        ("SELECT MEASURE(lines) FROM purchases p FULL JOIN items i ON i.purchase_id = p.id", "outer join may add"),
        ("SELECT MEASURE(tickets per order) FROM purchases", "one SELECT cannot"),
        ("SELECT MEASURE(with items) FROM purchases", "many side"),
        ("SELECT MEASURE(revenue) OVER () FROM purchases", "no FILTER or OVER"),
        ("SELECT MEASURE(revenue, orders) FROM purchases", "one measure"),
        ("SELECT MEASURE(seats) FROM snapshots", "is a balance"),
        ("SELECT month(taken), MEASURE(seats) FROM snapshots GROUP BY 1", "is a balance"),
        ("SELECT taken, MEASURE(seats) FROM snapshots GROUP BY ROLLUP (taken)", "is a balance"),
        ("SELECT sum(MEASURE(seats)) OVER () FROM snapshots GROUP BY taken", "is a balance"),
        ("SELECT sum(n) FROM (SELECT MEASURE(seats) AS n FROM snapshots GROUP BY taken)", "is a balance"),
        (
            "SELECT MEASURE(seats) FROM snapshots s "
            "WHERE taken = (SELECT max(t.taken) FROM snapshots t WHERE month(t.taken) = month(s.taken))",
            "is a balance",
        ),
    ],
)
def test_what_is_refused(sql, reason):
    with pytest.raises(CannotCompile, match=reason):
        offline(definitions=DEFINITIONS + MORE).check(sql)


@pytest.mark.parametrize("text", ["MEASURE: revenue", "SELECT MEASURE(revenue)"])
async def test_row_filters_hold_on_the_fact_and_on_its_parent(data, opened, text):
    rules = [{"who": "everyone", "rows": {"clients": "iban = 'X1'", "purchases": "amount > 30"}}]
    assert await (await opened(data, row_access=rules)).rows(text) == [(340,)]


@pytest.mark.parametrize(
    "text",
    [
        "MEASURE: revenue",
        "MEASURE: tickets BY: region",
        "SELECT MEASURE(revenue)",
        "SELECT MEASURE(tickets) FROM tickets JOIN clients c ON c.id = client_id",
    ],
)
async def test_a_join_whose_one_side_repeats_is_refused(tmp_path, opened, text):
    script = f"{script_for('sqlite')}; INSERT INTO clients VALUES (1, 'Again', 'North', FALSE, NULL)"
    dataset = await opened(make_file(tmp_path, "sqlite", script))
    with pytest.raises(CannotCompile, match=r"clients\.id appear in more than one row"):
        await dataset.rows(text)
    assert await dataset.rows("MEASURE: tickets") == [(3,)]


@pytest.mark.parametrize("stored", ["1774969200", "'31/03/2026'", "2461131.5"])
async def test_on_sqlite_a_date_in_another_form_is_refused(tmp_path, opened, stored):
    script = f"{script_for('sqlite')}; INSERT INTO visits VALUES (9, {stored})"
    dataset = await opened(make_file(tmp_path, "sqlite", script))
    with pytest.raises(CannotCompile, match=r"visits\.seen are not dates"):
        await dataset.rows("MEASURE: visits PERIOD: 2026")
    assert await dataset.rows("MEASURE: visits") == [(4,)]
