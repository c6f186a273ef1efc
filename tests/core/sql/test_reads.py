import pytest

from core.sql.grant import Grant, GrantedTable
from core.sql.guard import guard
from core.sql.reads import reads_of

GRANT = Grant(
    "duckdb",
    "UTC",
    {
        "people": GrantedTable("main", "people", ("id", "Name", "address")),
        "pets": GrantedTable("main", "pets", ("id", "name", "owner")),
    },
    {"finance.total": ()},
)
ALL_OF_PEOPLE = {"people": "Name address id"}


@pytest.mark.parametrize(
    "sql, expected",
    [
        ("SELECT count(*) FROM people", {"people": ""}),
        ("SELECT count(*) FROM people WHERE name = 'x'", {"people": "Name"}),
        ("SELECT t.name FROM pets t JOIN people p ON p.id = t.owner", {"pets": "name owner", "people": "id"}),
        ("SELECT 1 FROM pets JOIN people USING (id)", {"pets": "id", "people": "id"}),
        ("SELECT address.city FROM people", {"people": "address"}),
        ("SELECT p.address.city FROM people p", ALL_OF_PEOPLE),
        ("SELECT upper(name) AS name FROM people ORDER BY name", {"people": "Name"}),
        ("SELECT id FROM pets UNION SELECT name FROM people", {"pets": "id", "people": "Name"}),
        ("SELECT * FROM (SELECT name FROM people)", {"people": "Name"}),
        ("SELECT (SELECT max(p.name) FROM pets) FROM people p", {"people": "Name", "pets": ""}),
        ("SELECT p.*, t.id FROM people p, pets t", ALL_OF_PEOPLE | {"pets": "id"}),
        ("FROM people", ALL_OF_PEOPLE),
        ("SELECT p FROM people p", ALL_OF_PEOPLE),
        ("SELECT to_json(people) FROM people", ALL_OF_PEOPLE),
        ("SELECT people.to_json() FROM people", ALL_OF_PEOPLE),
        ("SELECT COLUMNS('n.*') FROM people", ALL_OF_PEOPLE),
        ("SELECT #2 FROM people", ALL_OF_PEOPLE),
        ("SELECT b FROM people AS p(a, b)", ALL_OF_PEOPLE),
        ("PIVOT people ON id USING count(*)", ALL_OF_PEOPLE),
        ("SELECT 1 FROM people NATURAL JOIN pets", ALL_OF_PEOPLE | {"pets": "id name owner"}),
        ("WITH people AS (SELECT 1 AS name) SELECT name FROM people", {}),
    ],
)
def test_the_columns_that_a_query_reads(sql, expected):
    reads = reads_of(guard(sql, GRANT).tree, GRANT)
    assert {table: " ".join(columns) for table, columns in reads.columns.items()} == expected


def test_a_listed_function_is_read():
    assert reads_of(guard("SELECT finance.total(1)", GRANT).tree, GRANT).functions == ("finance.total",)
