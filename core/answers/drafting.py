"""The conversation in which a model arrives at a query: it may look at the data, and hears what was wrong."""

import re
from dataclasses import replace

from core.answers.outcome import Failure, Outcome, Query, Status
from core.answers.presenting.facts import contents
from core.answers.presenting.prose import plain
from core.answers.prompting.context import Context
from core.answers.prompting.grammar import reply_grammar
from core.answers.prompting.prompt import correction, exchange_after
from core.answers.prompting.replies import Intent, ModelReply, read_reply
from core.answers.running import QueryRunner, data_read
from core.answers.trying import try_query
from core.answers.work import Work
from core.errors import AskwellError, FailureCode, OverLimit, QueryError
from core.llm import Turn
from core.measures.request import parse_request
from core.phrases import shortened
from core.sql.reads import NOTHING
from core.sql.results import Cell, Result

NOT_HERE = "This space's data cannot answer that."
MOST_TRIES = 3
MOST_LOOKS = 4
LOOKED_ROWS = 30
LONGEST_LOOKED_CELL = 200
LONGEST_LOOK = 3000  # characters
LONGEST_ASSUMPTION = 300
REPLY_TOKENS = 4096  # Some 12,000 characters of SQL, and the most that some hosted models allow.
# It offers no label for keeping the query, since a small model takes any way out that it is shown.
FINDINGS = """\
It ran, but I found this: {findings}
Write the reply again, corrected unless that is what was meant, for: {question}"""


class Drafting:
    """Gets one question's answer from the model."""

    def __init__(self, work: Work, runner: QueryRunner, context: Context, turns: list[Turn]) -> None:
        self._work = work
        self._runner = runner
        self._context = context
        self._turns = turns
        self._best: Outcome | None = None
        self._tries = 0
        self._looks = 0
        self._looked_at = NOTHING
        self._told: set[tuple[str, ...]] = set()  # The feedback that the model has had.

    async def outcome(self) -> Outcome:
        """The best of the model's tries."""
        grammar = reply_grammar(self._context.dataset.measures)
        while True:
            try:
                reply = await self._work.session.complete(self._turns, REPLY_TOKENS, grammar)
            except AskwellError as error:
                if self._best and self._best.result:
                    return replace(self._best, failure=Failure.of(error))
                raise
            if reply.cut_off:
                # Asked again, a model that has run away only does so again.
                return self._best_or(_unreadable("was cut off before its query ended"))
            if finished := await self._take(reply.text, read_reply(reply.text, self._context.dataset.grant.dialect)):
                return finished

    async def _take(self, text: str, reply: ModelReply) -> Outcome | None:
        """Act on one reply. Returns the answer, or None when the model is to be asked again."""
        if reply.intent is Intent.LOOK and self._may_look:
            self._turns = [*self._turns, *exchange_after(text, await self._look(reply.text))]
            return None
        self._tries += 1
        if reply.intent is Intent.QUERY:
            return await self._take_query(text, reply)
        if self._best and self._best.result:
            return self._best
        if answer := self._without_query(reply):
            return answer
        problem = "You cannot look at any more data." if reply.intent is Intent.LOOK else "That is not a query."
        return self._ask_again(text, (problem,), self._best or _unreadable("held no query"))

    async def _take_query(self, text: str, reply: ModelReply) -> Outcome | None:
        self._work.observer.step("Running the query")
        tried = await try_query(reply.text, self._work.request, self._context, self._runner)
        outcome = self._with_looks(_with_assumption(tried.outcome, reply.assumption))
        had_result = bool(self._best and self._best.result)
        if not self._best or not had_result or (outcome.result and len(outcome.doubts) <= len(self._best.doubts)):
            self._best = outcome
        feedback = (*tried.feedback, *_blank_in_ranking(outcome, self._context, self._work.shares_data))
        if not feedback or had_result:  # Findings go back once.
            return self._best
        return self._ask_again(text, feedback, self._best)

    def _ask_again(self, text: str, feedback: tuple[str, ...], otherwise: Outcome) -> Outcome | None:
        """Tell the model what was wrong, unless it has had its tries or has heard this before."""
        if self._tries >= MOST_TRIES or feedback in self._told:
            return otherwise
        self._told.add(feedback)
        self._work.observer.step("Correcting the query")
        question, said = self._work.request.question, " ".join(feedback)
        if otherwise.result:
            self._turns = [*self._turns, *exchange_after(text, FINDINGS.format(findings=said, question=question))]
        else:
            self._turns = [*self._turns, *correction(text, said, question)]
        return None

    def _best_or(self, otherwise: Outcome) -> Outcome:
        return self._best if self._best and self._best.result else otherwise

    # Looking at the data

    @property
    def _may_look(self) -> bool:
        return self._work.shares_data and self._looks < MOST_LOOKS

    async def _look(self, sql: str) -> str:
        """Run a query for the model's own eyes, and return what to tell it."""
        self._looks += 1
        self._work.observer.step("Looking at the data")
        dataset = self._context.dataset
        try:
            checked = dataset.check(sql)
            self._looked_at |= data_read(checked, Query(sql), dataset)
            result = await dataset.run(checked, LOOKED_ROWS)
        except (QueryError, OverLimit) as error:
            shown = f"It failed: {error}"
        else:
            shown = _as_stored(result)
            if result.truncated or len(shown) > LONGEST_LOOK:
                shown = f"{shown[:LONGEST_LOOK]}\n(There is more.)"
        next_step = "Look again, or answer" if self._may_look else "Now answer"
        return f"{shown}\n{next_step}: {self._work.request.question}"

    def _with_looks(self, outcome: Outcome) -> Outcome:
        """A query may repeat what a look showed, so it counts as having read that too."""
        if outcome.query is None or not self._looks:
            return outcome
        query = replace(outcome.query, quotes=outcome.query.quotes | self._looked_at)
        return replace(outcome, query=query, reads=outcome.reads | self._looked_at)

    # Replies that hold no query

    def _without_query(self, reply: ModelReply) -> Outcome | None:
        """The outcome for a labelled reply. None if it is no answer at all."""
        text = plain(reply.text)
        is_grounded = self._is_grounded(text)
        match reply.intent:
            case Intent.CHAT if self._work.request.overheard:
                return Outcome(Status.IGNORED)
            case Intent.CLARIFY:
                # A statement under this label would be an answer with no query behind it.
                questions = " ".join(re.findall(r"(?:[^.!?？。]|\.(?=\S))+[?？]", text))
                return (
                    Outcome(Status.CLARIFY, text if is_grounded else " ".join(questions.split())) if questions else None
                )
            case Intent.DECLINE:
                return Outcome(Status.DECLINED, text if is_grounded and text else NOT_HERE)
            case Intent.ABOUT | Intent.CHAT if is_grounded:
                return Outcome(Status.ANSWERED, "\n\n".join(filter(None, [text, contents(self._context.dataset)])))
        return None

    def _is_grounded(self, text: str) -> bool:
        """No query ran, so a figure that the model was not told is one that it made up."""
        told = re.findall(r"\d+", f"{self._turns[0]['content']} {self._work.request.all_asked}")
        return set(told).issuperset(re.findall(r"\d+", text))


