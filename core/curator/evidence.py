"""What the curator reads: questions, their SQL and what people said of them. Never results."""

from collections import defaultdict
from dataclasses import dataclass, replace
from enum import StrEnum

from sqlalchemy import select

from core.access import Action, Actor, Gate
from core.answers.outcome import Status
from core.benchmarks.evaluations import Evaluations
from core.benchmarks.grading import Grade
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


class AnalysisKind(StrEnum):
    DEBUG = "debug"
    LEARN = "learn"
    USAGE = "usage"
    RUN = "run"


@dataclass(frozen=True)
class Item:
    question: str
    details: str = ""  # for the model
    truth: str = ""
    answer: int | None = None
    conversation: str | None = None
    trial: int | None = None
    count: int = 1  # how often it was asked in these words
    troubled: int = 0  # how many of those went wrong
    cause: str = ""  # as far as code can tell

    def __str__(self) -> str:
        times = f" (asked {self.count} times)" * (self.count > 1)
        return "\n".join(filter(None, [f"Question{times}: {self.question[:400]}", self.details]))


def within(items: list[Item], tokens: int) -> list[Item]:
    """The first of them, as many as fit."""
    kept: list[Item] = []
    for item in items[:MOST_ITEMS]:
        tokens -= estimate_tokens(str(item)) + 3
        if tokens < 0 and kept:
            break
        kept.append(item)
    return kept


@dataclass
class Evidence:
    store: Store
    gate: Gate
    records: Records
    answer_access: AnswerAccess
    comments: Comments
    evaluations: Evaluations

    async def of_answer(self, click: Click, problem: str) -> list[Item]:
        seen = await self.answer_access.require_read(click, Action.TEACH)
        if not problem.strip():
            raise BadField("problem", "Say what is wrong with the answer.")
        asked = [
            *(exchange.question for exchange in await self.answer_access.history(click, seen)),
            seen.answer.question,
        ]
        item = await self._item(seen.answer, seen.space, ", ".join(asked))
        return [replace(item, details=f"{item.details}\nThe editor says: {problem.strip()}", troubled=1)]

    async def of_conversation(self, click: Click) -> list[Item]:
        seen = await self.answer_access.require_read(click, Action.TEACH)
        items, asked = [], []
        for answer in await self.records.answers_in(seen.conversation.id, MOST_TURNS):
            try:
                await self.answer_access.require_read(replace(click, answer=answer.id), Action.TEACH)
            except NotAllowed:
                continue
            if answer.regenerates is None:
                asked.append(answer.question)
                items.append(await self._item(answer, seen.space, ", ".join(asked[-3:])))
        return items

    async def of_usage(self, actor: Actor, space: Space) -> list[Item]:
        """Each wording once, with its count: those that went wrong first, then the commonest."""
        listed = ("id", "conversation", "question", "downs", "verdict")
        query = select(*(answers.c[name] for name in listed), *PROVENANCE_COLUMNS, conversations.c.private)
        query = query.join_from(answers, conversations)
        query = query.where(
            answers.c.space == space.name,
            answers.c.created_at > self.store.now() - USAGE_DAYS * 86400,
            answers.c.origin == AnswerOrigin.ASKED,
            answers.c.status.not_in([Status.IGNORED, Status.PENDING]),
            # What is asked about a shared file says nothing about the space.
            answers.c.conversation.not_in(
                select(answers.c.conversation).filter_by(origin=AnswerOrigin.FILE).correlate(None)
            ),
        )
        if not await self.gate.allows(actor, Action.MONITOR, space.spec):
            query = query.where(answers.c.flagged)
        groups: defaultdict[tuple[str, ...], list[Record]] = defaultdict(list)
        troubled = set()
        for row in await self.store.all(query.order_by(answers.c.id.desc())):
            groups[gist(row.question)].append(row)
            went_wrong = row.downs or row.status != Status.ANSWERED or row.verdict == ReviewState.CORRECTED
            if went_wrong and not row.private and await self.answer_access.results.allows(space, provenance_of(row)):
                troubled.add(row.id)
        if not groups:
            raise BadInput(f"There is nothing from the last {USAGE_DAYS} days for you to analyse in {space.name}.")

        def trouble(row: Record) -> bool:
            return row.id in troubled

        worst = sorted(groups.values(), key=lambda rows: (-sum(map(trouble, rows)), -len(rows)))[: MOST_ITEMS // 2]
        commonest = [rows for rows in sorted(groups.values(), key=len, reverse=True)[:MOST_ITEMS] if rows not in worst]
        items = []
        # Taken in turn, so that a budget cuts both lists alike.
        for rows in sorted(worst + commonest, key=lambda rows: (worst if rows in worst else commonest).index(rows)):
            row = next(filter(trouble, rows), rows[0])
            item = Item(row.question, answer=row.id, conversation=row.conversation)
            if trouble(row):
                answer = await self.records.answer(row.id)
                item = replace(await self._item(answer, space, row.question), troubled=sum(map(trouble, rows)))
            items.append(replace(item, count=len(rows)))
        return items

    async def of_run(self, actor: Actor, id: int) -> list[Item]:
        evaluation = await self.evaluations.evaluation(actor, id)
        misses = {t.question: t for t in evaluation.trials if t.grade not in (None, Grade.GOOD) and t.mode == "chat"}
        if not misses:
            raise BadInput(f"Run {id} has no chat question that missed.")
        return [
            Item(
                trial.question,
                f"Generated SQL: {_one_line(trial.sql or 'none')}\nExpected SQL: {_one_line(trial.truth or 'none')}",
                trial.truth,
                trial=trial.id,
                troubled=1,
                cause=_cause(trial.sql, trial.differences),
            )
            for trial in misses.values()
        ]

    async def _item(self, answer: Answer, space: Space, question: str) -> Item:
        outcome, correction = answer.outcome, await self.records.correction_of(answer)
        truth = (
            correction.outcome.sql
            if correction and await self.answer_access.may_see_result(space, correction)
            else None
        )
        # An error can quote a value, and a comment a figure, so a space that shares no data gives neither.
        shares = space.spec.share_data_with_model
        lines = [f"SQL: {_one_line(outcome.sql)}" if outcome.sql else ""]
        if outcome.status is not Status.ANSWERED:
            lines.append(f"Outcome: {outcome.status}. {outcome.text[:200] * shares}")
        lines += [
            f"Someone said: {_one_line(each.text)[:300]}" for each in await self.comments.about(answer.id) if shares
        ][-3:]
        lines.append(f"A manager corrected it to: {_one_line(truth)}" if truth else "")
        return Item(question, "\n".join(filter(None, lines)), truth or "", answer.id, answer.conversation)


def _one_line(text: str) -> str:
    return " ".join(text.split())[:700]


def _cause(sql: str | None, differences: tuple[str, ...]) -> str:
    if not sql:
        return "No query was written"
    said = " ".join(differences).lower()
    causes = {"reads": "The wrong tables", "join": "A different join", "filter": "A different filter"}
    return next((cause for word, cause in causes.items() if word in said), "A different measure, grouping or order")
