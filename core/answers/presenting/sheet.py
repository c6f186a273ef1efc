"""The facts that code offers a model about a result, addressed as in a spreadsheet.

Columns are letters and rows are numbers, so {B3} is a cell. Over the whole result, however long, there are also:

    {B3 vs B2}  {B3 - B2}  {B3 / B2}  {B3 share}  {B3 rank}  {B total}  {B average}  {B trend}  {count}
"""

import re
from contextlib import suppress
from dataclasses import dataclass, replace
from decimal import Decimal
from functools import cached_property
from itertools import pairwise
from string import ascii_uppercase

from core.answers.presenting.changes import SHARE, Change, change_of, difference_of, sign_of
from core.answers.presenting.formats import LOCALE, ColumnFormat, number
from core.answers.presenting.shape import LONGEST_NAME, cell_name, shape_of, timeline, values_of
from core.answers.presenting.times import grain_of, period_of
from core.answers.presenting.titles import noun_of
from core.llm import estimate_tokens
from core.measures.calendar import Grain
from core.phrases import shortened
from core.sql.results import Cell, Heading, Kind, Meaning, Purpose, Result
from core.words import stem

ENGLISH = "en"
MOST_COLUMNS = 20
MOST_ROWS = 25
ROWS_AT_EACH_END = 4  # Of a longer result.
MOST_TOKENS = 1200
MOST_SUMMED_UP = 3  # Measures whose highest, total and so on are listed.

_CELL = r"([A-Z])([1-9]\d{0,5})"
_OF_CELL = re.compile(rf"{_CELL}(?: (SHARE|RANK))?")
_OF_TWO = re.compile(rf"{_CELL} ?(VS|-|/) ?{_CELL}")
_OF_COLUMN = re.compile(r"([A-Z]) (TOTAL|AVERAGE|TREND)")


class DoesNotHold(Exception):
    """A model's sentence cannot be shown. The message says why, for the log."""


@dataclass(frozen=True)
class Name:
    """What a row or a measure is called: as code writes it, and in each way that a model may."""

    text: str
    spellings: frozenset[str]


@dataclass(frozen=True)
class Fact:
    """Something that code has worked out, with what it belongs to."""

    sheet: "Sheet"
    text: str
    column: int | None = None
    row: int | None = None
    value: Decimal | None = None  # Of a cell, a share or a total.
    unit: str = ""
    sign: int | None = None  # The direction, if it is a change.
    size: str = ""  # A change's text without its direction, to follow a verb such as "rose".
    subject: "Fact | None" = None  # Of a comparison: the cell that is set against another.
    bare: "Fact | None" = None  # Of a comparison: its size alone, for when a model copies just that.
    tail: str = ""  # What it is, such as " in total", for when the sentence does not say.
    is_name: bool = False  # It is a row's label, and no figure.


