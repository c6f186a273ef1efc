"""A space, written out for the model. When it is too large, the parts nearest to the question."""

import math
import re
from collections import Counter, defaultdict
from collections.abc import Hashable, Iterable, Mapping, Sequence
from functools import cache
from typing import Generic, TypeVar

from duckdb import connect

from core.errors import OverLimit
from core.llm import estimate_tokens
from core.spaces.dataset import Dataset
from core.spaces.profile import StoredValue, ValueIndex
from core.spaces.spec import Definition, Example
from core.spaces.words import terms
from core.sql.results import Kind
from core.warehouse.base import Column

Item = TypeVar("Item", bound=Hashable)

LISTED_VALUES = 8
MOST_STABLE_EXAMPLES = 15
NEAREST_EXAMPLES = 4
MOST_TABLES = 25


class Ranking(Generic[Item]):
    """Finds items by the words that they share with a question. Rare words count most."""

    def __init__(self, described: Mapping[Item, set[str]]) -> None:
        self.holders: defaultdict[str, list[Item]] = defaultdict(list)
        self._size = len(described)
        for item, words in described.items():
            for word in words:
                self.holders[word].append(item)

    def scores(self, asked: set[str]) -> Counter[Item]:
        scores: Counter[Item] = Counter()
        for word in sorted(asked & self.holders.keys()):
            weight = round(100 * math.log(1 + self._size / len(self.holders[word])))
            scores.update(dict.fromkeys(self.holders[word], weight))
        return scores

    def nearest(self, asked: set[str], most: int) -> list[Item]:
        return [item for item, _ in self.scores(asked).most_common(most)]


