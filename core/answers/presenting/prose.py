"""A sentence or two about a result, in the asker's language."""

import re

from core.answers.outcome import Outcome, Request
from core.answers.presenting.claims import supported
from core.answers.presenting.shape import as_text
from core.errors import AskwellError
from core.llm import ModelSession, Turn, estimate_tokens
from core.spaces.dataset import Dataset
from core.sql.clauses import filters, row_limit

RULES = """\
Answer the question from the result of its query, in one or two plain sentences, in the language of the question.
Copy figures exactly as they are given. Do not calculate, explain, guess causes, or mention SQL."""
OPENING: list[Turn] = [
    {"role": "system", "content": RULES},
    {"role": "user", "content": "Result:\nships\n1,208\n\nQuestion: How many ships arrived late?"},
    {"role": "assistant", "content": "1,208 ships arrived late."},
    {"role": "user", "content": "Result:\nport | tonnes\nNantes | 75\nSète | 310\n\nQuestion: Tonnage par port ?"},
    {"role": "assistant", "content": "Sète arrive en tête avec 310 tonnes, devant Nantes (75)."},
]
MOST_ROWS = 25
MOST_TOKENS = 1200
LONGEST_TEXT = 700
_LINK = re.compile(r"!?\[([^\]]*)\]\([^)]*\)|<?\b(?:https?://|www\.)\S+")


def plain(text: str) -> str:
    """A model's words without its links and emphasis."""
    return _LINK.sub(lambda link: link[1] or "", text).replace("**", "").strip()[: 2 * LONGEST_TEXT]


async def write_prose(session: ModelSession, dataset: Dataset, request: Request, outcome: Outcome) -> str | None:
    """None when there is nothing that a model may say, or when what it said does not hold."""
    result = outcome.result
    assert result and outcome.sql
    rows = as_text(result.columns, result.rows[:MOST_ROWS])
    partial = len(result.rows) > MOST_ROWS or estimate_tokens(rows) > MOST_TOKENS
    if partial:
        # The first rows say nothing true about the rest, so the model only puts code's findings into words.
        rows = outcome.text
    asked = request.all_asked[-1000:]
    query = dataset.check(outcome.sql)
    conditions = [*filters(query), *([f"first {limit} rows"] if (limit := row_limit(query)) else [])]
    filtered = f"Filters: {'; '.join(conditions)}\n" if conditions else ""
    turns: list[Turn] = [
        *OPENING,
        {"role": "user", "content": f"{filtered}Result:\n{rows}\n\nQuestion: {asked}"},
    ]
    try:
        reply = await session.complete(turns, max_tokens=160)
    except AskwellError:
        return None
    # The model was told of no currency, so a sign that it adds is a guess.
    unsigned = re.sub("[$€£¥₹]", lambda sign: sign[0] * (sign[0] in rows + asked), plain(reply.text))
    prose = " ".join(unsigned.split())
    if (
        reply.cut_off
        or not prose
        or len(prose) > LONGEST_TEXT
        or re.search(r"```|\b(SELECT|select .* from)\b| \| ", prose)
    ):
        return None
    return prose if supported(prose, result, " ".join(conditions), asked, partial=partial) else None


def worth_prose(outcome: Outcome) -> bool:
    result = outcome.result
    if not result or result.truncated or not outcome.query or outcome.query.doubts is None or outcome.doubts:
        return False
    cut_short = outcome.query.unasked_limit == len(result.rows)
    return not cut_short and any(cell is not None for row in result.rows for cell in row)
