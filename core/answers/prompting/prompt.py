"""The conversation that asks a model for a request or for SQL. Stable text comes first, so that prefix caches hit."""

from collections.abc import Sequence
from itertools import chain, permutations, zip_longest

from core.answers.outcome import Exchange, Outcome, Request, Status
from core.answers.presenting.shape import as_text
from core.answers.prompting.context import Context
from core.answers.prompting.few_shot_examples import examples_beyond_measures, sql_examples
from core.answers.prompting.listing import literal, one_line
from core.answers.prompting.measure_examples import FORM, dialogue_example, request_examples
from core.answers.prompting.mentions import OPERATIONS
from core.llm import Turn, estimate_tokens
from core.llm.messages import estimate_prompt
from core.measures.dimensions import grain_named
from core.measures.expressions import name_key
from core.measures.request import is_request, parse_request
from core.spaces.profile import StoredValue
from core.sql.dialects import DIALECTS
from core.sql.identifiers import written_name
from core.sql.results import Result
from core.words import terms

SQL_TASK = "You are a data analyst. Answer the last question with one {dialect} SELECT query and nothing else."
MEASURES_TASK = """\
You are a data analyst. Answer the last question with a request for measures if one gives exactly what is asked. \
If none does, answer with one {dialect} SELECT query. Write nothing else.
{form}
Write SQL for a list of rows, for first, latest or never, for the time between events, \
and for how many reach some amount. In it, MEASURE(name) stands for a measure."""
RULES = """\
- Use only the tables and columns below, and follow the definitions and instructions.
- In SQL, name each column, and show the figure beside the name. Join only the tables that you need. \
Add LIMIT only when asked for a number of rows.
- Today is {today:%A}, {today}. Write relative dates against {now}, never as fixed dates.
- A follow-up changes the previous reply and keeps the rest of it.
- If you had to choose what a word means, end with one line that begins ASSUMING: and gives your choice."""
LOOKING = "- If you must see the data first, such as unexplained codes, reply LOOK: and a query. You get its rows."
OTHER_REPLIES = """\
When no query fits, reply instead with one of these lines, in the language of the question:
CLARIFY: one question back, only if the request has several very different meanings
CANNOT: what is missing, if the tables do not hold the answer
ABOUT: a short explanation, if asked what data there is or what a term means"""
OVERHEARD = "If the next message is only thanks or talk between colleagues, reply with the one word CHAT."
FOLLOW_UP = "Write a new query for this follow-up"
FOLLOW_UP_TO_REQUEST = "Edit that request, if it can answer this follow-up"
MOST_EXCHANGES = 6
MOST_HINTS = 15
RECALLED_ROWS = 5
RECALLED_LABELS = 3
LONGEST_RECALLED_TEXT = 600
EXCHANGES_THAT_PICK_TABLES = 2


