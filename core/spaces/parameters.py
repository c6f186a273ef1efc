"""The parameters of a saved query: what each one takes, and reading a value for it from a question."""

import re
from contextlib import suppress
from dataclasses import dataclass
from datetime import date, datetime
from decimal import Decimal

from core.errors import BadInput
from core.spaces.dataset import Dataset
from core.spaces.spec import Example
from core.sql.comparisons import parameter_columns
from core.sql.dialects import DIALECTS
from core.sql.grant import Parameter
from core.sql.results import Kind
from core.sql.schema import ColumnRef

DECLARED = {"text": Kind.TEXT, "integer": Kind.INTEGER, "number": Kind.DECIMAL, "date": Kind.DATE}
# No form here can be read in two ways, unlike 01/02/2026 or 1,500.
DATE_FORMATS = ("%Y-%m-%d", "%d %B %Y", "%d %b %Y", "%B %d %Y", "%b %d %Y")
INTEGER = re.compile(r"-?[0-9]{1,18}")
# Never three places, since 1.500 may be a thousand and a half.
FRACTION = re.compile(r"-?[0-9]{1,18}\.([0-9]{1,2}|[0-9]{4,9})")
SENSIBLE_COUNTS = range(1, 10**9)
SENSIBLE_YEARS = range(1000, 10_000)


@dataclass(frozen=True)
class ParameterType:
    """What one parameter takes, and the column that the query compares it with."""

    kind: Kind
    column: ColumnRef | None = None
    sensible: range | None = None  # "top 0" and "in 25" are better left to the model

    def read(self, text: str) -> Parameter:
        """The value that this text gives the parameter, or None if it gives none for sure."""
        value = parse_value(text, self.kind)
        if self.sensible and isinstance(value, int) and value not in self.sensible:
            return None
        return value


def parameter_types(example: Example, dataset: Dataset) -> dict[str, ParameterType]:
    """The type of each of an example's parameters. Raises BadInput if its question and its SQL disagree."""
    used = parameter_columns(dataset.written_out(example.sql), dataset.grant)
    for name in [*example.placeholders, *example.parameters]:
        if name not in used:
            raise BadInput(f"the question has {{{name}}}, but the SQL has no :{name}.")
    found = {}
    for name, use in used.items():
        if example.placeholders.count(name) != 1:
            raise BadInput(f"the SQL has :{name}, so the question needs {{{name}}}, once.")
        compared = use if isinstance(use, ColumnRef) else None
        declared = DECLARED.get(example.parameters.get(name, ""))
        kind = declared or _inferred_kind(use, dataset)
        if kind is None:
            raise BadInput(
                f"I cannot tell what :{name} takes. Compare it with a column, or add "
                f"`parameters: {{{name}: integer}}` (or number, date or text)."
            )
        found[name] = ParameterType(kind, compared, _sensible_values(name, example.sql))
    return found


def _inferred_kind(use: ColumnRef | Kind | None, dataset: Dataset) -> Kind | None:
    """What a parameter takes, going by how the SQL uses it."""
    if not isinstance(use, ColumnRef):
        return use
    column = dataset.column(use.table, use.column)
    return column.kind if column else None


def stand_ins(example: Example, dataset: Dataset) -> dict[str, Parameter]:
    """Values with which to try the query out."""
    types = parameter_types(example, dataset)
    return {name: _stand_in(parameter_type, dataset) for name, parameter_type in types.items()}


def _stand_in(parameter_type: ParameterType, dataset: Dataset) -> Parameter:
    if parameter_type.kind.is_time:
        return date(2000, 1, 1)
    if parameter_type.kind.is_number:
        return 1
    if parameter_type.kind is Kind.BOOLEAN:
        return True
    # NULL suits an enum or a UUID, which cannot be empty. But BigQuery, for one, refuses a comparison with it.
    if parameter_type.column and DIALECTS[dataset.grant.dialect].is_proven:
        return None
    return ""


def _sensible_values(name: str, sql: str) -> range | None:
    """The whole numbers that make sense for a parameter that is a count or a year. None for any other."""
    if re.search(rf"\b(LIMIT|INTERVAL)\W*:{name}\b", sql, re.IGNORECASE):
        return SENSIBLE_COUNTS
    compared_with_a_year = rf"\byear\b[^=<>\n]*[=<>]+\s*:{name}"
    called_a_year = r":(\w+_)?year"
    found = re.search(rf"({compared_with_a_year}|{called_a_year})\b", sql, re.IGNORECASE)
    if found and found.group().endswith(f":{name}"):
        return SENSIBLE_YEARS
    return None


def parse_value(text: str, kind: Kind) -> Parameter:
    """Read a number, a boolean or a date. Returns None for any other text, and for one such as 1,500."""
    if kind.is_number and INTEGER.fullmatch(text):
        return int(text)
    if kind in (Kind.DECIMAL, Kind.FLOAT) and FRACTION.fullmatch(text):
        return Decimal(text)
    if kind is Kind.BOOLEAN:
        return {"true": True, "false": False}.get(text.lower())
    if kind.is_time:
        for form in DATE_FORMATS:
            with suppress(ValueError):
                return datetime.strptime(text.replace(",", ""), form).date()
    return None
