"""Gathers what the curator reads: questions, their SQL and what people said of them. Never results."""

from collections import defaultdict
from dataclasses import dataclass, replace
from datetime import timedelta
from enum import StrEnum
from itertools import chain, zip_longest

from sqlalchemy import select

from core.access import Action, Actor, Gate
from core.answers.outcome import Status
from core.benchmarks.differences import DifferenceKind
from core.benchmarks.evaluations import Evaluations
from core.benchmarks.grades import Grade
from core.benchmarks.scores import Trial
from core.conversations.answer_access import AnswerAccess, Click
from core.conversations.records import PROVENANCE_COLUMNS, Answer, AnswerOrigin, Records, ReviewState, provenance_of
from core.errors import BadField, BadInput, NotAllowed
from core.feedback.comments import Comments
from core.llm import estimate_tokens
from core.spaces.dataset import Space
from core.store.database import Record, Store
from core.store.tables import answers, conversations
from core.words import gist

USAGE_DAYS = 7
MOST_ITEMS = 60
MOST_TURNS = 30
MOST_COMMENTS = 3
QUESTIONS_FOR_CONTEXT = 3  # A follow-up makes sense only beside the questions before it.
TOKENS_AROUND_ITEM = 3  # For its number in the prompt.
LONGEST_QUESTION = 400
LONGEST_SQL = 700
LONGEST_COMMENT = 300
LONGEST_FAILURE = 200

# The cause of a benchmark miss is the first of these in which its query differs from the truth.
CAUSES = {
    DifferenceKind.TABLES: "The wrong tables",
    DifferenceKind.JOINS: "A different join",
    DifferenceKind.FILTERS: "A different filter",
}


class AnalysisKind(StrEnum):
    """What the curator is asked to read. The values are stored."""

    DEBUG = "debug"  # One wrong answer.
    LEARN = "learn"  # One conversation.
    USAGE = "usage"  # The last days' questions.
    RUN = "run"  # A benchmark run's misses.


@dataclass(frozen=True)
class EvidenceItem:
    """One question that the curator reads, with what is known of it. The field names are stored."""

    question: str
    details: str = ""  # For the model: the SQL, the outcome and the comments.
    truth: str = ""  # The right SQL, if it is known.
    answer: int | None = None
    conversation: str | None = None
    trial: int | None = None
    count: int = 1  # How often it was asked in these words.
    troubled: int = 0  # How many of those went wrong.
    cause: str = ""  # Of a benchmark miss, as far as code can tell.

    def __str__(self) -> str:
        label = f"Question (asked {self.count} times)" if self.count > 1 else "Question"
        heading = f"{label}: {self.question[:LONGEST_QUESTION]}"
        return f"{heading}\n{self.details}" if self.details else heading


def first_that_fit(items: list[EvidenceItem], tokens: int) -> list[EvidenceItem]:
    """Take items from the start until the tokens are spent. The first is taken whatever its size."""
    kept: list[EvidenceItem] = []
    for item in items[:MOST_ITEMS]:
        tokens -= estimate_tokens(str(item)) + TOKENS_AROUND_ITEM
        if tokens < 0 and kept:
            break
        kept.append(item)
    return kept


@dataclass
class _AskedAlike:
    """The rows of the answers to one wording of a question, the newest first."""

    rows: list[Record]
    troubled: list[Record]  # Those that went wrong, and that the reader may see.


