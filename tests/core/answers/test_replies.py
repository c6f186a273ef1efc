import pytest

from core.answers.prompting.replies import Intent, read_reply

QUERY = "WITH a AS (SELECT 1 AS x),\n\nb AS (SELECT x FROM a)\nSELECT x\nFROM b\nWHERE x > 0"


@pytest.mark.parametrize(
    "reply",
    [
        "{}",
        "```sql\n{}\n```",
        "```SQL\r\n{}\r\n```",
        "```\n{}\n```",
        "```sql {}```",
        "```duckdb\n{}",
        "Sure! Here it is:\n```sql\n{}\n```\nThis query uses SELECT to find x.",
        "First:\n```sql\nSELECT 0\n```\nNo, better:\n```sql\n{}\n```\n```\nx\n1\n```",
        "Here is the query:\n\n{}\n\nThis query finds x from b where it is positive.",
        "Here is a SELECT statement:\n{};\nIt selects the rows.",
        "With pleasure. You can use: {}; that should do it.",
        "SQL: {}",
        "`{}`",
        "{}\n\nExplanation:\n- a is a CTE",
        "{};\n\nこのクエリは x を返します。",
    ],
)
def test_the_whole_statement_is_found(reply):
    reading = read_reply(reply.format(QUERY), "duckdb")
    assert (reading.intent, reading.text.rstrip(";")) == (Intent.QUERY, QUERY)


@pytest.mark.parametrize(
    "sql",
    [
        "select a from t",
        "Select a From t",
        "FROM t",
        "-- all of them\nSELECT a FROM t",
        "(SELECT 1) UNION (SELECT 2)",
        "SELECT 'a;\nthis is text' AS b",
        "SELECT 'CANNOT: x' AS b",
        "SELECT '```' AS b",
    ],
)
def test_a_reply_that_is_just_sql_is_taken_as_it_is(sql):
    assert read_reply(sql, "duckdb").text == sql


@pytest.mark.parametrize(
    "broken",
    [
        "SELECT a FROM t\nWHERE a >",
        "SELECT a FROM t\nwhere a is is null",
        "SELECT a FROM t\nWHERE a > 1\nAND b in in (2)",
        "WITH a AS (\nSELECT 1\nSELECT 2 FROM a",
        "SELECT 1; DROP TABLE t",
        "SELECT 1;\ndelete from t",
    ],
)
def test_broken_sql_is_never_trimmed_into_something_that_runs(broken):
    assert read_reply(broken, "duckdb").text == broken


@pytest.mark.parametrize(
    ("reply", "intent", "text"),
    [
        ("CLARIFY: Which year?", Intent.CLARIFY, "Which year?"),
        ("Which year do you mean?", Intent.CLARIFY, "Which year do you mean?"),
        ("**CANNOT:** There is no table to SELECT from.", Intent.DECLINE, "There is no table to SELECT from."),
        ("```sql\nCANNOT: No weather.\n```", Intent.DECLINE, "No weather."),
        ("Sorry.\nCANNOT: No weather.", Intent.DECLINE, "No weather."),
        ("CHAT", Intent.CHAT, ""),
        ("Revenue was 5 million.", Intent.UNREADABLE, "Revenue was 5 million."),
        ("", Intent.UNREADABLE, ""),
    ],
)
def test_other_replies(reply, intent, text):
    reading = read_reply(reply, "duckdb")
    assert (reading.intent, reading.text) == (intent, text)
