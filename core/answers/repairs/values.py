"""Text in a filter that its column does not hold."""

import re
from collections.abc import AsyncIterator, Iterator
from dataclasses import dataclass

from sqlglot import exp

from core.answers.prompting.context import Context
from core.answers.prompting.listing import literal
from core.answers.repairs.joins import relink
from core.answers.repairs.nodes import Guess, column_of, table_of
from core.answers.wording import Wording
from core.spaces.profile import StoredValue
from core.spaces.sampling import stored_spellings
from core.sql.comparisons import compared_text
from core.sql.nodes import source_name, sources
from core.sql.results import Kind
from core.sql.schema import ColumnRef
from core.sql.scopes import Scopes
from core.words import name_words

MOST_LOOKUPS = 5


@dataclass(frozen=True)
class Stray:
    node: exp.Literal
    place: ColumnRef
    spellings: list[str]  # of the same words, in that column
    filtered: bool  # the asker sees only some of the table's rows

    def __str__(self) -> str:
        among = " that you may see" * self.filtered
        return f"No row of {self.place.table}{among} has {self.place.column} {literal(self.node.name)}"


async def strays(tree: exp.Expr, context: Context) -> AsyncIterator[Stray]:
    dataset, samples = context.dataset, context.values.samples if context.values else {}
    unseen = [
        (place, node)
        for place, node in compared_text(tree, dataset.grant)
        if node.name and not re.match(r"\d{4}-\d\d", node.name)
        if place not in samples or node.name not in samples[place].values
    ]
    for place, node in unseen[:MOST_LOOKUPS]:
        kind, filtered = dataset.schema.kinds[place], place.table in dict(dataset.space.visibility.filters)
        if kind is Kind.TEXT:
            # The samples may be partial or old, so the data has the last word.
            spellings = await stored_spellings(dataset, *place, node.name)
            alike = context.values.like(node.name) if context.values else ()
            if node.name not in spellings:
                yield Stray(
                    node, place, spellings or [each.value for each in alike if each.column_ref == place], filtered
                )
        elif kind.is_number and node.name[0].isalpha() and not await stored_spellings(dataset, *place, node.name):
            yield Stray(node, place, [], filtered)


async def mend_values(tree: exp.Expr, wording: Wording) -> list[str]:
    notes = []
    for stray in [stray async for stray in strays(tree, wording.context)]:
        if len(stray.spellings) == 1:
            notes.append(f"I read {literal(stray.node.name)} as {literal(stray.spellings[0])}, as the data spells it.")
            if wording.context.dataset.spec.share_data_with_model:
                stray.node.set("this", stray.spellings[0])
            else:
                _ignore_case(stray.node)
        elif not stray.spellings:
            notes += _look_elsewhere(stray, wording)
    return notes


def _ignore_case(text: exp.Literal) -> None:
    """A follow-up shows the model this query, so the stored spelling must stay out of it."""
    test = text.find_ancestor(exp.EQ, exp.NEQ, exp.In)
    for side in list(test.iter_expressions()) if test else ():
        if not isinstance(side, exp.Lower):
            side.replace(exp.Lower(this=side.copy()))


def _look_elsewhere(stray: Stray, wording: Wording) -> Iterator[str]:
    """The asker named a value that one other column holds."""
    test, select, values, schema = stray.node.parent, stray.node.parent_select, wording.context.values, wording.schema
    if not values or not select or not isinstance(test, exp.EQ) or test.right is not stray.node:
        return
    scopes = Scopes(schema.grant)
    read = {key: source for source in sources(select) if (key := scopes.table_key(source))}
    named = [each for each in values.like(stray.node.name) if any(each in holders for holders in wording.values)]
    referred = (schema.identifies(stray.place) or stray.place).table
    found: list[StoredValue] = []
    for tables in ([referred], read, schema.near(read)):
        found = found or [each for each in named if each.table in tables]
    if len(found) != 1:
        return
    (meant,) = found
    is_key = bool(schema.identifies(stray.place))
    # Between `status` and `previous_status` the model chose with care, and the true answer is none.
    is_sister = name_words(meant.column)[-1:] == name_words(stray.place.column)[-1:]
    if is_sister and not is_key and schema.kinds[stray.place] is Kind.TEXT:
        return
    source = read.get(meant.table) or table_of(meant.table, schema.grant)
    note = f"{stray}, so I looked for {literal(meant.value)} in {meant.table}.{meant.column}."
    if meant.table in read or relink(select, schema, wanted=source):
        test.set("this", column_of(source_name(source), meant.column))
        stray.node.set("this", meant.value)
        # Unless a name stood in for its key, it may be a different thing of the same name.
        yield note if is_key and meant.table == referred else Guess(note)