class Context:
    """Built once for each dataset, so that a question pays only for the choosing."""

    def __init__(self, dataset: Dataset, values: ValueIndex | None) -> None:
        self.dataset, self.values, spec = dataset, values, dataset.spec
        self._tables = {key: self._table(key, table.columns) for key, table in dataset.tables.items()}
        self._by_name = Ranking({key: terms(key, *spec.tables[key].synonyms) for key in dataset.tables})
        self._by_content = Ranking({key: self._table_terms(key) for key in dataset.tables})
        self._examples = Ranking({index: terms(example.question) for index, example in enumerate(spec.examples)})
        self._definitions = Ranking({entry: terms(entry.name, *entry.synonyms) for entry in spec.definitions})
        self.terms = set(self._by_name.holders) | {
            term for table in dataset.tables.values() for term in terms(*(column.name for column in table.columns))
        }
        self._neighbours: defaultdict[str, list[str]] = defaultdict(list)
        for many, _, one, _ in dataset.joins:
            self._neighbours[many].append(one)
            self._neighbours[one].append(many)
        self._whole = self._render(self._tables, spec.definitions)
        self._whole_tokens = estimate_tokens(self._whole)

    def write(self, asked: str, earlier_sql: str, matched: Sequence[StoredValue], tokens: int) -> tuple[str, str]:
        """The text that is the same for every question when possible, and the examples picked for this one."""
        spec, asked_terms = self.dataset.spec, terms(asked)
        if len(spec.examples) <= MOST_STABLE_EXAMPLES and self._whole_tokens <= tokens:
            stable = "\n\n".join(filter(None, [self._whole, _examples(spec.examples)]))
            if estimate_tokens(stable) <= tokens:
                return stable, ""
        nearest = [spec.examples[index] for index in self._examples.nearest(asked_terms, NEAREST_EXAMPLES)]
        while estimate_tokens(examples := _examples(nearest)) > tokens / 4 and nearest:
            nearest.pop()
        tokens -= estimate_tokens(examples)
        if self._whole_tokens <= tokens:
            return self._whole, examples
        definitions = self._definitions.nearest(asked_terms, 10)
        sql = " ".join([earlier_sql, *(entry.sql for entry in definitions), *(entry.sql for entry in nearest[:2])])
        return self._excerpt(self._rank_tables(asked_terms, sql, matched), definitions, asked_terms, tokens), examples

    def _rank_tables(self, asked: set[str], sql: str, matched: Sequence[StoredValue]) -> list[str]:
        scores = self._by_content.scores(asked)
        scores.update({key: 2 * score for key, score in self._by_name.scores(asked).items()})
        lead = max(scores.values(), default=100)
        scores.update({value.table: lead // 2 for value in matched})
        scores.update({name: lead for name in re.findall(r"\w+", sql) if name in self._tables})
        # The table that links two others is seldom named in the question.
        for key, score in scores.most_common(4):
            scores.update(dict.fromkeys(self._neighbours[key], score // 3))
        return [key for key, _ in scores.most_common(MOST_TABLES)] or list(self._tables)[:MOST_TABLES]

    def _excerpt(self, ranked: list[str], definitions: list[Definition], asked: set[str], tokens: int) -> str:
        room = tokens - estimate_tokens(self._render({}, definitions))
        share, chosen = room // min(len(ranked), 3), {}
        for key in ranked:
            text = self._tables[key]
            if estimate_tokens(text) > share:
                text = self._narrowed(key, asked, share * 3 // 4)
            if (cost := estimate_tokens(text)) <= room:
                chosen[key], room = text, room - cost
        while chosen and estimate_tokens(excerpt := self._render(chosen, definitions)) > tokens:
            chosen.popitem()
        if not chosen:
            raise OverLimit(
                "This space's instructions leave no room for its tables in the prompt. "
                "An editor can shorten them, or whoever runs Askwell can raise ASKWELL_PROMPT_TOKENS."
            )
        return excerpt

    def _narrowed(self, key: str, asked: set[str], tokens: int) -> str:
        """A very wide table, cut down to the columns that the question is likeliest to need."""
        joined = {column for ends in self.dataset.joins for table, column in (ends[:2], ends[2:]) if table == key}
        kept = []
        for column in sorted(
            self.dataset.tables[key].columns,
            key=lambda c: (c.name not in joined, -len(asked & self._column_terms(key, c)), not c.kind.is_time),
        ):
            tokens -= estimate_tokens(self._column(key, column))
            if tokens < 0:
                break
            kept.append(column)
        return self._table(key, kept)

    def _render(self, tables: Mapping[str, str], definitions: Sequence[Definition]) -> str:
        joins = [
            f"{self._path(many)}.{_name(many_column)} = {self._path(one)}.{_name(one_column)}"
            for many, many_column, one, one_column in self.dataset.joins
            if many in tables and one in tables
        ]
        defined = [
            f"{' / '.join([entry.name, *entry.synonyms])} = {entry.sql}{_remark(entry.description)}"
            for entry in definitions
        ]
        sections = {
            "About the data": self.dataset.spec.description,
            "Tables": "\n".join(tables.values()),
            "Joins, each many to one": "\n".join(joins),
            "Definitions (not columns: write out their SQL)": "\n".join(defined),
            "Instructions": self.dataset.spec.instructions,
        }
        return "\n\n".join(f"## {title}\n{text}" for title, text in sections.items() if text)

    def _table(self, key: str, columns: Iterable[Column]) -> str:
        about = _remark(self.dataset.description(key), _also(self.dataset.spec.tables[key].synonyms))
        return "\n".join([f"CREATE TABLE {self._path(key)} ({about}", *(self._column(key, c) for c in columns), ");"])

    def _column(self, key: str, column: Column) -> str:
        synonyms = self.dataset.column_spec(key, column.name).synonyms
        about = _remark(self.dataset.description(key, column), _also(synonyms), self._values(key, column))
        # An enum's type spells out its values.
        return f"  {_name(column.name)} {'TEXT' if column.kind is Kind.TEXT else column.type},{about}"

    def _values(self, key: str, column: Column) -> str:
        sample = self.values.samples.get((key, column.name)) if self.values else None
        if not sample or not sample.values:
            return ""
        if sample.complete and len(sample.values) <= LISTED_VALUES and len("".join(sample.values)) <= 100:
            return ", ".join(map(literal, sorted(sample.values)))
        return f"e.g. {literal(sample.values[0])}" if len(sample.values[0]) <= 30 else ""

    def _path(self, key: str) -> str:
        table = self.dataset.tables[key]
        return _name(key) if key == table.name else f"{_name(table.schema)}.{_name(table.name)}"

    def _column_terms(self, key: str, column: Column) -> set[str]:
        synonyms = self.dataset.column_spec(key, column.name).synonyms
        return terms(column.name, self.dataset.description(key, column), *synonyms)

    def _table_terms(self, key: str) -> set[str]:
        columns = self.dataset.tables[key].columns
        return terms(self.dataset.description(key)).union(*(self._column_terms(key, column) for column in columns))


def literal(text: str) -> str:
    return "'" + " ".join(text.splitlines()).replace("'", "''") + "'"


def _examples(examples: Sequence[Example]) -> str:
    lines = (
        f"Question: {example.question}\nSQL: {' '.join(map(str.strip, _lines(example.sql)))}" for example in examples
    )
    return "\n".join(["## Verified examples (write a value in place of each :parameter)", *lines]) if examples else ""


def _lines(sql: str) -> list[str]:
    """A line comment needs its line break."""
    return [sql] if "--" in sql else sql.splitlines()


def _remark(*parts: str) -> str:
    text = "; ".join(" ".join(part.split()).rstrip(".") for part in parts if part)
    return f" -- {text}" if text else ""


def _also(synonyms: Sequence[str]) -> str:
    return f"also called {', '.join(synonyms)}" if synonyms else ""


def _name(name: str) -> str:
    plain = re.fullmatch(r"[A-Za-z_][A-Za-z0-9_]*", name) and name.lower() not in _reserved_words()
    return name if plain else '"' + name.replace('"', '""') + '"'


@cache
def _reserved_words() -> frozenset[str]:
    with connect() as database:
        query = "SELECT keyword_name FROM duckdb_keywords() WHERE keyword_category IN ('reserved', 'type_function')"
        return frozenset(word for (word,) in database.execute(query).fetchall()) | {"index", "transaction", "values"}
