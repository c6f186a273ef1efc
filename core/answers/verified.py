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

LONGEST_ARGUMENT = 100
END_PUNCTUATION = "¿?？.。! "


async def match_example(question: str, dataset: Dataset) -> Query | None:
    """The saved query that answers a question, if the whole question matches and leaves no doubt about a parameter.

    The saved "Revenue in {region}?" matches "revenue in north", with the argument "North" as the data spells it.

    A broken query matches too, and fails when it is run. Otherwise the model would answer in its place, by other rules.
    """
    asked = _tidy(question)
    candidates = []
    broken = None
    for example in _all_examples(dataset):
        match = _pattern(example.question).fullmatch(asked)
        if match is None:
            continue
        typed = dict(zip(example.placeholders, match.groups(), strict=True))
        if not typed:
            return Query(example.sql, example=example.question)
        try:
            parameters = parameter_types(example, dataset)
            arguments = await _arguments(parameters, typed, dataset)
            may_be_broken = _lacks_column(parameters) or example.key in dataset.space.suspended
        except (QueryError, BadInput):
            arguments = None
            may_be_broken = True
        if arguments:
            candidates.append(Query(example.sql, arguments, example.question))
        elif may_be_broken and await _is_broken(example, dataset):
            broken = Query(example.sql, typed, example.question)
    if not candidates:
        return broken
    return candidates[0] if len(candidates) == 1 else None


def bind(query: Query, dataset: Dataset) -> Mapping[str, Parameter]:
    """A saved query's arguments in the types that its SQL needs: {"year": "2025"} becomes {"year": 2025}."""
    if not query.arguments:
        return {}
    example = saved_example(query, dataset) or Example(question=query.example or "", sql=query.sql)
    try:
        parameters = parameter_types(example, dataset)
    except BadInput as error:  # It was sound when it was saved, so a column has gone.
        raise QueryRefused(str(error)) from None
    values: dict[str, Parameter] = {}
    for name, parameter in parameters.items():
        text = query.arguments[name]
        value = parse_value(text, parameter.kind)
        values[name] = text if value is None else value
    return values


def saved_example(query: Query, dataset: Dataset) -> Example | None:
    """The example that this query came from, if the space still has it unchanged."""
    if not query.example:
        return None
    for example in _all_examples(dataset):
        if example.question == query.example and example.sql == query.sql:
            return example
    return None


def _all_examples(dataset: Dataset) -> Sequence[Example]:
    """The dataset's examples, and the suspended ones that it keeps from the model."""
    space = dataset.space
    if not space.suspended:
        return dataset.spec.examples
    suspended = [example for example in space.spec.examples if example.key in space.suspended]
    return [*dataset.spec.examples, *suspended]


def _lacks_column(parameters: dict[str, ParameterType]) -> bool:
    """Whether a text parameter is compared with no known column, as when that column has gone."""
    return any(parameter.kind is Kind.TEXT and not parameter.column for parameter in parameters.values())


async def _is_broken(example: Example, dataset: Dataset) -> bool:
    try:
        await check_example(example, dataset)
    except (QueryError, BadInput):
        return True
    return False


def _tidy(question: str) -> str:
    one_line = " ".join(question.translate(STRAIGHT_QUOTES).split())
    return one_line.strip(END_PUNCTUATION)


@lru_cache(maxsize=20_000)
def _pattern(question: str) -> re.Pattern[str]:
    """A pattern for a saved question, with a group in place of each placeholder."""
    pieces = PLACEHOLDER.split(_tidy(question))
    fixed_words = pieces[::2]  # Between them, `split` gives the placeholders' names.
    any_argument = f"(.{{1,{LONGEST_ARGUMENT}}}?)"
    return re.compile(any_argument.join(map(re.escape, fixed_words)), re.IGNORECASE)


async def _arguments(
    parameters: dict[str, ParameterType], typed: dict[str, str], dataset: Dataset
) -> dict[str, str] | None:
    """What was typed for each parameter, as the query needs it. None if any of it is in doubt."""
    arguments = {}
    for name, parameter in parameters.items():
        argument = await _argument(typed[name], parameter, dataset)
        if argument is not None:
            arguments[name] = argument
    return arguments if len(arguments) == len(typed) else None


async def _argument(text: str, parameter: ParameterType, dataset: Dataset) -> str | None:
    """A number or a date as it was typed, or a name in the one spelling that its column has."""
    if parameter.read(text) is not None:
        return text
    if not parameter.column or parameter.kind is not Kind.TEXT:
        return None
    unquoted = text.strip("'\"")
    with_full_stop = f"{text}."  # That of "Acme Inc." went with the question's own.
    for candidate in dict.fromkeys([text, unquoted, with_full_stop]):
        if spellings := await stored_spellings(dataset, parameter.column.table, parameter.column.column, candidate):
            return spellings[0] if len(spellings) == 1 else None
    return None
