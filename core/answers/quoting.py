"""Finds where a follow-up's SQL repeats a value from an earlier answer, so that it is withheld when that one is."""

from sqlglot import exp

from core.answers.outcome import Outcome, Request
from core.answers.prompting.prompt import RECALLED_ROWS
from core.sql.grant import Checked
from core.sql.reads import NOTHING, Reads

SHORTEST_VALUE = 3  # Anything shorter, such as the 1 in GROUP BY 1, matches by chance.


def quoted_from_earlier(query: Checked, request: Request) -> Reads:
    """What was read by those earlier answers whose values the query repeats, and which nobody typed.

    After a list of names, "orders of the first one" may become `SELECT 'Alpha Mills', count(*) FROM orders ...`.
    That reads no name, yet it shows one.
    """
    earlier = [exchange.outcome for exchange in request.history]
    if request.rejected:
        earlier.append(request.rejected)
    if not earlier:
        return NOTHING
    literals = {literal.name.strip("%").casefold() for literal in query.tree.find_all(exp.Literal)}
    typed = request.all_said.casefold()
    untyped = [value for value in literals if len(value) >= SHORTEST_VALUE and value not in typed]
    quoted = NOTHING
    for outcome in earlier:
        shown = _as_shown_to_model(outcome).casefold()
        if any(value in shown for value in untyped):
            quoted |= outcome.reads
    return quoted


def _as_shown_to_model(outcome: Outcome) -> str:
    """All that a prompt recalls of an earlier answer: its SQL or its text, and its first rows."""
    rows = outcome.result.rows[:RECALLED_ROWS] if outcome.result else ()
    cells = (str(cell) for row in rows for cell in row)
    return "\n".join([outcome.sql or outcome.text, *cells])
