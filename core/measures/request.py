"""A request for measures, and its form as text. A model writes that form, and Askwell stores it.

    MEASURE: revenue, revenue / orders
    PERIOD: last 6 months
    BY: region, month
    WHERE: channel = 'web'
    COMPARE: year

Names stay names and periods stay words, so a stored request follows the calendar and edited definitions.
"""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from enum import StrEnum

from core.measures.errors import CannotCompile
from core.sql.identifiers import enclosed

MOST_CHARACTERS = 4000
_KEYS = "MEASURES?|BY|WHERE|PERIOD|COMPARE|SHARE WHERE|SHOW|HAVING|TOP|BOTTOM|VIA"
_QUOTED = r"""'(?:[^']|'')*'|"[^"]*"|`[^`]*`"""
_KEY_OR_QUOTED = re.compile(rf"(?<!\w)(?:{_QUOTED})|(?<![\w.])(?P<key>{_KEYS})[ \t]*:(?!:)", re.IGNORECASE)
_OPENING = re.compile(r"\s*MEASURES?[ \t]*:", re.IGNORECASE)
_NOTHING = ("", "-", "none", "null", "n/a")
_RANKING = re.compile(r"(?P<count>\d{1,5})(?: by (?P<by>.+?))?(?: (?:per|in each) (?P<per>.+))?", re.IGNORECASE)
_SHARE_WHERE = re.compile(r"share where\s+(?P<condition>.+)", re.IGNORECASE | re.DOTALL)
_MOVING = re.compile(r"moving (?P<kind>average|total)(?: of| over)? (?P<length>\d{1,3})")


class Comparison(StrEnum):
    """What a period is set against."""

    PREVIOUS = "previous"
    YEAR = "year"


_COMPARISONS_IN_WORDS = {Comparison.PREVIOUS: "previous period", Comparison.YEAR: "a year earlier"}


class WindowKind(StrEnum):
    """A figure that takes in earlier periods too."""

    RUNNING_TOTAL = "running total"
    MOVING_TOTAL = "moving total"
    MOVING_AVERAGE = "moving average"


@dataclass(frozen=True)
class Window:
    """A running total, or a moving total or average over `length` periods, the current one included."""

    kind: WindowKind
    length: int = 0

    def __str__(self) -> str:
        return f"{self.kind} {self.length}" if self.length else str(self.kind)


@dataclass(frozen=True)
class Ranking:
    """Keeps the highest or lowest rows, with all that tie for the last place."""

    count: int
    lowest: bool = False
    by: str = ""  # A measure, "change" or "growth". The first measure if empty.
    per: str = ""  # A dimension, to rank within each of its values.

    def __str__(self) -> str:
        by = f" by {self.by}" if self.by else ""
        per = f" per {self.per}" if self.per else ""
        return f"{self.count}{by}{per}"


@dataclass(frozen=True)
class MeasureRequest:
    """What is to be computed."""

    measures: tuple[str, ...]  # Names, or arithmetic on names.
    by: tuple[str, ...] = ()  # Dimensions, columns, tables and at most one grain.
    where: tuple[str, ...] = ()  # SQL conditions on columns, dimensions and filters.
    period: str = ""
    compare: Comparison | None = None
    share: bool = False  # Each row's share of the total.
    share_where: str = ""  # The share that meets this condition.
    window: Window | None = None
    having: tuple[str, ...] = ()  # Such as "revenue > 1000" or "growth < 0".
    ranking: Ranking | None = None
    via: tuple[str, ...] = ()  # Columns to join through, where there are several ways to a table.

    def __str__(self) -> str:
        shown = ["share of total"] if self.share else []
        if self.window:
            shown.append(str(self.window))
        lines = [
            ("MEASURE", ", ".join(map(_as_one_item, self.measures))),
            ("PERIOD", self.period),
            ("BY", ", ".join(map(_as_one_item, self.by))),
            *(("WHERE", condition) for condition in self.where),
            ("COMPARE", _COMPARISONS_IN_WORDS[self.compare] if self.compare else ""),
            ("SHOW", self.share_where and f"share where {self.share_where}"),
            ("SHOW", ", ".join(shown)),
            *(("HAVING", condition) for condition in self.having),
            ("BOTTOM" if self.ranking and self.ranking.lowest else "TOP", str(self.ranking or "")),
            ("VIA", ", ".join(self.via)),
        ]
        return "\n".join(f"{key}: {value}" for key, value in lines if value)


def _as_one_item(name: str) -> str:
    """A name in a form that is read back as one, although it holds a comma or a colon."""
    is_several = len(split_outside_quotes(name, "[,:]")) > 1
    return enclosed(name, '"') if is_several else name


def _items(line: str) -> list[str]:
    """The names in a line, without the quotes that `_as_one_item` gave them."""
    items = []
    for item in split_outside_quotes(line, ","):
        bare = item[1:-1].replace('""', '"')
        items.append(bare if _as_one_item(bare) == item else item)
    return items


def is_request(text: str) -> bool:
    """Whether a text is a request for measures, and not SQL."""
    return _OPENING.match(text) is not None


def parse_request(text: str) -> MeasureRequest:
    """Read a request from its text. The keys may share a line."""
    if len(text) > MOST_CHARACTERS:
        raise CannotCompile(f"A request for measures holds up to {MOST_CHARACTERS:,} characters.")
    keys = [match for match in _KEY_OR_QUOTED.finditer(text) if match["key"]]
    ends = [*(key.start() for key in keys[1:]), len(text)]
    request = MeasureRequest(())
    for key, end in zip(keys, ends, strict=False):
        value = _bare(text[key.end() : end])
        if value.lower() not in _NOTHING:
            request = _with_line(request, key["key"].upper(), value)
    if not request.measures:
        raise CannotCompile("The request names no measure. Begin it with MEASURE: and a name.")
    return request


