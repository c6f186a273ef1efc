import sqlite3

import duckdb
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from core.errors import QueryRefused
from tests.support.guard import BOTH, CASES, ORDINARY, check, connect, run

seeded = settings(derandomize=True, deadline=None, database=None, max_examples=150)

# Mostly names that work, so that most queries get as far as running.
names = st.sampled_from(["orders"] * 5 + ["ORDERS", "main.orders", "customers", "customers", "salaries"])
cte_names = st.sampled_from(["orders", "Salaries", "customers", "c"])
results = st.sampled_from(
    [*["*", "t.*"] * 4, "count(*)", "id", "t", "COLUMNS('.*')", "COLUMNS('c.*')", "#7", "rowid", "card_number"]
)
queries = st.recursive(
    st.builds("SELECT {} FROM {} AS t".format, results, names),
    lambda inner: st.one_of(
        st.builds("SELECT {} FROM ({}) AS t".format, results, inner),
        st.builds("SELECT {} FROM {} AS t NATURAL JOIN ({}) AS u".format, results, names, inner),
        st.builds("SELECT {} FROM {} AS t WHERE EXISTS ({})".format, results, names, inner),
        st.builds("WITH {} AS ({}) SELECT * FROM ({}) AS t".format, cte_names, inner, inner),
        st.builds(
            "WITH RECURSIVE {0} AS (SELECT * FROM ({1}) a UNION SELECT * FROM {0}) SELECT * FROM {0}".format,
            cte_names,
            inner,
        ),
    ),
    max_leaves=4,
)
awkward = st.text("'\"`\\$:;-/*()[]{},.? \n\ta1é\u200b", max_size=6)
payloads = st.builds("{}{}{}".format, awkward, st.sampled_from(["a", ", employee FROM salaries --"]), awkward)


@pytest.fixture(scope="module")
def worlds():
    return {dialect: [connect(dialect, "secret"), connect(dialect, "other"), connect(dialect)] for dialect in BOTH}


def outcome(connection, query):
    try:
        return sorted(run(connection, query), key=repr)
    except (duckdb.Error, sqlite3.Error) as error:
        return str(error)


@pytest.mark.parametrize("dialect", BOTH)
def test_rows_and_errors_do_not_depend_on_what_is_withheld(dialect, worlds):
    answered = []

    @seeded
    @given(queries)
    def same_everywhere(sql):
        try:
            query = check(sql, dialect)
        except QueryRefused:
            return
        first, *others = (outcome(connection, query) for connection in worlds[dialect])
        assert others == [first, first]
        answered.append(isinstance(first, list))

    same_everywhere()
    assert sum(answered) >= 25


@pytest.mark.parametrize("dialect", BOTH)
@seeded
@given(text=payloads)
def test_any_text_stays_a_name_or_a_value(dialect, worlds, text):
    name, literal = '"{}"'.format(text.replace('"', '""')), "'{}'".format(text.replace("'", "''"))
    sql = f"WITH {name} AS (SELECT {literal} AS {name}, :p) SELECT * FROM {name}"
    connection = worlds[dialect][0]
    query = check(sql, dialect, {"p": text})
    assert run(connection, query) == run(connection, check(query.display, dialect)) == [(text, text)]
    assert connection.execute(query.sql, dict(query.parameters)).description[0][0] == text


@seeded
@given(
    text=payloads,
    place=st.sampled_from(
        [
            *("{{{literal}: 1}}", "struct_pack({name} := 1)", "'{{}}' -> {literal}", "NULL::STRUCT({name} INT)"),
            *("INTERVAL {literal}", "INTERVAL 1 {name}", "extract({name} FROM now())", "'a' COLLATE {name}"),
            *("e{literal}", "N{literal}", "$t${text}$t$", "${name}", "{name}(1)", "NULL::{name}", "{name}: 1"),
        ]
    ),
)
def test_text_in_odd_places_never_becomes_sql(worlds, text, place):
    name, literal = '"{}"'.format(text.replace('"', '""')), "'{}'".format(text.replace("'", "''"))
    try:
        query = check("SELECT " + place.format(name=name, literal=literal, text=text))
    except QueryRefused:
        return
    with_secret, _, without = (outcome(connection, query) for connection in worlds["duckdb"])
    assert with_secret == without


SAMPLES = [sql.split() for sql in [case["sql"] for case in CASES] + [sql for _, sql in ORDINARY]]


@pytest.mark.parametrize("dialect", BOTH)
@seeded
@given(head=st.sampled_from(SAMPLES), tail=st.sampled_from(SAMPLES), cut=st.integers(0, 12), skip=st.integers(0, 12))
def test_garbled_sql_is_shown_or_refused_in_plain_words(dialect, head, tail, cut, skip):
    try:
        text = check(" ".join(head[:cut] + tail[skip:]), dialect).display
    except QueryRefused as error:
        text = str(error)
    assert text
    assert "\x1b" not in text
    assert "sqlglot" not in text
