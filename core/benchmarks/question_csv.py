"""Reads benchmark questions from a CSV file, and refuses whatever could be read in two ways."""

import csv
import io
import re
import unicodedata
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from itertools import islice, zip_longest

from pydantic import ValidationError

from core.errors import BadInput
from core.files.encoding import NOT_TEXT, encoding_of
from core.files.notes import Misread
from core.phrases import counted, shortened
from core.spaces.file import mistakes_in
from core.spaces.spec import Benchmark

MAX_BYTES = 2_000_000

_HEADERS = {
    "question": "question, questions, benchmark question, prompt",
    "sql": "sql, sql answer, answer sql, sql query, expected sql, truth, truth sql, ground truth, ground truth sql",
    "mode": "mode",
    "note": "note, notes, evaluation note, evaluation notes",
    "phrasings": "phrasings, phrasing, other phrasings, alternative phrasings, alternate phrasings",
}
_FIELDS = {header: field for field, headers in _HEADERS.items() for header in headers.split(", ")}
_COLUMNS = "The columns are question and, if you like, sql, mode, note and phrasings."
_DELIMITERS = {",": "a comma", ";": "a semicolon", "\t": "a tab"}
_MODES = ("chat", "agent")
_ROWS_ABOVE_HEADER = 20
_FROM = re.compile(r"\bfrom\b", re.IGNORECASE)


@dataclass(frozen=True)
class _Row:
    line: int
    cells: list[str]
    written: str
    delimiter: str

    @property
    def fields(self) -> list[str]:
        """What each cell would mean in a header."""
        return [_FIELDS.get(" ".join(re.findall(r"[^\W_]+", cell.lower())), "") for cell in self.cells]

    def error(self, cause: str) -> BadInput:
        return BadInput(f"Line {self.line}: {cause}")


def read_questions(content: bytes) -> list[Benchmark]:
    """Read a CSV file's benchmarks. `BadInput` names the line of the first mistake."""
    lines = list(io.StringIO(_decoded(content), newline=None))
    header = _find_header(lines)
    fields = _checked_fields(header)
    questions: list[Benchmark] = []
    seen: dict[str, int] = {}
    for row in _rows(lines, header.delimiter):
        if row.line <= header.line:
            continue
        benchmark = _benchmark(row, header, fields)
        for wording in (benchmark.question, *benchmark.phrasings):
            key = " ".join(wording.casefold().split())
            if key in seen:
                raise row.error(f"{_quoted(wording)} is already on line {seen[key]}. Keep one of them.")
            seen[key] = row.line
        questions.append(benchmark)
    if not questions:
        raise header.error("there are no questions under this header.")
    return questions


def _decoded(content: bytes) -> str:
    if len(content) > MAX_BYTES:
        raise BadInput(f"The file is over the limit of {MAX_BYTES // 10**6} MB. Split it, and import each part.")
    try:
        text = content.decode(encoding_of(content))
    except (Misread, UnicodeError):
        raise BadInput(f"I cannot read the file: {NOT_TEXT}") from None
    # Pasted text can look right and match nothing in the data, which would make a wrong truth.
    return unicodedata.normalize("NFC", text).replace("\xa0", " ")


def _rows(lines: list[str], delimiter: str) -> Iterator[_Row]:
    """The rows that hold anything."""
    reader = csv.reader(lines, delimiter=delimiter, skipinitialspace=True, strict=True)
    start = 0
    try:
        for cells in reader:
            row = _Row(start + 1, [cell.strip() for cell in cells], "".join(lines[start : reader.line_num]), delimiter)
            start = reader.line_num
            if any(row.cells):
                yield row
    except csv.Error as error:
        cause = "a cell is too long, or its quote" if "field limit" in str(error) else "a double quote"
        raise BadInput(
            f'Line {start + 1}: {cause} is not closed or is out of place. Inside a quoted cell, write each " as "".'
        ) from None


