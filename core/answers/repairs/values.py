"""Text in a filter that the data does not hold."""

import re
from collections.abc import AsyncIterator
from dataclasses import dataclass

from sqlglot import exp

from core.answers.context import Context
from core.answers.listing import literal
from core.spaces.profile import stored_spellings
from core.sql.clauses import compared_text
from core.sql.results import Kind
from core.sql.schema import Place

MOST_LOOKUPS = 5


@dataclass(frozen=True)
class Stray:
    node: exp.Literal
    place: Place
    spellings: list[str]  # of the same words, in that column


async def strays(tree: exp.Expr, context: Context) -> AsyncIterator[Stray]:
    dataset, samples = context.dataset, context.values.samples if context.values else {}
    unseen = [
        (place, node)
        for place, node in compared_text(tree, dataset.grant)
        if dataset.schema.kinds[place] is Kind.TEXT and node.name and not re.match(r"\d{4}-\d\d", node.name)
        if place not in samples or node.name not in samples[place].values
    ]
    for place, node in unseen[:MOST_LOOKUPS]:
        # The samples may be partial or old, so the data has the last word.
        spellings = await stored_spellings(dataset, *place, node.name)
        if not spellings and context.values:
            spellings = [each.value for each in context.values.like(node.name) if (each.table, each.column) == place]
        if node.name not in spellings:
            yield Stray(node, place, spellings)


async def mend_values(tree: exp.Expr, context: Context) -> list[str]:
    notes = []
    for stray in [stray async for stray in strays(tree, context)]:
        if len(stray.spellings) != 1:
            continue
        notes.append(f"I read {literal(stray.node.name)} as {literal(stray.spellings[0])}, as the data spells it.")
        stray.node.set("this", stray.spellings[0])
    return notes
