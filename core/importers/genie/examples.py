"""Genie's questions need not mention their parameters. Ours name each one once, as `{region}`."""

import re
from collections.abc import Iterator
from typing import Literal

from core.importers.genie.export import GenieDefault, GenieExample, GenieParameter
from core.importers.genie.translation import Translation
from core.spaces.spec import Example
from core.sql.comparisons import parameter_columns
from core.sql.grant import Grant
from core.words import spoken

_TYPES: dict[str, Literal["text", "integer", "number", "date"]] = {
    "STRING": "text",
    "INT|LONG": "integer",
    "DECIMAL|DOUBLE|FLOAT|NUM": "number",
    "DATE|TIMESTAMP": "date",
}


def as_example(source: GenieExample, translation: Translation, grant: Grant) -> tuple[Example, list[str]]:
    """Make a verified query. Also returns the parameters that the question lacked, and now has at its end."""
    declared = _declared(source)
    question = " ".join(source.question.split())
    added = []
    for name in translation.parameters:
        defaults = declared[name].default_value.values if name in declared else ()
        # The 10 of "top 10" is the query's own LIMIT, even when a parameter's default is 10 too.
        unambiguous = tuple(each for each in defaults if not re.search(rf"\b{re.escape(each)}\b", translation.sql))
        if placed := _placed(question, name, unambiguous):
            question = placed
        else:
            added.append(name)
    if added and question:
        placeholders = ", ".join(f"{spoken(name)}: {{{name}}}" for name in added)
        question += f" ({placeholders})"

    kinds = {}
    for name, compared_with in parameter_columns(translation.sql, grant).items():
        # A column that the SQL compares it with is the better guide: Genie's STRING is often a date.
        if compared_with is not None or name not in declared:
            continue
        for pattern, kind in _TYPES.items():
            if re.search(pattern, declared[name].type_hint.upper()):
                kinds[name] = kind
    return Example(question=question, sql=translation.sql, parameters=kinds), added


def guidance(source: GenieExample) -> Iterator[str]:
    """What the export says about an example that a verified query has no place for."""
    if source.usage_guidance:
        yield source.usage_guidance
    for parameter in source.parameters:
        default = parameter.default_value
        range_ends = [f"{end} {value}" for end, value in default.value_range.items()]
        clauses = []
        if description := parameter.description.rstrip("."):
            clauses.append(description)
        if values := ", ".join([*default.values, *range_ends]):
            clauses.append(f"by default {values}")
        if clauses:
            yield f"{parameter.name}: {'; '.join(clauses)}."


def _declared(source: GenieExample) -> dict[str, GenieParameter]:
    """The example's parameters by name. Each may be a range, so `days` also gives `days_min` and `days_max`."""
    declared = {}
    for parameter in source.parameters:
        for end in ("min", "max"):
            value = parameter.default_value.value_range.get(end)
            default = GenieDefault(values=(value,) if value else ())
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
