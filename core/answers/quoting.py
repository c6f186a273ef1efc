"""Finds where the model repeats a value that it was shown, so that its answer is withheld when that value is.

"Orders of the mill" may become `SELECT 'Alpha Mills', count(*) FROM orders WHERE customer_id = 1`. That reads no
name, yet it shows one. The model may have it from an earlier answer, or from the stored values in its prompt.
"""

from collections.abc import Iterable

from sqlglot import exp

from core.answers.outcome import Outcome, Request
from core.answers.prompting.context import Context
from core.answers.prompting.prompt import RECALLED_ROWS
from core.sql.grant import Checked
from core.sql.reads import NOTHING, Reads, reads_of
from core.words import stem, words

SHORTEST_VALUE = 3  # Anything shorter, such as the 1 in GROUP BY 1, matches by chance.


def quoted_by_query(query: Checked, request: Request, context: Context) -> Reads:
    """The data behind the values that a query repeats and that nobody typed."""
    read = reads_of(query.tree, context.dataset.grant)
    return _from_earlier_answers(query, request) | stored_values_in(_free_text(query), read, request, context)


def stored_values_in(texts: Iterable[str], read: Reads, request: Request, context: Context) -> Reads:
    """The columns whose sampled values the model's texts name, unless the value was typed or is in what was `read`."""
    if context.values is None:
        return NOTHING
    typed = _stems(request.all_said)
    quoted = NOTHING
    for text in texts:
        for copies in context.values.named(text):
            value = copies[0].value
            is_read = any(copy.column in read.columns.get(copy.table, ()) for copy in copies)
            if is_read or len(value) < SHORTEST_VALUE or _stems(value) <= typed:
                continue
            for copy in copies:
                quoted |= Reads({copy.table: (copy.column,)})
    return quoted.without(upload.table.key for upload in context.dataset.space.uploads)


def _from_earlier_answers(query: Checked, request: Request) -> Reads:
    """What was read by those earlier answers whose values the query repeats."""
    earlier = [exchange.outcome for exchange in request.history]
    if request.rejected:
        earlier.append(request.rejected)
    literals = _untyped((literal.name.strip("%") for literal in query.tree.find_all(exp.Literal)), request)
    written = "\n".join(_free_text(query)).casefold()
    quoted = NOTHING
    for outcome in earlier:
        cells = _recalled_cells(outcome)
        shown = "\n".join([outcome.sql or outcome.text, *cells]).casefold()
        if any(literal in shown for literal in literals) or any(cell in written for cell in _untyped(cells, request)):
            quoted |= outcome.reads
    return quoted


def _free_text(query: Checked) -> list[str]:
    """The parts of a query that can hold any words: its strings, its aliases and its comments."""
    texts = []
    for node in query.tree.walk():
        if isinstance(node, exp.Literal) and node.is_string:
            texts.append(node.name)
        elif isinstance(node, exp.Alias):
            texts.append(node.alias)
        texts += node.comments or ()
    return texts


def _untyped(values: Iterable[str], request: Request) -> list[str]:
    """The values, in lower case, that are not in the question and are too long to match by chance."""
    typed = request.all_said.casefold()
    return [value for value in map(str.casefold, values) if len(value) >= SHORTEST_VALUE and value not in typed]


def _recalled_cells(outcome: Outcome) -> list[str]:
    rows = outcome.result.rows[:RECALLED_ROWS] if outcome.result else ()
    return [str(cell) for row in rows for cell in row]


def _stems(text: str) -> set[str]:
    return set(map(stem, words(text)))
