"""The conversation that asks a model for SQL. Stable text comes first, so that prefix caches hit."""

from collections.abc import Sequence
from datetime import date

from core.answers.outcome import Exchange, Outcome, Request, Status
from core.answers.presenting.shape import as_text
from core.answers.prompting.context import Context
from core.answers.prompting.few_shot_examples import drills
from core.answers.prompting.listing import literal, one_line
from core.answers.prompting.mentions import OPERATIONS
from core.answers.wording import PLAIN_WORDS
from core.llm import Turn, estimate_tokens
from core.measures.request import is_request
from core.spaces.profile import StoredValue
from core.sql.dialects import DIALECTS
from core.sql.identifiers import written_name

RULES = """\
You are a data analyst. Answer the last question with one {dialect} SELECT query and nothing else.
- Use only the tables and columns below, and follow the definitions and instructions.
- Select only what is asked for. Join only the tables that you need. Add LIMIT only when asked for a number of rows.
- Today is {today:%A}, {today}. Write relative dates against {now}, never as fixed dates.
- A follow-up changes the previous query and keeps its other filters.
When no query fits, reply instead with one of these lines, in the language of the question:
CLARIFY: one question back, only if the request has several very different meanings
CANNOT: what is missing, if the tables do not hold the answer
ABOUT: a short explanation, if asked what data there is or what a term means"""
OVERHEARD = "If the next message is only thanks or talk between colleagues, reply with the one word CHAT."
FOLLOW_UP = "Write a new query for this follow-up"
MOST_EXCHANGES = 6
MOST_VALUES = 15
RECALLED_ROWS = 5


def sql_prompt(request: Request, context: Context, today: date, tokens: int) -> list[Turn]:
    facts = DIALECTS[context.dataset.grant.dialect]
    rules = RULES.format(dialect=facts.title, today=today, now=facts.today)
    history = _recent(request.history, tokens // 4)
    known = context.terms | OPERATIONS | PLAIN_WORDS | {"people", "person"}
    matched = context.values.matching(request.question, known)[:MOST_VALUES] if context.values else []
    last = [
        _last_result(request.history) if context.dataset.spec.share_data_with_model else "",
        _columns(request.question, context),
        _stored_values(matched),
        OVERHEARD if request.overheard else "",
        f"{FOLLOW_UP if request.history and request.history[-1].outcome.result else 'Question'}: {request.question}",
    ]
    again = _once_more(request)
    tokens -= sum(map(estimate_tokens, [rules, *last])) + _size(history + again)
    asked = " ".join([*(exchange.question for exchange in request.history[-2:]), request.question])
    earlier_sql = " ".join(exchange.outcome.sql or "" for exchange in request.history[-2:])
    space, examples = context.write(asked, earlier_sql, matched, tokens)
    practice = _drills(context) if context.is_whole(space) else []
    return [
        {"role": "system", "content": f"{rules}\n\n{space}"},
        *(practice if _size(practice) + estimate_tokens(space + examples) < tokens else []),
        *history,
        {"role": "user", "content": "\n".join(filter(None, [examples, *last]))},
        *again,
    ]


def correction(reply: str, problem: str, question: str) -> list[Turn]:
    """It does not offer CANNOT again, since a small model takes any way out that it is shown."""
    return [
        {"role": "assistant", "content": reply or "…"},
        {"role": "user", "content": f"{problem}\nWrite a corrected query for: {question}"},
    ]


def _size(turns: Sequence[Turn]) -> int:
    return sum(estimate_tokens(turn["content"]) for turn in turns)


def _exchange(asked: str, reply: str) -> list[Turn]:
    return [{"role": "user", "content": asked}, {"role": "assistant", "content": reply}]


def _drills(context: Context) -> list[Turn]:
    return [
        turn
        for question, reply in drills(context.dataset, context.names)
        for turn in _exchange(f"{_columns(question, context)}\nQuestion: {question}".lstrip(), reply)
    ]


def _columns(question: str, context: Context) -> str:
    meant = context.names.columns_meant(question)[:MOST_VALUES]
    listed = ", ".join(f"{table}.{written_name(column)}" for table, column in meant)
    return f"Columns that may be meant: {listed}" if meant else ""


def _recent(history: Sequence[Exchange], tokens: int) -> list[Turn]:
    """The latest query holds all the filters so far, so it is kept whatever it costs."""
    turns: list[Turn] = []
    for exchange in reversed(history[-MOST_EXCHANGES:]):
        reply = _as_reply(exchange.outcome)
        tokens -= estimate_tokens(exchange.question + reply)
        if turns and tokens < 0:
            break
        turns[:0] = _exchange(f"Question: {exchange.question}", reply)
    return turns


def _as_reply(outcome: Outcome) -> str:
    if outcome.status is Status.FAILED:
        return "(No answer: it failed.)"
    if written := outcome.sql_to_save:
        return written if is_request(written) else one_line(written)
    label = {Status.CLARIFY: "CLARIFY", Status.DECLINED: "CANNOT"}.get(outcome.status, "ABOUT")
    return f"{label}: {outcome.text[:500]}"


def _last_result(history: Sequence[Exchange]) -> str:
    """So that "the first of those" can be understood."""
    result = history[-1].outcome.result if history else None
    if not result or not result.rows:
        return ""
    return f"The previous result began:\n{as_text(result.columns, result.rows[:RECALLED_ROWS])[:600]}"


def _stored_values(matched: Sequence[StoredValue]) -> str:
    listed = "; ".join(f"{value.table}.{value.column} = {literal(value.value)}" for value in matched)
    return f"Stored values that may be meant: {listed}" if matched else ""


def _once_more(request: Request) -> list[Turn]:
    if not request.rejected or request.rejected.status is Status.FAILED:
        return []
    problem = f"I am not satisfied: {request.complaint}" if request.complaint else "Check that against my question."
    return correction(_as_reply(request.rejected), problem, request.question)