def request_from(
    measures: Sequence[str],
    *,
    by: Sequence[str] = (),
    where: Sequence[str] = (),
    first_day: str | None = None,
    last_day: str | None = None,
    period: str | None = None,
    compare: str | None = None,
    top: int | None = None,
    bottom: int | None = None,
    show: Sequence[str] = (),
    share_where: str | None = None,
    having: Sequence[str] = (),
    via: Sequence[str] = (),
) -> MeasureRequest:
    """Make a request of a command's options or a tool's arguments. Both days are included."""
    if period and (first_day or last_day):
        raise CannotCompile("Give a period or its dates, but not both.")
    if first_day and last_day:
        period = f"{first_day} to {last_day}"
    elif first_day or last_day:
        period = f"from {first_day}" if first_day else f"until {last_day}"
    request = MeasureRequest(_trimmed(measures), _trimmed(by), _trimmed(where), via=_trimmed(via))
    lines = [("PERIOD", period), ("COMPARE", compare), ("TOP", top), ("BOTTOM", bottom), ("SHARE WHERE", share_where)]
    lines += [("SHOW", each) for each in show]
    lines += [("HAVING", each) for each in having]
    for key, value in lines:
        text = "" if value is None else _bare(str(value))
        if text.lower() not in _NOTHING:
            request = _with_line(request, key, text)
    if not request.measures:
        raise CannotCompile("Name at least one measure.")
    if parse_request(str(request)) != request:  # It is stored as text, where a value must not become a line.
        raise CannotCompile("A value has an open quote or bracket, or a word such as TOP: outside quotes.")
    return request


def _trimmed(values: Sequence[str]) -> tuple[str, ...]:
    return tuple(filter(None, map(_bare, values)))


def _bare(value: str) -> str:
    return value.strip().rstrip(";,").strip()


def split_outside_quotes(text: str, separator: str) -> list[str]:
    """Split at a pattern, except inside quotes or brackets."""
    pieces = []
    start = depth = 0
    for match in re.finditer(rf"(?<!\w)(?:{_QUOTED})|[()]|(?P<separator>{separator})", text, re.IGNORECASE):
        if match[0] in "()":
            depth += 1 if match[0] == "(" else -1
        elif match["separator"] and depth == 0:
            pieces.append(text[start : match.start()])
            start = match.end()
    pieces.append(text[start:])
    return [piece.strip() for piece in pieces if piece.strip()]


def _with_line(request: MeasureRequest, key: str, value: str) -> MeasureRequest:
    match key:
        case "MEASURE" | "MEASURES":
            return replace(request, measures=(*request.measures, *_items(value)))
        case "BY":
            return replace(request, by=(*request.by, *_items(value)))
        case "VIA":
            return replace(request, via=(*request.via, *split_outside_quotes(value, ",")))
        case "WHERE":
            return replace(request, where=(*request.where, value))
        case "HAVING":
            return replace(request, having=(*request.having, *split_outside_quotes(value, r",\s|\sand\s")))
        case "SHOW" if share := _SHARE_WHERE.fullmatch(value):
            return _with_line(request, "SHARE WHERE", share["condition"])
        case "SHOW":
            return _with_shown(request, value)
        case "PERIOD":
            _require_first(key, request.period)
            return replace(request, period=value)
        case "SHARE WHERE":
            _require_first(key, request.share_where)
            return replace(request, share_where=value)
        case "COMPARE":
            _require_first(key, request.compare)
            return replace(request, compare=_comparison(value))
        case _:
            _require_first("TOP or BOTTOM", request.ranking)
            return replace(request, ranking=_ranking(value, lowest=key == "BOTTOM"))


def _require_first(key: str, earlier: object) -> None:
    if earlier:
        raise CannotCompile(f"A request can have {key} only once.")


def _comparison(value: str) -> Comparison:
    words = " ".join(value.lower().split())
    if words in ("previous", "previous period"):
        return Comparison.PREVIOUS
    if words in ("year", "previous year", "year before", "year ago", "last year", "a year earlier"):
        return Comparison.YEAR
    raise CannotCompile(f"COMPARE is `previous` (the period before) or `year` (a year before), not “{value}”.")


def _ranking(value: str, *, lowest: bool) -> Ranking:
    match = _RANKING.fullmatch(" ".join(value.split()))
    if not match or not int(match["count"]):
        raise CannotCompile(f"TOP and BOTTOM take a number, as in `5` or `3 by change`, not “{value}”.")
    return Ranking(int(match["count"]), lowest, match["by"] or "", match["per"] or "")


def _with_shown(request: MeasureRequest, value: str) -> MeasureRequest:
    for shown in split_outside_quotes(" ".join(value.lower().split()), ","):
        moving = _MOVING.fullmatch(shown)
        if shown in ("share", "share of total"):
            request = replace(request, share=True)
        elif shown == WindowKind.RUNNING_TOTAL:
            _require_first("a running or moving figure", request.window)
            request = replace(request, window=Window(WindowKind.RUNNING_TOTAL))
        elif moving and int(moving["length"]) > 1:
            _require_first("a running or moving figure", request.window)
            request = replace(request, window=Window(WindowKind(f"moving {moving['kind']}"), int(moving["length"])))
        else:
            raise CannotCompile(
                f"SHOW takes `share`, `running total`, `moving average N` or `moving total N`, not “{shown}”."
            )
    return request
