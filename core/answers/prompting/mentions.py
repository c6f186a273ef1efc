"""The tables and columns that a question calls by name."""

from collections import defaultdict
from dataclasses import dataclass
from itertools import takewhile

from core.spaces.dataset import Dataset
from core.sql.schema import ColumnRef
from core.words import COMMON_WORDS, name_words, spoken, stem, terms, words

LONGEST_NAME = 5
# These say what to do with a column far more often than they name one.
_ARITHMETIC = terms("average count highest lowest max maximum mean min minimum number sum total")
OPERATIONS = _ARITHMETIC | terms(
    """amount date day detail different distinct first hour information largest least month order other percent
    percentage quarter rank rate ratio time value week year"""
)
# They shape a query, but never call for a filter or a table of their own.
PLAIN_WORDS = terms(
    """above after along alphabetical alphabetically ascending before below between biggest both but calculate
    common compute contain containing corresponding database descending display either equal every fewer fewest find
    greater greatest higher id including larger less letter lower name named old older oldest ordered out over
    overall respective row same smaller smallest sort sorted substring table together under unique
    younger youngest"""
)
MOST_MEANINGS = 3
_LAYERS = (["dim"], ["fact"], ["fct"], ["stg"], ["tbl"])


@dataclass(frozen=True)
class NameInQuestion:
    """Words of a question that name a table or a column."""

    words: tuple[str, ...]
    tables: tuple[str, ...]
    columns: tuple[ColumnRef, ...]  # any one of them may be meant


class Names:
    """Finds the space's tables and columns by the words that people use for them."""

    def __init__(self, dataset: Dataset) -> None:
        self._tables: defaultdict[str, list[str]] = defaultdict(list)
        self._columns: defaultdict[str, list[ColumnRef]] = defaultdict(list)
        self._shortened: defaultdict[tuple[str, str], list[ColumnRef]] = defaultdict(list)
        self.plain: dict[str | ColumnRef, str] = {}  # each name as people say it
        shared = _shared_start([table.name for table in dataset.tables.values()])
        for key, table in dataset.tables.items():
            layered = spoken(table.name).split()[:1] in _LAYERS
            self.plain[key] = _without_start(table.name, shared or layered)
            for name in {
                _key(name_words(n)) for n in (table.name, self.plain[key], *dataset.spec.tables[key].synonyms)
            }:
                self._tables[name].append(key)
            own, prefix = name_words(table.name), _shared_start([column.name for column in table.columns])
            for column in table.columns:
                place, parts = ColumnRef(key, column.name), name_words(column.name)
                self.plain[place] = _without_start(column.name, prefix)
                for name in (column.name, *dataset.column_spec(*place).synonyms):
                    self._columns[_key(name_words(name))].append(place)
                # In a question about pets, "age" is `pet_age`.
                if (rest := [part for part in parts[prefix:] if part not in own]) != parts:
                    self._shortened[key, _key(rest)].append(place)

    def in_question(self, question: str) -> list[NameInQuestion]:
        """The longest names first, so that "song name" is not also a mention of `name`."""
        asked = [stem(word) for word in words(question) if COMMON_WORDS.isdisjoint((word, stem(word)))]
        spans = [
            range(start, start + length)
            for length in range(LONGEST_NAME, 0, -1)
            for start in range(len(asked) - length + 1)
        ]
        phrases = {span: _key(asked[span.start : span.stop]) for span in spans}
        named = list(dict.fromkeys(table for phrase in phrases.values() for table in self._tables.get(phrase, ())))
        found: dict[int, NameInQuestion] = {}
        taken: set[int] = set()
        for span, phrase in phrases.items():
            tables = self._tables.get(phrase, [])
            columns = [
                *self._columns.get(phrase, ()),
                *(p for t in named for p in self._shortened.get((t, phrase), ())),
            ]
            if (tables or columns) and taken.isdisjoint(span):
                taken.update(span)
                found[span.start] = NameInQuestion(tuple(asked[span.start : span.stop]), tuple(tables), tuple(columns))
        # In "country name", the second word only finishes the first.
        ends = {start + len(mention.words) for start, mention in found.items() if not mention.tables}
        kept = (found[start] for start in sorted(found) if start not in ends or not _finishes(question, asked, start))
        return list(dict.fromkeys(kept))

    def columns_meant(self, question: str) -> list[ColumnRef]:
        """Those of the tables that the question names, when a word fits several."""
        mentions, found = self.in_question(question), []
        named = {table for mention in mentions for table in mention.tables}
        for mention in mentions:
            columns = [place for place in mention.columns if place.table in named] or list(mention.columns)
            if not mention.tables and not set(mention.words) <= _ARITHMETIC and len(columns) <= MOST_MEANINGS:
                found += columns
        return list(dict.fromkeys(found))


def _finishes(question: str, asked: list[str], at: int) -> bool:
    return asked[at] == "name" and f"{asked[at - 1]} name" in question.lower()


def _shared_start(names: list[str]) -> int:
    """How many words every name begins with, as in `o_id`, `o_date` and `o_total`."""
    split = [spoken(name).split() for name in names]
    return len(list(takewhile(lambda nth: len(set(nth)) == 1, zip(*split, strict=False)))) if len(names) > 2 else 0


def _without_start(name: str, count: int) -> str:
    return " ".join(spoken(name).split()[count:]) or spoken(name)


def _key(parts: list[str]) -> str:
    """A verb alone does not name `refunded_at`."""
    return "".join(
        part for part in parts if part not in COMMON_WORDS or (part == parts[-1] and part in ("at", "on", "by"))
    )
