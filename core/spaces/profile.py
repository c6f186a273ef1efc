"""The text values that a dataset holds, and finding them in a question. `sampling.py` reads them from the data."""

from collections import defaultdict
from dataclasses import dataclass

from rapidfuzz import fuzz, process

from core.sql.schema import ColumnRef
from core.words import COMMON_WORDS, stem, words

LONGEST_PHRASE = 10  # words in a value that a question can name
MOST_PER_NAMED_VALUE = 5
MOST_PER_NEAR_WORD = 3
MOST_WORDS_LOOKED_UP = 30
SHORTEST_NEAR_WORD = 4  # letters: a shorter word is near too many others
MIN_SPELLING_SCORE = 85  # of 100


@dataclass(frozen=True)
class ColumnSample:
    """The values found in one text column."""

    table: str
    column: str
    values: tuple[str, ...]  # the most frequent first
    complete: bool  # The column has no others.
    repeats: bool = True  # as categories do, and names do not
    holds_json: bool = False


@dataclass(frozen=True)
class KeySample:
    """A key found inside a JSON, struct or map column."""

    table: str
    column: str
    path: tuple[str, ...]  # ("size", "unit") in {"size": {"unit": "cm"}}
    values: tuple[str, ...]  # The texts seen under it, if they are few and repeat. It may have others.


@dataclass(frozen=True)
class Profile:
    """The samples of all of a dataset's text columns. It is stored as JSON, so its fields keep their names."""

    scope: str  # a digest of the rows and columns that could be read
    version: str  # of the data
    fresh_until: float  # Until then it serves even if the data has changed.
    samples: tuple[ColumnSample, ...]
    keys: tuple[KeySample, ...] = ()


@dataclass(frozen=True)
class StoredValue:
    """A value as the data spells it, and the column that holds it."""

    table: str
    column: str
    value: str

    @property
    def column_ref(self) -> ColumnRef:
        return ColumnRef(self.table, self.column)


class ValueIndex:
    """Finds stored values by people's words: "orders from sao paulo" finds 'São Paulo' in `customers.region`."""

    def __init__(self, profile: Profile) -> None:
        self.profile = profile
        self.samples = {(sample.table, sample.column): sample for sample in profile.samples}
        self.keys: dict[ColumnRef, list[KeySample]] = {}
        for key in profile.keys:
            self.keys.setdefault(ColumnRef(key.table, key.column), []).append(key)
        self._by_phrase: defaultdict[tuple[str, ...], list[StoredValue]] = defaultdict(list)
        self._by_word: defaultdict[str, list[StoredValue]] = defaultdict(list)
        self._words_by_initial: defaultdict[str, list[str]] = defaultdict(list)
        for sample in profile.samples:
            for value in sample.values:
                stored = StoredValue(sample.table, sample.column, value)
                phrase = _phrase(value)
                self._by_phrase[phrase].append(stored)
                for word in set(phrase):
                    self._by_word[word].append(stored)
        for word in filter(str.isalpha, self._by_word):
            self._words_by_initial[word[0]].append(word)

    def like(self, text: str) -> list[StoredValue]:
        """The values that differ from this text only in case, accents, punctuation or a plural."""
        phrase = _phrase(text)
        if not any(map(str.isalpha, phrase)):
            return []
        return self._by_phrase.get(phrase, [])

    def named(self, question: str) -> list[list[StoredValue]]:
        """The whole values that a question names, the longest first. Each is a list of its copies in the data."""
        question_words = words(question)
        stems = [stem(word) for word in question_words]
        unexplained = {position for position, word in enumerate(question_words) if word not in COMMON_WORDS}
        found = []
        for length in range(min(LONGEST_PHRASE, len(stems)), 0, -1):
            for start in range(len(stems) - length + 1):
                positions = set(range(start, start + length))
                phrase = tuple(stems[start : start + length])
                if positions & unexplained and phrase in self._by_phrase:
                    found.append(self._by_phrase[phrase])
                    unexplained -= positions
        return found

    def matching(self, question: str, schema_terms: set[str]) -> list[StoredValue]:
        """The values that a question names, then values near its other words, except those in `schema_terms`."""
        found = []
        explained = set(schema_terms)
        for copies in self.named(question):
            found += copies[:MOST_PER_NAMED_VALUE]
            explained.update(_phrase(copies[0].value))
        stems = [stem(word) for word in words(question) if word not in COMMON_WORDS]
        for word in stems[:MOST_WORDS_LOOKED_UP]:
            if len(word) >= SHORTEST_NEAR_WORD and word.isalpha() and word not in explained:
                found += self._near(word)[:MOST_PER_NEAR_WORD]
        return list(dict.fromkeys(found))

    def _near(self, word: str) -> list[StoredValue]:
        """The values that hold this word, or else one that is spelt almost like it.

        A model filters on whatever it is shown, so "find" must not bring up 'FIN', nor "nations" 'National Bank'.
        """
        if word in self._by_word:
            return self._by_word[word]
        known = self._words_by_initial.get(word[0], ())
        alike = process.extract(word, known, scorer=fuzz.ratio, score_cutoff=MIN_SPELLING_SCORE)
        spellings = [each for each, *_ in alike if len(each) >= SHORTEST_NEAR_WORD and not each.startswith(word)]
        if not spellings:
            return []
        # "Asian" is 'Asia' before it is a slip for 'Asan'.
        return self._by_word[max(spellings, key=word.startswith)]


def _phrase(text: str) -> tuple[str, ...]:
    """A text's words without case, accents or plurals: "Alpha Mills" gives ("alpha", "mill")."""
    return tuple(map(stem, words(text)))
