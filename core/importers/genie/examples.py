"""Genie's questions need not mention their parameters. Ours name each one once, as `{region}`."""

import re
from collections.abc import Iterator
from typing import Literal

from core.importers.genie import export as genie
from core.importers.translation import Translation
from core.spaces.spec import Example
from core.spaces.words import spoken
from core.sql.comparisons import parameter_columns
from core.sql.grant import Grant

_TYPES: dict[str, Literal["text", "integer", "number", "date"]] = {
    "STRING": "text",
    "INT|LONG": "integer",
    "DECIMAL|DOUBLE|FLOAT|NUM": "number",
    "DATE|TIMESTAMP": "date",
}


def as_example(source: genie.Example, translation: Translation, grant: Grant) -> tuple[Example, list[str]]:
    """Also the parameters that had no place in the question, and were added to its end."""
    declared = _declared(source)
    question, added = " ".join(source.question.split()), []
    for name in translation.parameters:
        defaults = declared[name].default_value.values if name in declared else ()
        # The 10 of "top 10" is the query's own LIMIT, even when a parameter's default is 10 too.
        unambiguous = tuple(each for each in defaults if not re.search(rf"\b{re.escape(each)}\b", translation.sql))
        if placed := _placed(question, name, unambiguous):
            question = placed
        else:
            added.append(name)
    if added and question:
        question += f" ({', '.join(f'{spoken(name)}: {{{name}}}' for name in added)})"
    # What the SQL compares it with is the better guide: Genie's STRING is often a date.
    untold = [name for name, meaning in parameter_columns(translation.sql, grant).items() if meaning is None]
    kinds = {
        name: kind
        for name in untold
        for pattern, kind in _TYPES.items()
        if name in declared and re.search(pattern, declared[name].type_hint.upper())
    }
    return Example(question=question, sql=translation.sql, parameters=kinds), added


def guidance(source: genie.Example) -> Iterator[str]:
    """What the export says about an example that a verified query has no place for."""
    if source.usage_guidance:
        yield source.usage_guidance
    for parameter in source.parameters:
        default = parameter.default_value
        values = ", ".join([*default.values, *(f"{end} {value}" for end, value in default.value_range.items())])
        if said := list(filter(None, [parameter.description.rstrip("."), values and f"by default {values}"])):
            yield f"{parameter.name}: {'; '.join(said)}."


def _declared(source: genie.Example) -> dict[str, genie.Parameter]:
    declared = {}
    for parameter in source.parameters:
        for end in ("min", "max"):
            value = parameter.default_value.value_range.get(end)
            default = genie.Default(values=(value,) if value else ())
            declared[f"{parameter.name}_{end}"] = parameter.model_copy(update={"default_value": default})
    return declared | {parameter.name: parameter for parameter in source.parameters}


def _placed(question: str, name: str, defaults: tuple[str, ...]) -> str | None:
    """The question with `{name}` where it names the parameter, or else its default value."""
    marker = re.escape(name)
    patterns = [rf"\{{\{{ ?{marker} ?\}}\}}|\{{:?{marker}\}}|<{marker}>|\[{marker}\]|(?<!\w):{marker}\b"]
    patterns += [rf"(?<![\w{{.,-]){re.escape(value)}(?![\w}}]|[.,-]\w)" for value in defaults[:1] if value]
    for pattern in patterns:
        placed, count = re.subn(pattern, lambda _: f"{{{name}}}", question, flags=re.IGNORECASE)
        if count == 1:
            return placed
    return None
