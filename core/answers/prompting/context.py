"""A space, written out for the model. When it is too large, the parts nearest to the question."""

import math
import re
from collections import Counter, defaultdict
from collections.abc import Hashable, Mapping, Sequence
from typing import Generic, TypeVar

from core.answers.prompting.listing import Listing, list_examples
from core.answers.prompting.mentions import Names
from core.errors import OverLimit
from core.llm import Turn, estimate_tokens
from core.spaces.dataset import Dataset
from core.spaces.profile import StoredValue, ValueIndex
from core.spaces.spec import Definition, Example
from core.words import terms

Item = TypeVar("Item", bound=Hashable)

MOST_STABLE_EXAMPLES = 15
NEAREST_DEFINITIONS = 10
NEAREST_EXAMPLES = 4
TWIN_SHARE = 0.4
MOST_TABLES = 30
LEADING_TABLES = 4


class WordSearch(Generic[Item]):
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
        self._listing = Listing(dataset, values)
        self._tables = {key: self._listing.table(key, table.columns) for key, table in dataset.tables.items()}
        self._column_terms = {
            (key, c.name): terms(c.name, dataset.description(key, c), *dataset.column_spec(key, c.name).synonyms)
            for key, table in dataset.tables.items()
            for c in table.columns
        }
        self._by_name = WordSearch({key: terms(key, *spec.tables[key].synonyms) for key in dataset.tables})
        self._by_content = WordSearch({key: self._table_terms(key) for key in dataset.tables})
        self._examples = WordSearch({index: terms(example.question) for index, example in enumerate(spec.examples)})
        self._definitions = WordSearch({entry: terms(entry.name, *entry.synonyms) for entry in spec.definitions})
        self.terms = set(self._by_name.holders) | terms(*{name for _, name in self._column_terms})
        self.names = Names(dataset)
        self.worked_examples: list[Turn] | None = None  # Written when a prompt first needs them.
        taught = [f"{entry.name} {entry.sql} {entry.description}" for entry in spec.definitions]
        self.guidance = terms(spec.description, spec.instructions, *taught, *(entry.sql for entry in spec.examples))
        self._whole = self._listing.space(self._tables, spec.definitions)
        self._whole_tokens = estimate_tokens(self._whole)

    def write(self, asked: str, earlier_sql: str, matched: Sequence[StoredValue], tokens: int) -> tuple[str, str]:
        """The text that is the same for every question when possible, and the examples picked for this one."""
        spec, asked_terms = self.dataset.spec, terms(asked)
        if len(spec.examples) <= MOST_STABLE_EXAMPLES and self._whole_tokens <= tokens:
            stable = "\n\n".join(filter(None, [self._whole, list_examples(spec.examples)]))
            if estimate_tokens(stable) <= tokens:
                return stable, list_examples(self._twin(asked_terms))
        nearest = self._nearest(asked_terms, NEAREST_EXAMPLES)
        while estimate_tokens(examples := list_examples(nearest)) > tokens / 4 and nearest:
            nearest.pop()
        return self.describe(asked, tokens - estimate_tokens(examples), earlier_sql, matched, nearest), examples

    def describe(
        self,
        asked: str,
        tokens: int,
        earlier_sql: str = "",
        matched: Sequence[StoredValue] = (),
        nearest: Sequence[Example] = (),
    ) -> str:
        """The space without its examples: all of it if that fits, or else what the question is likeliest to need."""
        if self._whole_tokens <= tokens:
            return self._whole
        asked_terms = terms(asked)
        definitions = self._definitions.nearest(asked_terms, NEAREST_DEFINITIONS)
        shared = (upload.table.key for upload in self.dataset.space.uploads)
        needed = " ".join([earlier_sql, *shared, *(entry.sql for entry in definitions)])
        ranked = self._rank_tables(asked, needed, " ".join(entry.sql for entry in nearest[:2]), matched)
        return self._excerpt(ranked, definitions, asked_terms, tokens)

    def is_whole(self, written: str) -> bool:
        return written.startswith(self._whole)

    def _twin(self, asked: set[str]) -> list[Example]:
        """An example that is the question in other words. It is worth saying twice."""
        return [
            example
            for example in self._nearest(asked, 1)
            if len(asked & (told := terms(example.question))) >= TWIN_SHARE * len(asked | told)
        ]

    def _nearest(self, asked: set[str], most: int) -> list[Example]:
        return [self.dataset.spec.examples[index] for index in self._examples.nearest(asked, most)]

    def _rank_tables(
        self, question: str, needed_sql: str, similar_sql: str, matched: Sequence[StoredValue]
    ) -> list[str]:
        asked, steps_from = terms(question), self.dataset.schema.steps_from
        scores, by_name = self._by_content.scores(asked), self._by_name.scores(asked)
        scores.update(by_name)
        # A table that is called by its whole name beats the many that share a word with it.
        scores.update({key: 2 * by_name[key] for each in self.names.in_question(question) for key in each.tables})
        lead = max(scores.values(), default=100)
        scores.update({value.table: lead // 2 for value in matched})
        for sql, weight in ((needed_sql, 2 * lead), (similar_sql, lead // 2)):
            scores.update({name: weight for name in re.findall(r"\w+", sql) if name in self._tables})
        # The tables that link others, or hold their labels, are seldom named in the question.
        for leaders in (LEADING_TABLES, 2 * LEADING_TABLES):
            for key, score in scores.most_common(leaders):
                steps = steps_from[key]
                scores.update({step.far.table: score // max(3, len(steps) // 2) for step in steps})
        return [key for key, _ in scores.most_common(MOST_TABLES)] or list(self._tables)[:MOST_TABLES]

    def _excerpt(self, ranked: list[str], definitions: list[Definition], asked: set[str], tokens: int) -> str:
        room = tokens - estimate_tokens(self._listing.space({}, definitions))
        whole_room, chosen = room, {}
        for rank, key in enumerate(ranked):
            # The less likely a table, the fewer of its columns are worth their room.
            text, share = self._tables[key], whole_room // min(len(ranked), 3 * (rank + 1), 16)
            if estimate_tokens(text) > share:
                text = self._narrowed(key, asked, share * 3 // 4)
            if (cost := estimate_tokens(text)) <= room:
                chosen[key], room = text, room - cost
        while chosen and estimate_tokens(excerpt := self._listing.space(chosen, definitions)) > tokens:
            chosen.popitem()
        if not chosen:
            raise OverLimit(
                "This space's instructions leave no room for its tables in the prompt. "
                "An editor can shorten them, or whoever runs Askwell can raise ASKWELL_PROMPT_TOKENS."
            )
        return excerpt

    def _narrowed(self, key: str, asked: set[str], tokens: int) -> str:
        """A very wide table, cut down to the columns that the question is likeliest to need."""
        joined = {step.near.column for step in self.dataset.schema.steps_from[key]}
        kept = []
        for column in sorted(
            self.dataset.tables[key].columns,
            key=lambda c: (c.name not in joined, -len(asked & self._column_terms[key, c.name]), not c.kind.is_time),
        ):
            tokens -= estimate_tokens(self._listing.column(key, column))
            if tokens < 0:
                break
            kept.append(column)
        return self._listing.table(key, kept)

    def _table_terms(self, key: str) -> set[str]:
        columns = (self._column_terms[key, column.name] for column in self.dataset.tables[key].columns)
        return terms(self.dataset.description(key)).union(*columns)
