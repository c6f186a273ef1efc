"""The replies that a model may give in a space with measures, as a GBNF grammar for endpoints that take one.

It holds a small model to real measures and to the form of a request. Any SQL and any labelled reply still pass.
"""

import json
from calendar import month_name
from collections.abc import Iterable
from functools import lru_cache

from core.measures.calendar import Grain
from core.measures.definitions import Catalog
from core.measures.dimensions import dimensions_for, short_name
from core.sql.schema import ColumnRef

MOST_GROUPS = 500

_RULES = r"""
root ::= (request | sql | labelled) ("\nASSUMING: " line)?
request ::= "MEASURE: " formula (", " formula)* period? by? period? where? compare? show? having? rank? via?
formula ::= measure ((" / " | " - " | " + ") measure)*
period ::= "\nPERIOD: " (span (" to " span)? | "since " span | unit " to date" | ("F"? [YQ] | [MW]) "TD" | "all time")
span ::= "today" | "yesterday" | nearby | ("last " | "next ") count " " unit "s"? | count " " unit "s"? " ago" | named
nearby ::= ("last " | "this " | "next ") unit
named ::= "FY"? year | year "-" [0-9]{2} ("-" [0-9]{2})? | ([QH] [1-4] | month) (" " "of "? (nearby | "FY"? year))?
unit ::= "day" | "week" | "month" | "quarter" | "year" | "fiscal quarter" | "fiscal year" | "FY"
year ::= [12] [0-9]{3}
by ::= "\nBY: " group (", " group)*
where ::= "\nWHERE: " line
compare ::= "\nCOMPARE: " ("previous period" | "a year earlier") by? where?
show ::= "\nSHOW: " ("share of total" | "share where " line | "running total" | moving count)
moving ::= "moving average " | "moving total "
having ::= "\nHAVING: " line
rank ::= ("\nTOP: " | "\nBOTTOM: ") count (" by " (measure | "change" | "growth"))? (" per " line)?
via ::= "\nVIA: " line
count ::= [1-9] [0-9]{0,3}
line ::= [^\n]+
sql ::= ("SELECT" | "WITH" | "LOOK: " | "```") [^\x00]*
labelled ::= ("CANNOT: " | "ABOUT: ") line | "CLARIFY: " line [?？] | "CHAT"
"""


@lru_cache(maxsize=32)
def reply_grammar(catalog: Catalog) -> str | None:
    """None for a space with no measures."""
    if not catalog.measures:
        return None
    measures = [name for measure in catalog.measures for name in (measure.name, measure.name.lower())]
    groups = _groups(catalog)
    group = _any_of(groups) if len(groups) <= MOST_GROUPS else "line"
    return f"{_RULES}measure ::= {_any_of(measures)}\ngroup ::= {group}\nmonth ::= {_any_of(month_name[1:])}\n"


def _groups(catalog: Catalog) -> list[str]:
    """All that BY can name. A key is left out, since its table's name gives the same rows with their labels."""
    groups = [*Grain, *(term.name for term in catalog.terms)]
    for dimension in dimensions_for(catalog, ()):
        groups += [short_name(dimension, catalog), dimension.name]
    tables = catalog.tables
    for table in tables.by_key.values():
        for column in (ColumnRef(table.key, name) for name in table.columns):
            is_key = tables.is_reference(column) or tables.key_column(table.key) == column
            if not is_key:
                groups += [column.column, str(column)]
    return list(dict.fromkeys(groups))


def _any_of(words: Iterable[str]) -> str:
    return " | ".join(json.dumps(word, ensure_ascii=False) for word in dict.fromkeys(words))
