"""The parts of a space as the model reads them. Every word here is paid for with each question."""

import re
from collections.abc import Collection, Iterable, Mapping, Sequence
from itertools import groupby

from core.measures.dimensions import dimensions_for, short_name
from core.spaces.dataset import Dataset
from core.spaces.profile import ValueIndex
from core.spaces.spec import Definition, Example, Function
from core.sql.identifiers import written_name
from core.sql.results import Kind
from core.sql.schema import ColumnRef
from core.warehouse.base import Column
from core.words import terms

LISTED_VALUES = 8
_TYPES = {Kind.TEXT: "TEXT", Kind.INTEGER: "INT"}  # An enum's own type would spell out its values.
_FILLER = terms("unique identifier identifies id name number indicates whether associated specific corresponding")


class Listing:
    """Writes a space's tables, joins and definitions as the model reads them."""

    def __init__(self, dataset: Dataset, values: ValueIndex | None) -> None:
        self.dataset, self.values = dataset, values

    def space(self, tables: Mapping[str, str], definitions: Sequence[Definition]) -> str:
        path = self.dataset.written_table
        joins = [
            f"{path(many.table)}.{written_name(many.column)} = {path(one.table)}.{written_name(one.column)}"
            for many, one in self.dataset.joins
            if many.table in tables and one.table in tables
        ]
        measures = {measure.name for measure in self.dataset.measures.measures}
        sections = {
            "About the data": self.dataset.spec.description,
            "Tables": "\n".join(tables.values()),
            "Joins, each many to one": "\n".join(joins),
            "Measures": _defined(each for each in definitions if each.name in measures),
            "Dimensions": self._dimensions(tables),
            "Other definitions (in SQL, write them out)": _defined(
                each for each in definitions if each.name not in measures
            ),
            "Functions (if one answers the question, just call it)": "\n".join(map(_call, self.dataset.spec.functions)),
            "Instructions": self.dataset.spec.instructions,
        }
        return "\n\n".join(f"## {title}\n{text}" for title, text in sections.items() if text)

    def _dimensions(self, tables: Collection[str]) -> str:
        """What a request can name in BY, among these tables."""
        catalog = self.dataset.measures
        facts = dict.fromkeys(fact for each in catalog.measures for fact in sorted(each.facts) if fact in tables)
        dimensions = [each for fact in facts for each in dimensions_for(catalog, [fact]) if each.tables <= set(tables)]
        return ", ".join(dict.fromkeys(short_name(each, catalog) for each in dimensions))

    def table(self, key: str, columns: Iterable[Column]) -> str:
        """Columns share a line, except those that have a remark."""
        about = _remark(self.dataset.description(key), _also(self.dataset.spec.tables[key].synonyms))
        opening, listed = f"CREATE TABLE {self.dataset.written_table(key)} (", [self.column(key, c) for c in columns]
        runs = groupby(listed, lambda text: " -- " in text)
        lines = [("\n" if remarked else " ").join(run) for remarked, run in runs]
        if not about and " -- " not in "".join(lines):
            return f"{opening}{''.join(lines).removesuffix(',')});"
        return "\n".join([opening + about, *lines, ");"])

    def column(self, key: str, column: Column) -> str:
        description = self.dataset.description(key, column)
        # "Unique identifier for each order" adds nothing to `orders.id`.
        description = description if terms(description) - terms(key, column.name) - _FILLER else ""
        synonyms = self.dataset.column_spec(key, column.name).synonyms
        about = _remark(description, _also(synonyms), self._keys(key, column) or self._values(key, column))
        return f"{written_name(column.name)} {_TYPES.get(column.kind, column.type)},{about}"

    def _keys(self, key: str, column: Column) -> str:
        """What is inside a JSON or struct column: "keys: carrier ('Slow', 'Swift'), size.unit"."""
        found = self.values.keys.get(ColumnRef(key, column.name), []) if self.values else []
        described = []
        for each in found:
            values = f" ({', '.join(map(literal, each.values))})" if each.values else ""
            described.append(".".join(map(written_name, each.path)) + values)
        return f"keys: {', '.join(described)}" if described else ""

    def _values(self, key: str, column: Column) -> str:
        """All the values of a category, or one of a column whose format has to be known."""
        sample = self.values.samples.get((key, column.name)) if self.values else None
        if not sample or not sample.values or self.dataset.schema.identifies(ColumnRef(key, column.name)):
            return ""
        few = len(sample.values) <= LISTED_VALUES and len("".join(sample.values)) <= 100
        if sample.complete and sample.repeats and few:
            described = self.dataset.description(key, column)
            is_told = all(re.search(rf"\b{re.escape(value)}\b", described) for value in sample.values)
            return "" if is_told else ", ".join(map(literal, sorted(sample.values)))
        first = sample.values[0]
        has_format = first[:1].isdigit() and not first.isdigit()
        return f"e.g. {literal(first)}" if has_format and len(first) <= 30 else ""


def literal(text: str) -> str:
    return "'" + " ".join(text.splitlines()).replace("'", "''") + "'"


def list_examples(examples: Sequence[Example]) -> str:
    if not examples:
        return ""
    heading = "## Verified examples"
    if any(example.placeholders for example in examples):
        heading += " (write a value in place of each :parameter)"
    lines = [f"Question: {example.question}\nSQL: {one_line(example.sql)}" for example in examples]
    return "\n".join([heading, *lines])


def one_line(sql: str) -> str:
    """A line comment needs its line break."""
    return sql.strip() if "--" in sql else " ".join(map(str.strip, sql.splitlines()))


def _defined(definitions: Iterable[Definition]) -> str:
    lines = []
    for each in definitions:
        dated = f"goes by {each.time}" if each.time else ""
        balance = f"a balance: the period's {each.over_time} date counts" if each.over_time else ""
        lines.append(f"{each.name} = {each.sql}{_remark(_also(each.synonyms), each.description, dated, balance)}")
    return "\n".join(lines)


def _call(function: Function) -> str:
    call = f"{function.name}({', '.join(f'{name} {kind}' for name, kind in function.arguments.items())})"
    columns = ", ".join(map(written_name, function.columns))
    return f"SELECT {f'{columns} FROM ' if columns else ''}{call}{_remark(function.description)}"


def _remark(*parts: str) -> str:
    text = "; ".join(" ".join(part.split()).rstrip(".") for part in parts if part)
    return f" -- {text}" if text else ""


def _also(synonyms: Sequence[str]) -> str:
    return f"also called {', '.join(synonyms)}" if synonyms else ""
