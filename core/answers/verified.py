"""Recognise a question that an editor has saved a query for."""

import re
from collections.abc import Mapping, Sequence
from functools import lru_cache

from core.answers.outcome import Query
from core.errors import BadInput, QueryError, QueryRefused
from core.phrases import STRAIGHT_QUOTES
from core.spaces.dataset import Dataset
from core.spaces.parameters import ParameterType, parameter_types, parse_value
from core.spaces.sampling import stored_spellings
from core.spaces.spec import PLACEHOLDER, Example
from core.spaces.validation import check_example
from core.sql.grant import Parameter
from core.sql.results import Kind


async def match_example(question: str, dataset: Dataset) -> Query | None:
    """The saved query that answers a question, if the whole question matches and leaves no doubt about a parameter.

    A broken query matches too, and fails when it is run. Otherwise the model would answer in its place, by other rules.
    """
    asked = _tidy(question)
    found = []
    broken = None
    for example in _all_examples(dataset):
        match = _pattern(example.question).fullmatch(asked)
        if match is None:
            continue
        texts = dict(zip(example.placeholders, match.groups(), strict=True))
        if not texts:
            return Query(example.sql, example=example.question)
        try:
            parameters = parameter_types(example, dataset)
            arguments = await _arguments(parameters, texts, dataset)
            lacks_column = any(
                parameter_type.kind is Kind.TEXT and not parameter_type.column for parameter_type in parameters.values()
            )
            may_be_broken = lacks_column or example.key in dataset.space.suspended
        except (QueryError, BadInput):
            arguments = None
            may_be_broken = True
        if arguments:
            found.append(Query(example.sql, arguments, example.question))
        elif may_be_broken and await _is_broken(example, dataset):
            broken = Query(example.sql, texts, example.question)
    if not found:
        return broken
    return found[0] if len(found) == 1 else None


def bind(query: Query, dataset: Dataset) -> Mapping[str, Parameter]:
    if not query.arguments:
        return {}
    example = saved_example(query, dataset) or Example(question=query.example or "", sql=query.sql)
    try:
        parameters = parameter_types(example, dataset)
    except BadInput as error:  # It was sound when it was saved, so a column has gone.
        raise QueryRefused(str(error)) from None
    values = {
        name: parse_value(query.arguments[name], parameter_type.kind) for name, parameter_type in parameters.items()
    }
    return {name: query.arguments[name] if value is None else value for name, value in values.items()}


def saved_example(query: Query, dataset: Dataset) -> Example | None:
    """The example that this query came from, if the space still has it unchanged."""
    examples = _all_examples(dataset) if query.example else ()
    return next((saved for saved in examples if (saved.question, saved.sql) == (query.example, query.sql)), None)


def _all_examples(dataset: Dataset) -> Sequence[Example]:
    """The dataset's examples, and the suspended ones that it keeps from the model."""
    space = dataset.space
    if not space.suspended:
        return dataset.spec.examples
    return [*dataset.spec.examples, *(each for each in space.spec.examples if each.key in space.suspended)]


async def _is_broken(example: Example, dataset: Dataset) -> bool:
    try:
        await check_example(example, dataset)
    except (QueryError, BadInput):
        return True
    return False


def _tidy(question: str) -> str:
    return " ".join(question.translate(STRAIGHT_QUOTES).split()).strip("¿?？.。! ")


@lru_cache(maxsize=20_000)
def _pattern(question: str) -> re.Pattern[str]:
    wording = PLACEHOLDER.split(_tidy(question))[::2]
    return re.compile("(.{1,100}?)".join(map(re.escape, wording)), re.IGNORECASE)


async def _arguments(
    parameters: dict[str, ParameterType], texts: dict[str, str], dataset: Dataset
) -> dict[str, str] | None:
    read = {name: await _argument(texts[name], parameter_type, dataset) for name, parameter_type in parameters.items()}
    arguments = {name: text for name, text in read.items() if text is not None}
    return arguments if len(arguments) == len(texts) else None


async def _argument(text: str, parameter_type: ParameterType, dataset: Dataset) -> str | None:
    if parameter_type.read(text) is not None:
        return text
    if not parameter_type.column or parameter_type.kind is not Kind.TEXT:
        return None
    # The full stop of "Acme Inc." went with the question's own.
    for candidate in dict.fromkeys([text, text.strip("'\""), f"{text}."]):
        if spellings := await stored_spellings(dataset, *parameter_type.column, candidate):
            return spellings[0] if len(spellings) == 1 else None
    return None
