"""The replies that a model may give in a space with measures, as a GBNF grammar for endpoints that take one.

It holds a small model to real measures and to the form of a request. Any SQL and any labelled reply still pass.
"""

import json

from core.measures.definitions import Catalog

_RULES = r"""
root ::= (request | sql | labelled) ("\nASSUMING: " line)?
request ::= "MEASURE: " formula (", " formula)* period? by? period? where? compare? show? share? having? rank? via?
formula ::= measure ((" / " | " - " | " + ") measure)*
period ::= "\nPERIOD: " line
by ::= "\nBY: " line
where ::= "\nWHERE: " line
compare ::= "\nCOMPARE: " ("previous period" | "a year earlier") by? where?
show ::= "\nSHOW: " ("share" | "running total" | "moving average " count | "moving total " count)
share ::= "\nSHARE WHERE: " line
having ::= "\nHAVING: " line
rank ::= ("\nTOP: " | "\nBOTTOM: ") count (" by " (measure | "change" | "growth"))? (" per " line)?
via ::= "\nVIA: " line
count ::= [1-9] [0-9]{0,3}
line ::= [^\n]+
sql ::= ("SELECT" | "WITH" | "LOOK: " | "```") [^\x00]*
labelled ::= ("CANNOT: " | "ABOUT: " | "KEEP: ") line | "CLARIFY: " line [?？] | "CHAT"
"""


def reply_grammar(catalog: Catalog) -> str | None:
    """None for a space with no measures."""
    if not catalog.measures:
        return None
    names = [
        spelling for measure in catalog.measures for spelling in dict.fromkeys([measure.name, measure.name.lower()])
    ]
    return f"{_RULES}measure ::= {' | '.join(json.dumps(name, ensure_ascii=False) for name in names)}\n"
