"""Has a model judge whether a result answers its question. Code can prove faults, but cannot judge meaning."""

import re
from dataclasses import replace

from core.answers.outcome import Confidence, Doubt, Outcome, Request, Source
from core.answers.presenting.prose import plain
from core.answers.presenting.shape import as_text
from core.answers.prompting.listing import one_line
from core.errors import AskwellError
from core.llm import ModelSession, Turn
from core.phrases import shortened
from core.spaces.dataset import Dataset

RULES = """\
You check an analyst's work. Compare what was asked with what was computed: the measure, the period, the breakdown, \
the filters and the comparison. Extra columns and abbreviations do not matter.
Reply OK if it answers the question. Otherwise reply WRONG: and the difference, in a few words, in its language."""
# About other data, so that they show the form and suggest no verdict.
_EXAMPLES = [
    ("tonnes shipped per port last yr", "Tonnes, by port nm, 2019", "OK"),
    ("late flights in march", "Late flights, by airport, March 2019", "WRONG: It is split by airport, unasked."),
    ("which 2 pilots flew most", "Flights, by pilot, all time, top 2", "OK"),
    ("how many pilots have never landed in fog", "Landings, all time", "WRONG: It counts landings, not those pilots."),
    ("fuel last week vs the week before", "Fuel, 8 to 14 April 2019, against 1 to 7 April", "OK"),
]
REVIEWED = "review"  # The code of its doubts.
LONGEST_BACKGROUND = 6000  # characters of instructions and definitions
SHOWN_ROWS = 3
LONGEST_ROWS = 400
LONGEST_REASON = 200
REPLY_TOKENS = 60
_WRONG = re.compile(r"\W*WRONG\b\W*(?P<reason>.+)")


async def review(session: ModelSession, dataset: Dataset, request: Request, outcome: Outcome) -> Doubt | None:
    """The reviewer's doubt, if it has one. A call that fails, or a reply that cannot be read, gives none."""
    about = "\n".join(filter(None, [dataset.spec.instructions, *_definitions(dataset)]))
    turns: list[Turn] = [{"role": "system", "content": f"{RULES}\n\n{about[:LONGEST_BACKGROUND]}".strip()}]
    for asked, computed, verdict in _EXAMPLES:
        turns.append({"role": "user", "content": f"Asked: {asked}\nComputed: {computed}"})
        turns.append({"role": "assistant", "content": verdict})
    case = f"Today is {dataset.today}.\nAsked: {request.all_asked}\nComputed: {_computed(outcome)}"
    try:
        reply = await session.complete([*turns, {"role": "user", "content": case}], REPLY_TOKENS)
    except AskwellError:
        return None
    wrong = _WRONG.match(reply.text)
    if wrong is None:
        return None
    reason = shortened(plain(wrong["reason"]), LONGEST_REASON)
    return Doubt(REVIEWED, f"A second look found that it may not answer your question: {reason}")


def with_doubt(outcome: Outcome, doubt: Doubt) -> Outcome:
    """Mark an outcome as unsure. The doubt stays with its query, so that Refresh and schedules tell it too."""
    assert outcome.query
    query = replace(outcome.query, doubts=(*(outcome.query.doubts or ()), doubt))
    return replace(outcome, query=query, doubts=(*outcome.doubts, doubt), confidence=Confidence.UNSURE)


def _definitions(dataset: Dataset) -> list[str]:
    return [f"{' / '.join([each.name, *each.synonyms])} = {each.sql}" for each in dataset.spec.definitions]


def _computed(outcome: Outcome) -> str:
    """A request's exact reading, or else the SQL with its first rows."""
    assert outcome.result and outcome.sql
    if outcome.source is Source.MEASURES:
        return outcome.reading
    rows = as_text(outcome.result.columns, outcome.result.rows[:SHOWN_ROWS])
    return f"{one_line(outcome.sql)}\nThe result begins:\n{rows[:LONGEST_ROWS]}"
