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


@dataclass(frozen=True)
class ParameterType:
    """What one parameter takes, and the column that the query compares it with."""

    kind: Kind
    column: ColumnRef | None = None
    sensible: range | None = None  # "top 0" and "in 25" are better left to the model

    def read(self, text: str) -> Parameter:
        """The value that this text gives the parameter, or None if it gives none for sure."""
        value = parse_value(text, self.kind)
        return None if self.sensible and isinstance(value, int) and value not in self.sensible else value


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
        column = dataset.column(*compared) if compared else None
        inferred = column.kind if column else use if isinstance(use, Kind) else None
        kind = DECLARED.get(example.parameters.get(name, ""), inferred)
        if kind is None:
            raise BadInput(
                f"I cannot tell what :{name} takes. Compare it with a column, or add "
                f"`parameters: {{{name}: integer}}` (or number, date or text)."
            )
        found[name] = ParameterType(kind, compared, _sensible(name, example.sql))
    return found


def stand_ins(example: Example, dataset: Dataset) -> dict[str, Parameter]:
    """Values with which to try the query out."""

    def stand_in(parameter_type: ParameterType) -> Parameter:
        if parameter_type.kind.is_time:
            return date(2000, 1, 1)
        if parameter_type.kind.is_number:
            return 1
        if parameter_type.kind is Kind.BOOLEAN:
            return True
        # No enum or UUID can be empty. BigQuery, for one, refuses a comparison with NULL.
        return None if parameter_type.column and DIALECTS[dataset.grant.dialect].is_proven else ""

    return {name: stand_in(parameter_type) for name, parameter_type in parameter_types(example, dataset).items()}


def _sensible(name: str, sql: str) -> range | None:
    if re.search(rf"\b(LIMIT|INTERVAL)\W*:{name}\b", sql, re.IGNORECASE):
        return range(1, 10**9)
    is_year = re.search(rf"(\byear\b[^=<>\n]*[=<>]+\s*:{name}|:(\w+_)?year)\b", sql, re.IGNORECASE)
    return range(1000, 10_000) if is_year and is_year[0].endswith(f":{name}") else None


def parse_value(text: str, kind: Kind) -> Parameter:
    """Read a number, a boolean or a date. Returns None for any other text, and for one such as 1,500."""
    if kind.is_number and re.fullmatch(r"-?[0-9]{1,18}", text):
        return int(text)
    if kind in (Kind.DECIMAL, Kind.FLOAT) and re.fullmatch(r"-?[0-9]{1,18}\.([0-9]{1,2}|[0-9]{4,9})", text):
        return Decimal(text)
    if kind is Kind.BOOLEAN:
        return {"true": True, "false": False}.get(text.lower())
    if kind.is_time:
        for form in DATE_FORMATS:
            with suppress(ValueError):
                return datetime.strptime(text.replace(",", ""), form).date()
    return None
