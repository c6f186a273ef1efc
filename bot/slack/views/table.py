"""A result as one of Slack's tables or as text, cut down to what a message holds."""

from dataclasses import dataclass, replace

from rich.cells import cell_len

from bot.phrases import row_total
from bot.slack.blocks import Block, code_block, note
from core.answers.presenting.formats import formatted_rows, number
from core.answers.presenting.times import grain_of, period_of
from core.answers.presenting.titles import title_of
from core.phrases import shortened
from core.sql.results import Cell, Heading, Kind, Result
from core.sql.values import display

MOST_ROWS = 100
MOST_COLUMNS = 20
# Slack allows more in a table, but has refused whole messages of about 13,000 characters.
MOST_CHARACTERS = 6500
LONGEST_HEADING = 80
LONGEST_CELL = 300
PAGE_ROWS = 12  # A longer table gets pages, and can be sorted.
EXACT_INTEGERS_BELOW = 2**53  # Slack's clients hold numbers as floats.

# Tables as text.
LONGEST_TEXT_CELL = 60
PREVIEW_CHARACTERS = 1500
PREVIEW_COLUMNS = 8
PREVIEW_ROWS = 15
ESCAPED_CHARACTERS = "&<>@:."
GROWTH_WHEN_ESCAPED = 4  # At most, as from & to &amp;


@dataclass(frozen=True)
class ShownTable:
    """The part of a result that fits in a message, with its cells as people read them."""

    result: Result
    headings: list[str]
    rows: list[list[str]]
    has_shortened_cells: bool

    @property
    def lacks_rows(self) -> bool:
        return self.result.truncated or len(self.rows) < len(self.result.rows)

    @property
    def lacks_columns(self) -> bool:
        return len(self.headings) < len(self.result.columns)

    @property
    def is_whole(self) -> bool:
        return not (self.lacks_rows or self.lacks_columns or self.has_shortened_cells)

    @property
    def omissions(self) -> str:
        """What is left out, such as "Showing the first 100 of 250 rows." Empty if the table is whole."""
        parts = []
        if self.lacks_rows:
            total = row_total(len(self.result.rows), truncated=self.result.truncated)
            parts.append(f"the first {len(self.rows)} of {total} rows")
        if self.lacks_columns:
            parts.append(f"{len(self.headings)} of {len(self.result.columns)} columns")
        sentences = []
        if parts:
            sentences.append(f"Showing {' and '.join(parts)}.")
        if self.has_shortened_cells:
            sentences.append("Long values are shortened.")
        return " ".join(sentences)


def fit_table(result: Result, most_rows: int = MOST_ROWS, *, formatted: bool = True) -> ShownTable:
    """Keep as many columns and rows of a result as a message holds.

    Unless it is `formatted`, names and values are the query's own, for someone who is checking its SQL.
    """
    columns = result.columns[:MOST_COLUMNS]
    if formatted:
        titles = [title_of(column) for column in columns]
        texts = formatted_rows(columns, result.rows[:most_rows])
    else:
        titles = [column.name for column in columns]
        texts = [list(map(display, row, columns)) for row in result.rows[:most_rows]]
    headings = [shortened(title, LONGEST_HEADING) if title.strip() else "(unnamed)" for title in titles]
    room = MOST_CHARACTERS - len("".join(headings))
    longest_cell = min(LONGEST_CELL, room // len(columns))  # So that one row always fits.

    rows = []
    has_shortened_cells = False
    for whole in texts:
        shown = [shortened(text, longest_cell) for text in whole]
        room -= len("".join(shown))
        if room < 0:
            break
        rows.append(shown)
        if shown != whole:
            has_shortened_cells = True
    return ShownTable(result, headings, rows, has_shortened_cells)


def table_block(table: ShownTable) -> Block:
    """A plain table for a few rows, and for more a table that has pages and can be sorted."""
    columns = table.result.columns[:MOST_COLUMNS]
    rows = [[_text_cell(heading) for heading in table.headings]]
    if len(table.rows) <= PAGE_ROWS:
        rows += [[_text_cell(text) for text in row] for row in table.rows]
        settings = [{"align": "right"} if column.kind.is_number else {"is_wrapped": True} for column in columns]
        return {"type": "table", "rows": rows, "column_settings": settings}

    for texts, cells in zip(table.rows, table.result.rows, strict=False):
        row = zip(texts, cells, columns, strict=False)
        rows.append([_sortable_cell(text, cell, column) for text, cell, column in row])
    return {"type": "data_table", "caption": "Result", "page_size": PAGE_ROWS, "rows": rows}


def table_as_text(table: ShownTable, room: int) -> tuple[str, int]:
    """Line up as many whole rows as fit in `room` characters. Returns the text and the number of rows in it."""
    grid = [[_on_one_line(text) for text in row] for row in [table.headings, *table.rows]]
    widths = [max(map(cell_len, column)) for column in zip(*grid, strict=True)]
    lines: list[str] = []
    for row in grid:
        line = "  ".join(_padded(text, width) for text, width in zip(row, widths, strict=True))
        room -= _longest_when_escaped(line + "\n")
        if room < 0:
            break
        lines.append(line.rstrip())
    return "\n".join(lines), len(lines[1:])


def preview_blocks(
    result: Result, room: int = PREVIEW_CHARACTERS, total_rows: int | None = None, *, formatted: bool = False
) -> list[Block]:
    """The top left of a result as text, for modals, which take no table.

    Give `total_rows` if the result is itself only the start of a longer one.
    """
    if not result.rows:
        return [note("No rows.")]
    corner = replace(result, columns=result.columns[:PREVIEW_COLUMNS], rows=result.rows[:PREVIEW_ROWS])
    text, shown_rows = table_as_text(fit_table(corner, formatted=formatted), room)
    total_rows = total_rows or len(result.rows)

    parts = []
    if shown_rows < total_rows or result.truncated:
        parts.append(f"{shown_rows} of {row_total(total_rows, truncated=result.truncated)} rows")
    if len(result.columns) > PREVIEW_COLUMNS:
        parts.append(f"{PREVIEW_COLUMNS} of {len(result.columns)} columns")
    if not parts:
        return [code_block(text)]
    return [code_block(text), note(f"Showing {' and '.join(parts)}.")]


def _text_cell(text: str) -> Block:
    return {"type": "raw_text", "text": text}


def _sortable_cell(text: str, cell: Cell, column: Heading) -> Block:
    """A cell that shows its text, but sorts by its number or its date if it has one."""
    if grain_of(column) and (period := period_of(cell, column)):
        return {"type": "raw_number", "value": period.start.toordinal(), "text": text}
    value = number(cell) if column.kind.is_number else None
    if value is None:
        return _text_cell(text)
    is_exact = column.kind is Kind.INTEGER and abs(value) < EXACT_INTEGERS_BELOW
    return {"type": "raw_number", "value": int(value) if is_exact else float(value), "text": text}


def _on_one_line(text: str) -> str:
    """A cell for a table inside a code fence, which it must not close."""
    return shortened(" ".join(text.split()), LONGEST_TEXT_CELL).replace("```", "'''")


def _padded(text: str, width: int) -> str:
    """Like `ljust`, but it knows that some characters are twice as wide."""
    return text + " " * (width - cell_len(text))


def _longest_when_escaped(text: str) -> int:
    escaped = sum(text.count(character) for character in ESCAPED_CHARACTERS)
    return len(text) + GROWTH_WHEN_ESCAPED * escaped