@dataclass
class Evidence:
    """Gathers the evidence for each kind of analysis, from what the actor may see."""

    store: Store
    gate: Gate
    records: Records
    answer_access: AnswerAccess
    comments: Comments
    evaluations: Evaluations

    async def of_answer(self, click: Click, problem: str) -> list[EvidenceItem]:
        """One answer, with what the editor says is wrong with it."""
        opened = await self.answer_access.require_read(click, Action.TEACH)
        if not problem.strip():
            raise BadField("problem", "Say what is wrong with the answer.")
        asked = [exchange.question for exchange in await self.answer_access.history(click, opened)]
        asked.append(opened.answer.question)
        item = await self._describe(opened.answer, opened.space, ", ".join(asked))
        return [replace(item, details=f"{item.details}\nThe editor says: {problem.strip()}", troubled=1)]

    async def of_conversation(self, click: Click) -> list[EvidenceItem]:
        """The answers of the clicked conversation that the editor may read."""
        opened = await self.answer_access.require_read(click, Action.TEACH)
        items = []
        asked = []
        for answer in await self.records.answers_in(opened.conversation.id, MOST_TURNS):
            try:
                await self.answer_access.require_read(replace(click, answer=answer.id), Action.TEACH)
            except NotAllowed:
                continue
            if answer.regenerates is None:
                asked.append(answer.question)
                question = ", ".join(asked[-QUESTIONS_FOR_CONTEXT:])
                items.append(await self._describe(answer, opened.space, question))
        return items

    async def of_usage(self, actor: Actor, space: Space) -> list[EvidenceItem]:
        """The recent questions, each wording once: those that went wrong most, and those asked most."""
        by_wording: defaultdict[tuple[str, ...], _AskedAlike] = defaultdict(lambda: _AskedAlike([], []))
        for row in await self._recent_answers(actor, space):
            group = by_wording[gist(row.question)]
            group.rows.append(row)
            if await self._is_visible_trouble(row, space):
                group.troubled.append(row)
        if not by_wording:
            raise BadInput(f"There is nothing from the last {USAGE_DAYS} days for you to analyse in {space.name}.")
        return [await self._describe_group(group, space) for group in _worst_and_commonest(list(by_wording.values()))]

    async def of_run(self, actor: Actor, id: int) -> list[EvidenceItem]:
        """The chat questions that a benchmark run missed, each once."""
        evaluation = await self.evaluations.evaluation(actor, id)
        misses = {
            trial.question: trial
            for trial in evaluation.trials
            if trial.mode == "chat" and trial.grade in (Grade.BAD, Grade.REVIEW)
        }
        if not misses:
            raise BadInput(f"Run {id} has no chat question that missed.")
        return [_describe_miss(trial) for trial in misses.values()]

    async def _recent_answers(self, actor: Actor, space: Space) -> list[Record]:
        # What is asked about a shared file says nothing about the space.
        with_files = select(answers.c.conversation).filter_by(origin=AnswerOrigin.FILE).correlate(None)
        listed = answers.c["id", "conversation", "question", "downs", "verdict"]
        query = (
            select(*listed, *PROVENANCE_COLUMNS, conversations.c.private)
            .join_from(answers, conversations)
            .where(
                answers.c.space == space.name,
                answers.c.created_at > self.store.now() - timedelta(days=USAGE_DAYS).total_seconds(),
                answers.c.origin == AnswerOrigin.ASKED,
                answers.c.status.not_in([Status.IGNORED, Status.PENDING]),
                answers.c.conversation.not_in(with_files),
            )
        )
        if not await self.gate.allows(actor, Action.MONITOR, space.spec):
            query = query.where(answers.c.flagged)  # An editor reads only what has feedback.
        return list(await self.store.all(query.order_by(answers.c.id.desc())))

    async def _is_visible_trouble(self, row: Record, space: Space) -> bool:
        went_wrong = row.downs or row.status != Status.ANSWERED or row.verdict == ReviewState.CORRECTED
        if not went_wrong or row.private:
            return False
        return bool(await self.answer_access.results.allows(space, provenance_of(row)))

    async def _describe_group(self, group: _AskedAlike, space: Space) -> EvidenceItem:
        """Describe the newest answer that went wrong. If none did, give the question alone."""
        if not group.troubled:
            newest = group.rows[0]
            return EvidenceItem(
                newest.question, answer=newest.id, conversation=newest.conversation, count=len(group.rows)
            )
        newest = group.troubled[0]
        item = await self._describe(await self.records.answer(newest.id), space, newest.question)
        return replace(item, count=len(group.rows), troubled=len(group.troubled))

    async def _describe(self, answer: Answer, space: Space, question: str) -> EvidenceItem:
        outcome = answer.outcome
        # An error can quote a value, and a comment a figure, so a space that shares no data gives neither.
        shares_data = space.spec.share_data_with_model
        lines = []
        if outcome.sql_to_save and not await self.answer_access.holds_data_kept_from_model(answer, space):
            lines.append(f"SQL: {_one_line(outcome.sql_to_save, LONGEST_SQL)}")
        if outcome.status is not Status.ANSWERED:
            explanation = outcome.text[:LONGEST_FAILURE] if shares_data else ""
            lines.append(f"Outcome: {outcome.status}. {explanation}")
        if shares_data:
            comments = await self.comments.about(answer.id)
            lines += [f"Someone said: {_one_line(each.text, LONGEST_COMMENT)}" for each in comments[-MOST_COMMENTS:]]
        truth = await self._corrected_sql(answer, space)
        if truth:
            lines.append(f"A manager corrected it to: {_one_line(truth, LONGEST_SQL)}")
        return EvidenceItem(question, "\n".join(lines), truth, answer=answer.id, conversation=answer.conversation)

    async def _corrected_sql(self, answer: Answer, space: Space) -> str:
        correction = await self.records.correction_of(answer)
        if correction and await self.answer_access.outcome_for_prompt(correction, space):
            return correction.outcome.sql_to_save or ""
        return ""


def _worst_and_commonest(groups: list[_AskedAlike]) -> list[_AskedAlike]:
    """Take from those that went wrong most and those asked most in turn, so that a budget cuts both alike."""
    by_trouble = sorted(groups, key=lambda group: (len(group.troubled), len(group.rows)), reverse=True)
    by_count = sorted(groups, key=lambda group: len(group.rows), reverse=True)
    worst = by_trouble[: MOST_ITEMS // 2]
    commonest = [group for group in by_count[:MOST_ITEMS] if group not in worst]
    return [group for group in chain.from_iterable(zip_longest(worst, commonest)) if group]


def _describe_miss(trial: Trial) -> EvidenceItem:
    generated = _one_line(trial.sql or "none", LONGEST_SQL)
    expected = _one_line(trial.truth or "none", LONGEST_SQL)
    details = f"Generated SQL: {generated}\nExpected SQL: {expected}"
    return EvidenceItem(trial.question, details, trial.truth, trial=trial.id, troubled=1, cause=_cause_of(trial))


def _cause_of(miss: Trial) -> str:
    if not miss.sql:
        return "No query was written"
    for kind, cause in CAUSES.items():
        if kind in miss.difference_kinds:
            return cause
    return "A different measure, grouping or order"


def _one_line(text: str, length: int) -> str:
    return " ".join(text.split())[:length]
