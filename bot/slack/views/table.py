"""A result as one of Slack's tables, cut down to what they hold."""

from dataclasses import dataclass, replace

from rich.cells import cell_len

from bot.slack.blocks import Block, code, note
from core.answers.presenting.shape import number
from core.phrases import shortened
from core.sql.results import Cell, Heading, Kind, Result
from core.sql.values import display

MOST_ROWS = 100
MOST_COLUMNS = 20
# Slack allows more in a table, but has refused whole messages of about 13,000 characters.
MOST_CHARACTERS = 6500
LONGEST_CELL = 300
PAGE_ROWS = 12


@dataclass(frozen=True)
class Fitted:
    result: Result
    lines: list[list[str]]  # the headings, then the rows
    is_cut: bool

    @property
    def left_out(self) -> str:
        """Empty when the table is the whole result."""
        rows, columns, result = len(self.lines) - 1, len(self.lines[0]), self.result
        total = f"{'more than ' * result.truncated}{len(result.rows):,}"
        parts = [f"the first {rows} of {total} rows"] * (rows < len(result.rows) or result.truncated)
        parts += [f"{columns} of {len(result.columns)} columns"] * (columns < len(result.columns))
        showing = [f"Showing {' and '.join(parts)}."] * bool(parts)
        return " ".join(showing + ["Long values are shortened."] * self.is_cut)


def fit(result: Result, most_rows: int = MOST_ROWS) -> Fitted:
    columns = result.columns[:MOST_COLUMNS]
    headings = [shortened(column.name, 80) if column.name.strip() else "(unnamed)" for column in columns]
    lines, room, is_cut = [headings], MOST_CHARACTERS - len("".join(headings)), False
    longest = min(LONGEST_CELL, room // len(columns))
    for row in result.rows[:most_rows]:
        whole = [display(cell, column) for cell, column in zip(row, columns, strict=False)]
        line = [shortened(text, longest) for text in whole]
        room -= len("".join(line))
        if room < 0:
            break
        lines.append(line)
        is_cut |= line != whole
    return Fitted(result, lines, is_cut)


def table(fitted: Fitted) -> Block:
    columns = fitted.result.columns[:MOST_COLUMNS]
    if len(fitted.lines) <= PAGE_ROWS + 1:
        settings = [{"align": "right"} if column.kind.is_number else {"is_wrapped": True} for column in columns]
        rows = [[_raw_text(text) for text in line] for line in fitted.lines]
        return {"type": "table", "rows": rows, "column_settings": settings}
    body = [
        [_sortable(*each) for each in zip(line, row, columns, strict=False)]
        for line, row in zip(fitted.lines[1:], fitted.result.rows, strict=False)
    ]
    rows = [[_raw_text(text) for text in fitted.lines[0]], *body]
    return {"type": "data_table", "caption": "Result", "page_size": PAGE_ROWS, "rows": rows}


def text_table(fitted: Fitted, most: int) -> tuple[str, int]:
    """For a message with no blocks: as many whole rows as fit, and their count."""
    lines = [[shortened(" ".join(text.split()), 60).replace("```", "'''") for text in line] for line in fitted.lines]
    widths = [max(map(cell_len, column)) for column in zip(*lines, strict=True)]
    kept: list[str] = []
    for line in lines:
        padded = "  ".join(text + " " * (width - cell_len(text)) for text, width in zip(line, widths, strict=True))
        most -= len(padded) + 1 + 4 * sum(map(padded.count, "&<>@:."))  # Escaping makes these longer.
        if most < 0:
            break
        kept.append(padded.rstrip())
    return "\n".join(kept), max(len(kept) - 1, 0)


def preview(result: Result, most: int = 1500, total: int | None = None) -> list[Block]:
    """For modals, which take no table."""
    if not result.rows:
        return [note("No rows.")]
    text, shown = text_table(fit(replace(result, columns=result.columns[:8], rows=result.rows[:15])), most)
    rows, columns = total or len(result.rows), len(result.columns)
    cut = [f"{shown} of {'more than ' * result.truncated}{rows:,} rows"] * (shown < rows or result.truncated)
    cut += [f"8 of {columns} columns"] * (columns > 8)
    return [code(text), *([note(f"Showing {' and '.join(cut)}.")] if cut else [])]


def _raw_text(text: str) -> Block:
    return {"type": "raw_text", "text": text}


def _sortable(text: str, cell: Cell, column: Heading) -> Block:
    value = number(cell) if column.kind.is_number else None
    if value is None:
        return _raw_text(text)
    exact = column.kind is Kind.INTEGER and abs(value) < 2**53
    return {"type": "raw_number", "value": int(value) if exact else float(value), "text": text}