def _find_header(lines: list[str]) -> _Row:
    """The row near the top that names most columns, under whichever delimiter makes it so."""
    top: list[_Row] = []
    for delimiter in _DELIMITERS:
        with suppress(BadInput):  # With the wrong delimiter, quotes seem out of place.
            for row in islice(_rows(lines, delimiter), _ROWS_ABOVE_HEADER):
                top.append(row)
    headers = [row for row in top if "question" in row.fields]
    if not headers:
        raise BadInput(f"Line {top[0].line if top else 1}: there is no header with a `question` column. {_COLUMNS}")
    return max(headers, key=lambda row: (sum(map(bool, row.fields)), sum(map(bool, row.cells)), len(row.cells)))


def _checked_fields(header: _Row) -> list[str]:
    """The field of a benchmark that each column holds, up to the last column that has a name.

    Raises for an unknown or repeated name. `_find_header` has made sure that there is a `question` column.
    """
    fields = header.fields
    for cell, field in zip(header.cells, fields, strict=True):
        if cell and not field:
            raise header.error(f"{_quoted(cell)} is not a known column. {_COLUMNS}")
        if field and fields.count(field) > 1:
            raise header.error(f"two columns stand for `{field}`. Keep one of them.")
    while not fields[-1]:
        fields.pop()
    return fields


def _benchmark(row: _Row, header: _Row, fields: list[str]) -> Benchmark:
    quoting = f"Put double quotes around any cell that holds {_DELIMITERS[row.delimiter]} or a line break."
    if len(row.cells) < len(fields) or any(row.cells[len(header.cells) :]):
        raise row.error(
            f"the row has {counted(len(row.cells), 'cell')}, and the header has {len(header.cells)}. {quoting}"
        )
    given = {}
    for at, (field, cell) in enumerate(zip_longest(fields, row.cells), 1):
        if cell and not field:
            raise row.error(f"column {at} has no header, but holds {_quoted(cell)}. {quoting}")
        if cell:
            given[field] = cell
    if "sql" in given and _is_cut(row, fields.index("sql")):
        raise row.error(f"the SQL seems to run on into the next column. {quoting}")
    if "\0" in row.written:
        raise row.error("there is a NUL character, which is not text. Remove it.")
    if "question" not in given:
        raise row.error("the question is empty. Write it, or remove the row.")
    if row.fields[fields.index("question")] == "question":
        raise row.error(f"this looks like a header, and so does line {header.line}. Keep one of them.")
    mode = given.get("mode", "chat")
    if mode.lower() not in _MODES:
        raise row.error(f"{_quoted(mode)} is not a mode. Write chat or agent, or leave it empty.")
    phrasings = [phrasing for phrasing in re.split(r"[|\n]", given.get("phrasings", "")) if phrasing.strip()]
    try:
        return Benchmark.model_validate(given | {"mode": mode.lower(), "phrasings": phrasings})
    except ValidationError as error:
        raise row.error(str(mistakes_in(error)[0])) from None


def _is_cut(row: _Row, at: int) -> bool:
    """Whether unquoted SQL was split at a comma of its own, into just as many cells as there are columns."""
    sql, rest = row.cells[at], row.cells[at + 1 :]
    if row.delimiter != "," or f"{sql}," not in row.written or not rest or rest[0].lower() in ("", *_MODES):
        return False
    has_lone_space_after = f"{sql}, " in row.written and f" {sql}, " not in row.written  # unless every cell is padded
    has_open_bracket = sql.count("(") > sql.count(")")
    lost_its_from = not _FROM.search(sql) and _FROM.search(" ".join(rest)) is not None
    goes_on_with_number = rest[0].isdecimal()  # as in GROUP BY 1,2
    return has_lone_space_after or has_open_bracket or lost_its_from or goes_on_with_number


def _quoted(text: str) -> str:
    return f"`{shortened(' '.join(text.split()), 60)}`"