def _as_stored(result: Result) -> str:
    """Rows with no rounding or formats, since the model may copy a value into its query."""
    lines = [" | ".join(column.name for column in result.columns)]
    lines += [" | ".join(map(_cell_as_stored, row)) for row in result.rows]
    return "\n".join(lines)


def _cell_as_stored(cell: Cell) -> str:
    if cell is None:
        return "NULL"
    text = str(cell)[:LONGEST_LOOKED_CELL]
    has_hidden_spaces = not text or text != " ".join(text.split())
    return repr(text) if has_hidden_spaces else text


def _blank_in_ranking(outcome: Outcome, context: Context, shares_data: bool) -> list[str]:
    """The finding that a request's top rows include the group with no value, such as orders with no coupon."""
    condition = outcome.blank_exclusion(context.dataset.measures.tables)
    if not shares_data or not outcome.query or condition is None:
        return []
    (name,) = parse_request(outcome.query.sql).by
    return [f"One of those rows is for no {name} at all. To rank only real ones, add the line “WHERE: {condition}”."]


def _unreadable(cause: str) -> Outcome:
    return Outcome.failed(FailureCode.UNREADABLE_REPLY, f"The model's reply {cause}. Try rewording the question.")


def _with_assumption(outcome: Outcome, assumption: str) -> Outcome:
    """Add the model's own words as a note. They are kept with the query, so that a refresh shows them too."""
    words = shortened(" ".join(plain(assumption).split()), LONGEST_ASSUMPTION)
    if not words or outcome.query is None:
        return outcome
    note = f"Assumed: {words.rstrip('.')}."
    query = replace(outcome.query, repairs=(note, *outcome.query.repairs))
    return replace(outcome, query=query, notes=(note, *outcome.notes))