def question_prompt(request: Request, context: Context, tokens: int) -> list[Turn]:
    """The prompt for a question, within about this many tokens."""
    rules = _rules(context)
    history = _recent(request.history, tokens // 4)
    matched = _values_named(request.question, context)
    last = [
        _last_result(request.history) if context.dataset.spec.share_data_with_model else "",
        _columns(request.question, context),
        _measures_named(request.question, context),
        _stored_values(matched),
        OVERHEARD if request.overheard else "",
        f"{_label_after(request.history[-1].outcome if request.history else None)}: {request.question}",
    ]
    again = _once_more(request)
    tokens -= sum(map(estimate_tokens, [rules, *last])) + estimate_prompt(history + again)

    latest = request.history[-EXCHANGES_THAT_PICK_TABLES:]
    asked = " ".join([*(exchange.question for exchange in latest), request.question])
    earlier_sql = " ".join(exchange.outcome.sql or "" for exchange in latest)
    space, examples = context.write(asked, earlier_sql, matched, tokens)
    practice = _worked_examples(context) if context.is_whole(space) else []
    if estimate_prompt(practice) + estimate_tokens(space + examples) >= tokens:
        practice = []
    return [
        {"role": "system", "content": f"{rules}\n\n{space}"},
        *practice,
        *history,
        {"role": "user", "content": "\n".join(filter(None, [examples, *last]))},
        *again,
    ]


def correction(reply: str, problem: str, question: str) -> list[Turn]:
    """The turns that ask for another try. They do not offer CANNOT again: a small model takes any way out."""
    return exchange_after(reply, f"{problem}\nWrite a corrected reply to: {question}")


def exchange_after(reply: str, response: str) -> list[Turn]:
    """The model's reply, and what it is told next."""
    return [{"role": "assistant", "content": reply or "…"}, {"role": "user", "content": response}]


def _rules(context: Context) -> str:
    dataset = context.dataset
    features = DIALECTS[dataset.grant.dialect]
    task = MEASURES_TASK if dataset.measures.measures else SQL_TASK
    parts = [task.format(dialect=features.title, form=FORM), RULES.format(today=dataset.today, now=features.today)]
    if dataset.spec.share_data_with_model:
        parts.append(LOOKING)
    return "\n".join([*parts, OTHER_REPLIES])


def _exchange(asked: str, reply: str) -> list[Turn]:
    return [{"role": "user", "content": asked}, {"role": "assistant", "content": reply}]


def _worked_examples(context: Context) -> list[Turn]:
    """They are the same for every question, so they are written once."""
    if context.worked_examples is not None:
        return context.worked_examples
    dataset = context.dataset
    dialogue = dialogue_example(dataset.measures, context.values)
    if dataset.measures.measures:
        examples = _mixed(request_examples(dataset.measures, context.values), list(examples_beyond_measures(dataset)))
    else:
        examples = list(sql_examples(dataset, context.names))

    turns = []
    for position, (question, reply) in enumerate(dialogue):
        turns += _exchange(f"{FOLLOW_UP_TO_REQUEST if position else 'Question'}: {question}", reply)
    singles = [_exchange(f"{_columns(asked, context)}\nQuestion: {asked}".lstrip(), reply) for asked, reply in examples]
    # The dialogue is not last, or a new question would be taken for one more of its follow-ups.
    context.worked_examples = [*chain(*singles[:-2]), *turns, *chain(*singles[-2:])]
    return context.worked_examples


def _mixed(requests: list[tuple[str, str]], queries: list[tuple[str, str]]) -> list[tuple[str, str]]:
    """A query after every few requests, so that a model chooses by the question and not by what came last."""
    step = max(1, len(requests) // (len(queries) + 1))
    groups = [requests[start : start + step] for start in range(0, len(requests), step)]
    mixed: list[tuple[str, str]] = []
    for group, query in zip_longest(reversed(groups), reversed(queries)):
        mixed = [*filter(None, [query]), *(group or []), *mixed]
    return mixed


def _columns(question: str, context: Context) -> str:
    if context.dataset.measures.measures:
        return ""  # They would draw a model away from the measures.
    meant = context.names.columns_meant(question)[:MOST_HINTS]
    listed = ", ".join(f"{table}.{written_name(column)}" for table, column in meant)
    return f"Columns that may be meant: {listed}" if meant else ""


def _measures_named(question: str, context: Context) -> str:
    """Points out a measure that the question calls by a synonym, or two that it divides."""
    catalog = context.dataset.measures
    asked = f" {name_key(question)} "
    by_key = {
        name_key(spelling): measure.name
        for measure in catalog.measures
        for spelling in (measure.name, *catalog.definitions[measure.name].synonyms)
    }
    named = {key: name for key, name in by_key.items() if f" {key} " in asked}
    ratios = [
        f"{named[top]} / {named[bottom]}" for top, bottom in permutations(named, 2) if f" {top} per {bottom} " in asked
    ]
    meant = ratios or [name for key, name in named.items() if key != name_key(name)]
    return f"Measures that may be meant: {', '.join(dict.fromkeys(meant))}" if meant else ""


def _values_named(question: str, context: Context) -> list[StoredValue]:
    """The stored values that a question may mean. "Billings" is no ticket category where it is a measure."""
    if context.values is None:
        return []
    defined = terms(*context.dataset.measures.spellings())
    known = context.terms | OPERATIONS | defined | {"people", "person"}
    matched = context.values.matching(question, known)
    return [each for each in matched if not (own := terms(each.value)) or not own <= defined][:MOST_HINTS]


def _recent(history: Sequence[Exchange], tokens: int) -> list[Turn]:
    """The latest exchanges that fit. The very latest holds all the filters so far, so it is kept whatever it costs."""
    turns: list[Turn] = []
    for position in reversed(range(len(history))[-MOST_EXCHANGES:]):
        exchange = history[position]
        reply = _as_reply(exchange.outcome)
        tokens -= estimate_tokens(exchange.question + reply)
        if turns and tokens < 0:
            break
        label = _label_after(history[position - 1].outcome if position else None)
        turns = [*_exchange(f"{label}: {exchange.question}", reply), *turns]
    return turns


def _label_after(previous: Outcome | None) -> str:
    """What a question is called, given the outcome of the one before it."""
    if previous is None or previous.result is None:
        return "Question"
    return FOLLOW_UP_TO_REQUEST if previous.query and is_request(previous.query.sql) else FOLLOW_UP


def _as_reply(outcome: Outcome) -> str:
    """An earlier outcome, as the model would have written it."""
    if outcome.status is Status.FAILED:
        return "(No answer: it failed.)"
    if written := outcome.sql_to_save:
        return written if is_request(written) else one_line(written)
    label = {Status.CLARIFY: "CLARIFY", Status.DECLINED: "CANNOT"}.get(outcome.status, "ABOUT")
    return f"{label}: {outcome.text[:LONGEST_RECALLED_TEXT]}"


def _last_result(history: Sequence[Exchange]) -> str:
    """The first rows of the previous result, so that "the first of those" can be understood."""
    outcome = history[-1].outcome if history else None
    result = outcome.result if outcome else None
    if not outcome or not result or not result.rows:
        return ""
    if outcome.query and is_request(outcome.query.sql):
        return _last_labels(outcome.query.sql, result)
    rows = as_text(result.columns, result.rows[:RECALLED_ROWS])
    return f"The previous result began:\n{rows[:LONGEST_RECALLED_TEXT]}"


def _last_labels(request: str, result: Result) -> str:
    """For a request, only what its first rows are about. Its figures can be asked for again."""
    labelled = [position for position, name in enumerate(parse_request(request).by) if not grain_named(name)]
    if not labelled:
        return ""
    labels = (" / ".join(str(row[position]) for position in labelled) for row in result.rows[:RECALLED_LABELS])
    return f"(Its rows began with {', then '.join(labels)[:LONGEST_RECALLED_TEXT]}.)"


def _stored_values(matched: Sequence[StoredValue]) -> str:
    listed = "; ".join(f"{value.table}.{value.column} = {literal(value.value)}" for value in matched)
    return f"Stored values that may be meant: {listed}" if matched else ""


def _once_more(request: Request) -> list[Turn]:
    """The turns that ask for a rejected answer to be done again."""
    if not request.rejected or request.rejected.status is Status.FAILED:
        return []
    problem = f"I am not satisfied: {request.complaint}" if request.complaint else "Check that against my question."
    return correction(_as_reply(request.rejected), problem, request.question)