class Sheet:
    """One result's facts. `prefix` tells apart the results of one report, as in {2.B1}."""

    def __init__(self, result: Result, *, language: str = ENGLISH, prefix: str = "", about: str = "") -> None:
        self.result = result
        self.shape = shape_of(result)
        self.language = language
        self.prefix = prefix
        self.about = about  # Its question, whose names all its facts belong to.
        self._values = {index: values_of(result, index) for index in self.shape.measures}
        self._width = min(len(result.columns), MOST_COLUMNS)

    # What the model reads

    def __str__(self) -> str:
        lines = [" | ".join(_one_line(noun_of(column)) for column in self.result.columns[: self._width])]
        for earlier, row in pairwise([-1, *self._shown_rows]):
            if row > earlier + 1:
                lines.append("…")
            lines.append(self._line(row))
        if self.result.truncated:
            lines.append("… and more rows")
        lines += [f"{title}: {self._offer(address)}" for title, address in self._summary]
        return "\n".join(lines)

    def offered(self) -> list[Fact]:
        """Every figure that the model is shown."""
        columns = [index for index in range(self._width) if index not in self.shape.naming]
        cells = [(row, index) for row in self._shown_rows for index in columns]
        facts = [self._cell(index, row) for row, index in cells if self.result.rows[row][index] is not None]
        facts += [self.fact(address) for _, address in self._summary]
        return list(dict.fromkeys(facts + [fact.bare for fact in facts if fact.bare]))

    def _line(self, row: int) -> str:
        texts = []
        for index, cell in enumerate(self.result.rows[row][: self._width]):
            if index in self.shape.naming:
                is_partial = self._is_partial(cell, index)
                texts.append(self._name_of(cell, index).text + (" (incomplete)" if is_partial else ""))
            else:
                texts.append("none" if cell is None else self._offer(_address(index, row)))
        return " | ".join(map(_one_line, texts))

    def _offer(self, address: str) -> str:
        fact = self.fact(address)
        return f"{{{self.prefix}{address}}}={fact.text}"

    @cached_property
    def _shown_rows(self) -> list[int]:
        """All of a short result. Of a long one, its ends and its extremes."""
        count = len(self.result.rows)
        if count <= MOST_ROWS and estimate_tokens("".join(map(self._line, range(count)))) <= MOST_TOKENS:
            return list(range(count))
        ends = {*range(count)[:ROWS_AT_EACH_END], *range(count)[-ROWS_AT_EACH_END:]}
        ranked = self._ranked(self.shape.subject) if self.shape.subject is not None else []
        return sorted(ends.union(ranked[:2], ranked[-1:]))

    @cached_property
    def _summary(self) -> list[tuple[str, str]]:
        """The facts worth listing under the rows, each as a title and an address."""
        wanted = []
        measures = sorted(self.shape.measures, key=lambda index: index != self.shape.subject)
        measures = [index for index in measures if index < self._width][:MOST_SUMMED_UP]
        if len(self.result.rows) == 1:
            for one, other in pairwise(sorted(measures)):
                if self._format(one).unit or self.result.columns[other].meaning.purpose is Purpose.EARLIER:
                    wanted.append((f"{self._noun(one)}, compared", f"{_address(one, 0)} vs {_address(other, 0)}"))
        else:
            wanted.append(("rows", "count"))
            for index in measures:
                wanted += self._summary_of(index)
        listed = []
        for title, address in wanted:
            with suppress(DoesNotHold):
                self.fact(address)
                listed.append((_one_line(title), address))
        return listed

    def _summary_of(self, index: int) -> list[tuple[str, str]]:
        noun, letter, ranked = self._noun(index), ascii_uppercase[index], self._ranked(index)
        if not ranked or not self.shape.naming or self.result.truncated:
            return []
        highest, lowest = ranked[0], ranked[-1]
        wanted = [
            (f"highest {noun}, {self.row_text(highest)}", _address(index, highest)),
            (f"lowest {noun}, {self.row_text(lowest)}", _address(index, lowest)),
        ]
        if index != self.shape.subject:
            return wanted
        wanted += [(f"total {noun}", f"{letter} total"), (f"trend of {noun}", f"{letter} trend")]
        if len(self._in_time) > 1:
            *_, before, last = self._in_time
            return [*wanted, (self.row_text(last), f"{_address(index, last)} vs {_address(index, before)}")]
        return [*wanted, (f"share of {self.row_text(highest)}", f"{_address(index, highest)} share")]

    # Facts

    def fact(self, address: str) -> Fact:
        """What an address such as "B3 vs B2" stands for. Raises DoesNotHold if that is nothing, or would mislead."""
        address = " ".join(address.upper().split())
        if address == "COUNT":
            self._require_whole()
            return Fact(self, f"{len(self.result.rows):,}")
        if match := _OF_CELL.fullmatch(address):
            cell = self._cell_at(match[1], match[2])
            if match[3] is None:
                return cell
            return self._share(cell) if match[3] == "SHARE" else self._rank(cell)
        if match := _OF_TWO.fullmatch(address):
            return self._comparison(self._cell_at(match[1], match[2]), match[3], self._cell_at(match[4], match[5]))
        if (match := _OF_COLUMN.fullmatch(address)) and ascii_uppercase.index(match[1]) in self._values:
            self._require_whole()
            index = ascii_uppercase.index(match[1])
            return self._trend(index) if match[2] == "TREND" else self._of_all(index, match[2])
        raise DoesNotHold(f"{address} is no fact")

    def _cell_at(self, letter: str, row_number: str) -> Fact:
        index, row = ascii_uppercase.index(letter), int(row_number) - 1
        if index >= self._width or row >= len(self.result.rows):
            raise DoesNotHold(f"there is no cell {letter}{row_number}")
        return self._cell(index, row)

    def _cell(self, index: int, row: int) -> Fact:
        cell = self.result.rows[row][index]
        if index in self.shape.naming:
            return Fact(self, self._name_of(cell, index).text, index, row, is_name=True)
        if cell is None:
            raise DoesNotHold("the cell has no value")
        format = ColumnFormat(self.result.columns[index], [cell])
        value = number(cell) if index in self._values else None
        if value is None:
            return Fact(self, shortened(format.label(cell), LONGEST_NAME), index, row)
        text = format.brief(value)
        fact = Fact(self, text, index, row, value, format.unit, tail=self._incompleteness(row))
        return replace(fact, sign=sign_of(value), size=text.lstrip("+-")) if format.is_change else fact

    def _share(self, cell: Fact) -> Fact:
        self._require_whole()
        value, index = self._number_in(cell)
        known = self._known(index)
        if not self.result.columns[index].meaning.adds_up or min(known) < 0 or not any(known):
            raise DoesNotHold("the rows make no whole")
        share = value / sum(known)
        return Fact(self, SHARE.brief(share), index, cell.row, share, "share", tail=" of the total")

    def _rank(self, cell: Fact) -> Fact:
        self._require_whole()
        value, index = self._number_in(cell)
        known = self._known(index)
        return Fact(self, f"#{1 + sum(other > value for other in known):,}/{len(known):,}", index, cell.row)

    def _of_all(self, index: int, what: str) -> Fact:
        known = self._known(index)
        column = self.result.columns[index]
        # An average of averages or of rates is not the average of the whole.
        is_stored = column.meaning.purpose is None and what == "AVERAGE"
        if not known or not (column.meaning.adds_up or is_stored):
            raise DoesNotHold("the rows do not add up")
        total = sum(known, Decimal(0))
        format = self._format(index)
        if what == "TOTAL":
            return Fact(self, format.brief(total), index, value=total, unit=format.unit, tail=" in total")
        average = total / len(known)
        meaning = Meaning(format.format if format.unit else "", purpose=Purpose.MEASURE)
        text = ColumnFormat(Heading(column.name, Kind.FLOAT, meaning)).brief(average)
        return Fact(self, text, index, value=average, unit=format.unit, tail=" on average")

    def _trend(self, index: int) -> Fact:
        """How often a measure went up from period to period, or how many rows' changes are up."""
        if self._format(index).is_change:
            signs = [sign_of(value) for value in self._known(index)]
        else:
            values = [value for row in self._in_time if (value := self._values[index][row]) is not None]
            signs = [sign_of(later - earlier) for earlier, later in pairwise(values)]
        if len(signs) <= 1 or not self.shape.naming:
            raise DoesNotHold("there is no trend")
        sign = 1 if signs.count(1) >= signs.count(-1) else -1
        count = signs.count(sign)
        if self.language != ENGLISH:
            return Fact(self, f"{'↑' if sign > 0 else '↓'} {count}/{len(signs)}", index, sign=sign)
        noun = self._noun(self.shape.naming[0]) if len(self.shape.naming) == 1 else "row"
        size = f"in every {noun}" if count == len(signs) else f"in {count:,} of {len(signs):,} cases by {noun}"
        return Fact(self, str(Change(sign, size)), index, sign=sign, size=size)

    def _comparison(self, subject: Fact, operator: str, base: Fact) -> Fact:
        """One cell against another. The text always has the other's label and value, so neither can be swapped."""
        value, index = self._number_in(subject)
        other, _ = self._number_in(base)
        assert base.row is not None and base.column is not None
        if subject == base or self._format(index).format != self._format(base.column).format:
            raise DoesNotHold("the two cannot be compared")
        labels = []
        if base.row != subject.row:
            if subject.tail != base.tail:
                raise DoesNotHold("only one of the periods is complete")
            labels.append(self.row_text(base.row))
        if base.column != index:
            labels.append(self._noun(base.column))
        label = ", ".join(labels)
        _, figure = self._format(index).briefly(value, other)
        fact = Fact(self, "", index, subject.row, subject=subject)

        if operator == "/":
            if other <= 0 or value < 0:
                raise DoesNotHold("there is no such ratio")
            ratio = ColumnFormat(Heading("ratio", Kind.FLOAT)).brief(Decimal(f"{value / other:.2g}"))
            times = " times" if self.language == ENGLISH else "×"
            return replace(fact, text=f"{ratio}{times} {label} ({figure})")
        change = (change_of if operator == "VS" else difference_of)(value, other, self.result.columns[index])
        if self.language != ENGLISH:
            text = f"{change.signed.replace(' points', ' pp')} vs {label} ({figure})"
            return replace(fact, text=text, sign=change.sign)
        if not change.sign:
            return replace(fact, text=f"level with {label} ({figure})", sign=0)
        against = f" (against {label})"
        bare = Fact(self, change.signed + against, row=subject.row, sign=change.sign, size=change.size + against)
        fact = replace(fact, bare=bare)
        is_later = base.row in self._in_time and subject.row in self._in_time[self._in_time.index(base.row) + 1 :]
        is_earlier_column = self.result.columns[base.column].meaning.purpose is Purpose.EARLIER
        if is_later or (is_earlier_column and base.row == subject.row):
            when = f"in {label}" if is_later else f"({self.result.columns[base.column].meaning.against})"
            size = f"{change.size} from {figure} {when}"
            return replace(fact, text=str(Change(change.sign, size)), sign=change.sign, size=size)
        side = "above" if change.sign > 0 else "below"
        return replace(fact, text=f"{change.size} {side} {label} ({figure})", sign=change.sign)

    def _number_in(self, cell: Fact) -> tuple[Decimal, int]:
        if cell.value is None or cell.column is None:
            raise DoesNotHold("the cell is no figure")
        return cell.value, cell.column

    def _require_whole(self) -> None:
        if self.result.truncated:
            raise DoesNotHold("not all rows are known")

    # What a sentence may claim

    def is_extreme(self, row: int, index: int, sign: int) -> bool:
        """Whether a row has a measure's highest value (1) or lowest (-1): of all, or of those that share a label."""
        values, rows = self._values.get(index), self.result.rows
        if values is None or self.result.truncated or (own := values[row]) is None:
            return False
        if self._is_partial_row(row) and sign < 0:
            return False
        better = [other for other in self._ranked(index) if sign_of((values[other] or 0) - own) == sign]
        if len(self.shape.naming) <= 1:
            return not better
        return any(all(rows[other][label] != rows[row][label] for other in better) for label in self.shape.naming)

    def step(self, row: int, index: int) -> int | None:
        """Which way a measure went from the period before. None if the rows are no periods."""
        if row not in self._in_time[1:] or index not in self._values:
            return None
        now, before = self._values[index][row], self._values[index][self._in_time[self._in_time.index(row) - 1]]
        return None if now is None or before is None else sign_of(now - before)

    def in_full(self, fact: Fact) -> str:
        """A cell's figure with all the digits that the table shows."""
        assert fact.column is not None and fact.value is not None
        return self._format(fact.column).in_full(fact.value)

    # Names

    def row_names(self, row: int) -> list[Name]:
        return [self._name_of(self.result.rows[row][index], index) for index in self.shape.naming]

    def row_text(self, row: int) -> str:
        return " / ".join(name.text for name in self.row_names(row)) or f"row {row + 1}"

    def column_name(self, index: int) -> Name:
        noun = self._noun(index)
        return Name(noun, frozenset({noun.casefold(), " ".join(map(stem, noun.casefold().split()))}))

    def needs_column_name(self, fact: Fact) -> bool:
        """Whether a figure could be taken for another column's. One in the only currency column cannot."""
        if fact.column not in self._values or fact.unit == "share":
            return False
        own = self._format(fact.column).unit
        others = [self._format(index).unit for index in self._values if index != fact.column]
        return own in others or (bool(others) and not own)

    def all_row_names(self) -> list[Name]:
        return [name for index in self.shape.naming for name in self._names[index].values()]

    def _name_of(self, cell: Cell, index: int) -> Name:
        return self._names[index][cell]

    @cached_property
    def _names(self) -> dict[int, dict[Cell, Name]]:
        return {index: self._names_in(index) for index in self.shape.naming}

    def _names_in(self, index: int) -> dict[Cell, Name]:
        column = self.result.columns[index]
        cells = list(dict.fromkeys(row[index] for row in self.result.rows))
        texts = {cell: self._local(cell, column) or cell_name(cell, column) for cell in cells}
        short = {cell: _without_year(text) if index in self.shape.periods else text for cell, text in texts.items()}
        is_unique = len(set(short.values())) == len(cells)
        names = {}
        for cell, text in texts.items():
            spellings = {text, cell_name(cell, column)} if self.language != ENGLISH else {text}
            if is_unique:
                spellings.add(short[cell])
            names[cell] = Name(text, frozenset(spelling.casefold() for spelling in spellings))
        return names

    def _local(self, cell: Cell, column: Heading) -> str | None:
        """A month or a day in the sentence's language."""
        if self.language == ENGLISH or grain_of(column) not in (Grain.MONTH, Grain.DAY):
            return None
        from babel import Locale, UnknownLocaleError
        from babel.dates import format_date, format_skeleton

        period = period_of(cell, column)
        if period is None:
            return None
        try:
            locale = Locale.parse(self.language)
        except (UnknownLocaleError, ValueError):
            locale = Locale.parse(LOCALE)
        if period.grain is Grain.MONTH:
            return format_skeleton("yMMMM", period.start, locale=locale)
        return format_date(period.start, "long", locale=locale)

    # Columns and rows

    def _format(self, index: int) -> ColumnFormat:
        return ColumnFormat(self.result.columns[index])

    def _noun(self, index: int) -> str:
        return _one_line(noun_of(self.result.columns[index]))

    def _known(self, index: int) -> list[Decimal]:
        """A measure's values. Raises if one is infinite, since nothing could then be said of them all."""
        pairs = zip(self._values[index], self.result.rows, strict=True)
        if any(value is None and row[index] is not None for value, row in pairs):
            raise DoesNotHold("a value is not a number")
        return [value for value in self._values[index] if value is not None]

    def _ranked(self, index: int) -> list[int]:
        """The rows that have a value, highest first, without those of an incomplete period."""
        values = self._values[index]
        rows = [row for row, value in enumerate(values) if value is not None and not self._is_partial_row(row)]
        return sorted(rows, key=lambda row: values[row] or 0, reverse=True)

    @cached_property
    def _in_time(self) -> list[int]:
        """The rows of whole periods from first to last, if each row is a period."""
        positions = {id(row): position for position, row in enumerate(self.result.rows)}
        rows = [positions[id(row)] for row in timeline(self.result, self.shape) or []]
        return [row for row in rows if not self._is_partial_row(row)]

    def _incompleteness(self, row: int) -> str:
        if not self._is_partial_row(row):
            return ""
        cells, columns = self.result.rows[row], self.result.columns
        goes_on = any(cells[index] == columns[index].meaning.unfinished for index in self.shape.periods)
        return " so far" if goes_on else " for a part of the period"

    def _is_partial_row(self, row: int) -> bool:
        return any(self._is_partial(self.result.rows[row][index], index) for index in self.shape.naming)

    def _is_partial(self, cell: Cell, index: int) -> bool:
        return self.result.columns[index].meaning.is_partial(cell)


def _address(index: int, row: int) -> str:
    return f"{ascii_uppercase[index]}{row + 1}"


def _one_line(text: str) -> str:
    return shortened(" ".join(text.split()), 2 * LONGEST_NAME)


def _without_year(period: str) -> str:
    return re.sub(r"(?: de)? (FY)?\d{4}$", "", period)
