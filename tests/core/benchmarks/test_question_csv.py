import csv
import io

import pytest

from core.benchmarks.question_csv import read_questions
from core.errors import BadInput
from core.spaces.spec import Benchmark

SQL = "SELECT region, sum(amount)\nFROM \"orders\"\nWHERE note <> 'it’s “odd”; a|b'\nGROUP BY 1;"
HEADER = ["question", "sql", "mode", "note", "phrasings"]
ROWS = [
    ["Revenue by region, in São Paulo?", SQL, "", "", "Regional revenue | Sales by region\nWho sells most?"],
    ["Why did revenue fall?", "", "Agent", "Names the refunds.", ""],
    ["How many orders?", "SELECT count(*) FROM orders", "chat", "", "Order count"],
]
EXPECTED = [
    Benchmark(question=ROWS[0][0], sql=SQL, phrasings=("Regional revenue", "Sales by region", "Who sells most?")),
    Benchmark(question="Why did revenue fall?", mode="agent", note="Names the refunds."),
    Benchmark(question="How many orders?", sql="SELECT count(*) FROM orders", phrasings=("Order count",)),
]


def saved(rows, **dialect):
    text = io.StringIO()
    csv.writer(text, lineterminator="\n", **dialect).writerows(rows)
    return text.getvalue()


FORMS = {
    "plain": saved([HEADER, *ROWS]),
    "windows": "\ufeff" + saved([HEADER, *ROWS]).replace("\n", "\r\n"),
    "semicolons": "sep=;\n" + saved([HEADER, *ROWS], delimiter=";"),
    "tabs, all quoted": saved([HEADER, *ROWS], delimiter="\t", quoting=csv.QUOTE_ALL),
    "pasted": saved([HEADER, *ROWS]).replace("ã", "a\u0303").replace(" ", "\xa0"),
    "title": saved([["Questions"], ["Exported on", "1 May"], [], HEADER, *ROWS]),
    "empty rows": saved([[], HEADER, [""] * 5, ROWS[0], [" "], *ROWS[1:], []]),
    "empty columns": saved([["", *row, "", ""] for row in [HEADER, *ROWS]]),
    "other order": saved([row[::-1] for row in [HEADER, *ROWS]]),
    "other names": saved([[" Question ", "SQL Answer", "MODE", "evaluation_note", "Other phrasings"], *ROWS]),
    "one cell padded": saved([HEADER, *ROWS]).replace(",chat,", ", chat ,"),
    "padded": saved([HEADER, *([f" {cell} " for cell in row] for row in ROWS)]),
}


@pytest.mark.parametrize("form", FORMS)
def test_files_as_people_save_them(form):
    assert read_questions(FORMS[form].encode()) == EXPECTED


@pytest.mark.parametrize("encoding", ["cp1252", "utf-16"])
def test_other_encodings(encoding):
    assert read_questions(FORMS["plain"].encode(encoding)) == EXPECTED


def test_questions_alone_are_enough():
    assert read_questions(b"Question\nHow many orders?") == [Benchmark(question="How many orders?")]


def test_spaces_after_commas():
    [read] = read_questions(b"question, ground truth, mode\nHow many?, SELECT count(*) FROM t, chat\n")
    assert read == Benchmark(question="How many?", sql="SELECT count(*) FROM t")


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b"", "Line 1: there is no header"),
        (b"How many?,SELECT 1\n", "Line 1: there is no header"),
        (b"\nquestion,sql\n", "Line 2: there are no questions"),
        (b"question,owner\nA,me", "Line 1: `owner` is not a known column"),
        (b"question,sql,ground truth\nA,,", "Line 1: two columns stand for `sql`"),
        (b'question,sql\nA,"SELECT\n1"\nB,SELECT a, b FROM t', "Line 4: the row has 3 cells, and the header has 2"),
        (b"question,sql\nA,SELECT a\nFROM t", "Line 3: the row has 1 cell"),
        (b"question,sql,,\nA,SELECT a, b FROM t,", "Line 2: column 3 has no header"),
        (b"question,sql,note\nA,SELECT a,b FROM t", "Line 2: the SQL seems to run on"),
        (b"question,sql,note\nA,SELECT a FROM t ORDER BY a, b", "Line 2: the SQL seems to run on"),
        (b"question,sql,note\nA,SELECT a FROM t GROUP BY 1,2", "Line 2: the SQL seems to run on"),
        (b"question,sql,note\nA,SELECT a FROM t WHERE a IN ('x','y')", "Line 2: the SQL seems to run on"),
        (b'question,sql\nA,"SELECT 1\nB,SELECT 2\n', "Line 2: a double quote is not closed"),
        (b'question,sql\nA,"SELECT "a" FROM t"\n', "Line 2: a double quote"),
        (b"question,mode\nA,research", "Line 2: `research` is not a mode"),
        (b"question,sql\n,SELECT 1", "Line 2: the question is empty"),
        (b"question\nHow many?\nhow  MANY?", "Line 3: `how MANY\\?` is already on line 2"),
        (b"question,phrasings\nA,B\nB,", "Line 3: `B` is already on line 2"),
        (b"question,sql\nA,\nquestion,sql\nB,", "Line 3: this looks like a header"),
        (b"question\n" + b"A" * 200 + b"\0", "Line 2: there is a NUL"),
        (b"question\n" + b"x" * 4001, "Line 2: .*4000"),
        (b"question\n" + b"x" * 200_000, "Line 2: a cell is too long"),
        (bytes(range(32)), "bytes that are not text"),
        (b"question\n" + b"A\n" * 1_000_000, "over the limit of 2 MB"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_refusals_name_the_line_and_the_cause(content, message):
    with pytest.raises(BadInput, match=message):
        read_questions(content)
