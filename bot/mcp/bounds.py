"""Keeps a reply within what an assistant can read, and says what was left out."""

import json
from collections.abc import Sequence
from typing import Any

from bot.documents import Document
from bot.phrases import row_total
from core.answers.running import MORE_IN_CSV, NO_LIMIT_IN_CSV

ROOM = 40_000  # characters for the rows, tables or results of one reply
ROOM_FOR_A_LIST = ROOM // 4  # for each other list that comes with them


def compact(value: object) -> str:
    """JSON with no spaces, as the assistant gets it."""
    return json.dumps(value, ensure_ascii=False, allow_nan=False, separators=(",", ":"))


def _without_csv(notes: Sequence[str]) -> list[str]:
    """The notes without their pointers to a file that only Slack and the command line offer."""
    return [note.removesuffix(NO_LIMIT_IN_CSV).rstrip() for note in notes if note != MORE_IN_CSV]


def bounded_answer(answer: Document, most_rows: int) -> Document:
    """An answer with no more rows than fit, and a note if any are left out."""
    notes = _without_csv(answer["notes"])
    bounded = _with_fewer_rows(answer, most_rows, ROOM) | {"notes": notes}
    if bounded["truncated"]:
        whole = row_total(len(answer["rows"]), truncated=answer["truncated"])
        notes.append(
            f"Only the first {len(bounded['rows']):,} of {whole} rows are here, so do not count or add them up. "
            "Ask for the total, or for fewer rows or columns."
        )
    if steps := answer.get("steps"):
        bounded["steps"] = [_with_fewer_rows(step, most_rows, ROOM // len(steps)) for step in steps]
    return bounded


def page(name: str, items: Sequence[Any], offset: int) -> Document:
    """As many items from `offset` as fit, under `name`. It has at least one, so that paging always moves on."""
    end = offset + max(1, _how_many_fit(items[offset:], ROOM))
    has_more = end < len(items)
    return {name: items[offset:end], "truncated": has_more, "next_offset": end if has_more else None}


def with_short_lists(document: Document) -> Document:
    """Cut the lists that come with a page. Each that is cut gets a count of what was left out."""
    short = {}
    for name, value in document.items():
        short[name] = value
        if isinstance(value, dict):
            short[name] = with_short_lists(value)
        elif isinstance(value, list | tuple):
            kept = _how_many_fit(value, ROOM_FOR_A_LIST)
            if kept < len(value):
                short[name] = value[:kept]
                short[f"{name}_left_out"] = len(value) - kept
    return short


def _with_fewer_rows(table: Document, most: int, room: int) -> Document:
    rows = table["rows"]
    kept = _how_many_fit(rows[:most], room)
    return table | {"rows": rows[:kept], "truncated": table["truncated"] or kept < len(rows)}


def _how_many_fit(items: Sequence[Any], room: int) -> int:
    """How many of the first items take no more than `room` characters of JSON."""
    for count, item in enumerate(items):
        room -= len(compact(item)) + len(",")
        if room < 0:
            return count
    return len(items)
