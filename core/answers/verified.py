"""Recognise a question that an editor has saved a query for."""

import re
from collections.abc import Mapping
from functools import lru_cache

from core.answers.outcome import Query
from core.errors import BadInput, QueryError
from core.phrases import STRAIGHT_QUOTES
from core.spaces.dataset import Dataset
from core.spaces.parameters import Slot, parse_value, slots
from core.spaces.profile import stored_spellings
from core.spaces.spec import PLACEHOLDER, Example
from core.sql.grant import Parameter
from core.sql.results import Kind


async def match_example(question: str, dataset: Dataset) -> Query | None:
    """The whole question must match, and leave no doubt about any parameter or about which query is meant."""
    asked, found = _tidy(question), []
    for example in dataset.spec.examples:
        if match := _pattern(example.question).fullmatch(asked):
            texts = dict(zip(example.placeholders, match.groups(), strict=True))
            if not texts:
                return Query(example.sql, example=example.question)
            if arguments := await _arguments(example, texts, dataset):
                found.append(Query(example.sql, arguments, example.question))
    return found[0] if len(found) == 1 else None


def bind(query: Query, dataset: Dataset) -> Mapping[str, Parameter]:
    if not query.arguments:
        return {}
    example = saved_example(query, dataset) or Example(question=query.example or "", sql=query.sql)
    values = {name: parse_value(query.arguments[name], slot.kind) for name, slot in slots(example, dataset).items()}
    return {name: query.arguments[name] if value is None else value for name, value in values.items()}


def saved_example(query: Query, dataset: Dataset) -> Example | None:
    """The example that this query came from, if the space still has it unchanged."""
    examples = dataset.spec.examples if query.example else ()
    return next((saved for saved in examples if (saved.question, saved.sql) == (query.example, query.sql)), None)


def _tidy(question: str) -> str:
    return " ".join(question.translate(STRAIGHT_QUOTES).split()).strip("¿?？.。! ")


@lru_cache(maxsize=20_000)
def _pattern(question: str) -> re.Pattern[str]:
    wording = PLACEHOLDER.split(_tidy(question))[::2]
    return re.compile("(.{1,100}?)".join(map(re.escape, wording)), re.IGNORECASE)


async def _arguments(example: Example, texts: dict[str, str], dataset: Dataset) -> dict[str, str] | None:
    try:
        read = {name: await _argument(texts[name], slot, dataset) for name, slot in slots(example, dataset).items()}
    except (QueryError, BadInput):
        return None
    arguments = {name: text for name, text in read.items() if text is not None}
    return arguments if len(arguments) == len(texts) else None


async def _argument(text: str, slot: Slot, dataset: Dataset) -> str | None:
    if slot.read(text) is not None:
        return text
    if not slot.column or slot.kind is not Kind.TEXT:
        return None
    # The full stop of "Acme Inc." went with the question's own.
    for candidate in dict.fromkeys([text, text.strip("'\""), f"{text}."]):
        if spellings := await stored_spellings(dataset, *slot.column, candidate):
            return spellings[0] if len(spellings) == 1 else None
    return None
