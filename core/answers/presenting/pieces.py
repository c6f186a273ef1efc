"""Reads a model's sentence as pieces: its own words, the names of rows and columns, and references to facts."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

from core.answers.presenting.sheet import DoesNotHold, Fact, Sheet
from core.words import COMMON_WORDS

_REFERENCE = re.compile(r"\{+\s*(?:(?P<sheet>\d+)\.)?(?P<address>[^{}]*?)\s*\}+")
_CURRENCY_SIGNS = "$€£¥₹"
_LONGEST_CODE = 2  # A name this short, such as "US" or "A", is told from a word by its capitals.


@dataclass(frozen=True)
class Mention:
    """The name of a row or of a column, in the model's own text."""

    text: str
    is_column: bool = False

    @property
    def spelling(self) -> str:
        return self.text.casefold()


@dataclass(frozen=True)
class Copied:
    """A figure that the model copied, where it should have referred to it. It is one of these facts."""

    text: str
    facts: tuple[Fact, ...]


Piece = str | Mention | Fact


class Reader:
    """Cuts sentences about some sheets into pieces. Words and other pieces take turns, so words come first and last."""

    def __init__(self, sheets: Sequence[Sheet]) -> None:
        self._sheets = {sheet.prefix.rstrip("."): sheet for sheet in sheets}
        self._rows = {each for sheet in sheets for name in sheet.all_row_names() for each in name.spellings}
        self._columns = {
            spelling
            for sheet in sheets
            for index in range(len(sheet.result.columns))
            if index in sheet.shape.measures
            or (sheet.result.columns[index].kind.is_time and index not in sheet.shape.naming)
            for spelling in sheet.column_name(index).spellings
        }
        self._copies: dict[str, list[Fact]] = {}
        for sheet in sheets:
            for fact in sheet.offered():
                for text in _ways_to_copy(fact):
                    self._copies.setdefault(text.casefold(), []).append(fact)

    def read(self, text: str) -> list[Piece | Copied]:
        pieces: list[Piece | Copied] = []
        start = 0
        previous = None
        for reference in _REFERENCE.finditer(text):
            fact = self._fact(reference)
            before = _without_copy_after(text[start : reference.start()], previous)
            # As in "$676K ({B1})", where the brackets go too.
            cited = re.search(rf"{re.escape(fact.text)}[ =]*(?P<bracket>\(?)$", before)
            start = reference.end()
            if cited and not before[: cited.start()][-1:].isalnum():
                before = before[: cited.start()]
                if cited["bracket"] and text[start:].startswith(")"):
                    start += 1
            pieces += [*self._in_words(before), Mention(fact.text) if fact.is_name else fact]
            previous = fact
        return pieces + self._in_words(_without_copy_after(text[start:], previous))

    def _fact(self, reference: re.Match[str]) -> Fact:
        sheet = self._sheets.get(reference["sheet"] or "")
        if sheet is None:
            raise DoesNotHold(f"{reference[0]} is of no result")
        return sheet.fact(reference["address"])

    def _in_words(self, text: str) -> list[Piece | Copied]:
        folded = text.casefold()
        present = [each for each in (*self._rows, *self._columns, *self._copies) if each.strip() and each in folded]
        if not present:
            return [text]
        options = "|".join(map(re.escape, sorted(present, key=len, reverse=True)))
        pattern = rf"(?<![0-9A-Za-zÀ-ž])(?<!\d[.,])(?:{options})(?![0-9A-Za-zÀ-ž%]|[.,]\d)"
        pieces: list[Piece | Copied] = []
        start = 0
        for match in re.finditer(pattern, text, re.IGNORECASE):
            if piece := self._piece(match[0]):
                pieces += [text[start : match.start()], piece]
                start = match.end()
        return [*pieces, text[start:]]

    def _piece(self, text: str) -> Mention | Copied | None:
        spelling = text.casefold()
        could_be_a_word = len(text) <= _LONGEST_CODE or spelling in COMMON_WORDS or spelling == "may"
        if spelling in self._rows and not (could_be_a_word and text.islower()):
            return Mention(text)
        if spelling in self._columns:
            return Mention(text, is_column=True)
        if spelling in self._copies:
            return Copied(text, tuple(dict.fromkeys(self._copies[spelling])))
        return None


def _ways_to_copy(fact: Fact) -> set[str]:
    """A fact's text, and a cell's as the table has it. A text without digits is only words."""
    if not any(character.isdigit() for character in fact.text):
        return set()
    texts = {fact.text}
    if fact.size and fact.column is None:
        texts.add(fact.size.partition(" (")[0])
    if fact.value is not None and fact.row is not None and fact.column is not None and not fact.tail:
        cell = fact.sheet.result.rows[fact.row][fact.column]
        texts.add(fact.sheet.in_full(fact))
        if fact.unit != "%":
            texts.add(f"{fact.value:,}" if not isinstance(cell, float) else fact.text)
        if fact.size:
            texts.add(fact.size)
    return texts | {text.lstrip(_CURRENCY_SIGNS) for text in texts}


def _without_copy_after(text: str, fact: Fact | None) -> str:
    """Drop the value that a model copied along with its reference, as in "{B1}=$676K"."""
    if fact is None:
        return text
    value = re.escape(fact.text)
    return re.sub(rf"^(?: ?= ?{value}| {value}| \({value}\))(?![0-9A-Za-z%]|[.,]\d)", "", text)
