"""Answers that people have asked to be sent again: making, listing and stopping them."""

import hashlib
import re
from dataclasses import dataclass
from enum import StrEnum
from typing import Self

from pydantic import TypeAdapter
from sqlalchemy import ColumnElement, delete, func, select, update

from core.access import Action, Actor, Channel, Gate, Visibility
from core.answers.moving_dates import QueryDates, dates_of
from core.answers.outcome import Query, Status
from core.conversations.answer_access import AnswerAccess, Click, OpenedAnswer
from core.conversations.privacy import Privacy
from core.conversations.records import Answer, Conversation, Records, ReviewState
from core.errors import BadField, BadInput, Conflict, NotFound
from core.jobs.outbox import Destination, Notice, Outbox
from core.jobs.timetable import DAYS, next_due
from core.measures.plan import plan_request
from core.measures.request import is_request, parse_request
from core.spaces.dataset import Dataset, Space
from core.spaces.datasets import Datasets
from core.spaces.revisions import Spaces
from core.sql.results import Result, Row
from core.store.database import Record, Store, Transaction
from core.store.tables import answers, conversations, scheduled

MOST_PER_PERSON = 30
LONGEST_TITLE = 300
QUESTIONS_IN_TITLE = 3  # A follow-up such as "Only the north" means nothing away from its thread.
COMPARED_DIGITS = 12  # A database may add floats in another order each time, which changes their last digits.

_QUERY = TypeAdapter(Query)
_TIME_OF_DAY = re.compile(r"([01]\d|2[0-3]):[0-5]\d")


class SendCondition(StrEnum):
    """Which runs of a scheduled question are sent. The values are stored."""

    ALWAYS = "always"
    HAS_ROWS = "has_rows"
    CHANGED = "changed"


@dataclass(frozen=True)
class ScheduleSettings:
    """What a person fills in to schedule an answer, such as `ScheduleSettings("Revenue", "mon", "09:00")`."""

    title: str
    day: str  # A key of DAYS.
    time: str  # In the space's time zone.
    channel: str | None = None  # None for the owner's DM.
    condition: SendCondition = SendCondition.ALWAYS

    @property
    def frequency(self) -> str:
        """The day and the time, in words."""
        return f"{DAYS[self.day]} at {self.time}"

    def next_due(self, now: float, space: Space) -> float:
        return next_due(now, space.spec.timezone, self.day, self.time).timestamp()


@dataclass(frozen=True)
class ScheduledQuestion:
    """A query that runs on a schedule, with its owner's rights."""

    id: int
    space: str
    owner: str
    dm: str  # The owner's.
    settings: ScheduleSettings
    query: Query
    visibility: Visibility  # What its asker could see when the query was written.
    revision: int | None  # At which the query was written.
    private: bool
    due_at: float
    fingerprint: str | None  # Of the last result.
    failing: bool  # The last run failed, and the owner has been told.

    @classmethod
    def of(cls, row: Record) -> Self:
        return cls(
            id=row.id,
            space=row.space,
            owner=row.owner,
            dm=row.dm,
            settings=ScheduleSettings(row.title, row.day, row.time, row.channel, SendCondition(row.only)),
            query=_QUERY.validate_json(row.query),
            visibility=Visibility.load(row.visibility),
            revision=row.revision,
            private=row.private,
            due_at=row.due_at,
            fingerprint=row.fingerprint,
            failing=row.failing,
        )


@dataclass(frozen=True)
class ScheduleOptions:
    """What the form for scheduling an answer starts with."""

    opened: OpenedAnswer
    title: str
    channels: tuple[Channel, ...]  # Those to which this person may have it sent.
    dates: QueryDates


def fingerprint(result: Result | None) -> str | None:
    """A hash that changes when a result's rows do, whatever their order. None when not all of them are known."""
    if result is None or result.truncated:
        return None
    lines = sorted(_comparable_text(row) for row in result.rows)
    return hashlib.sha256("\n".join(lines).encode()).hexdigest()


def _comparable_text(row: Row) -> str:
    return repr([f"{cell:.{COMPARED_DIGITS}g}" if isinstance(cell, float) else cell for cell in row])


@dataclass
class ScheduledQuestions:
    """Keeps people's scheduled questions. `ScheduledSender` runs them."""

    store: Store
    outbox: Outbox
    gate: Gate
    spaces: Spaces
    datasets: Datasets
    records: Records
    answer_access: AnswerAccess
    privacy: Privacy

    async def options(self, click: Click) -> ScheduleOptions:
        """How this answer can be scheduled. Raises, with the reason, if it cannot be."""
        opened = await self.answer_access.require_result_on_message(click)
        query = _schedulable_query(opened.answer)
        dates = dates_of(query, await self.datasets.of(opened.space))
        questions = await self._last_questions(opened.answer)
        title = " / ".join(questions)[-LONGEST_TITLE:]
        channels = await self._channels_for(click.actor, opened.space)
        return ScheduleOptions(opened, " ".join(title.split()), channels, dates)

    async def add(self, click: Click, settings: ScheduleSettings) -> ScheduledQuestion:
        """Schedule an answer's query. Whoever clicked becomes its owner."""
        opened = (await self.options(click)).opened
        answer = opened.answer
        owner = click.actor.id
        await self._check_settings(click.actor, opened.space, settings)
        identity = {
            "owner": owner,
            "space": opened.space.name,
            "sql": _lasting_text(answer, await self.datasets.of(opened.space)),
            "channel": settings.channel,
            "day": settings.day,
            "time": settings.time,
            "only": settings.condition,
        }
        adding = scheduled.insert().values(
            **identity,
            title=settings.title.strip(),
            dm=await self.gate.directory.dm(owner),
            answer=answer.id,
            conversation=answer.conversation,
            private=opened.conversation.private,
            query=_QUERY.dump_json(_schedulable_query(answer)).decode(),
            visibility=answer.provenance.visibility.stored(),
            revision=answer.provenance.revision,
            fingerprint=fingerprint(answer.outcome.result),
            due_at=settings.next_due(self.store.now(), opened.space),
        )
        async with self.store.write() as transaction:
            await self.records.lock_conversation(transaction, answer.conversation)
            duplicates = await transaction.execute(select(scheduled.c.id).filter_by(**identity))
            if duplicates.first():
                raise Conflict("You have scheduled exactly this already.")
            owned = await transaction.execute(select(func.count()).where(scheduled.c.owner == owner))
            if owned.scalar_one() >= MOST_PER_PERSON:
                raise BadInput(f"You have {MOST_PER_PERSON} scheduled questions, the limit. Stop one in my Home tab.")
            added = await transaction.execute(adding.returning(*scheduled.c))
            return ScheduledQuestion.of(added.one())

    async def mine(self, actor: Actor) -> list[ScheduledQuestion]:
        """This person's scheduled questions, the oldest first."""
        rows = await self.store.all(select(scheduled).filter_by(owner=actor.id).order_by(scheduled.c.id))
        return [ScheduledQuestion.of(row) for row in rows]

    async def stop(self, actor: Actor, id: int) -> None:
        """End a scheduled question. Its owner needs no rights for that. A manager may too, and the owner is told."""
        question = await self.get(id)
        reason = None
        if actor.id != question.owner:
            await self.spaces.open(actor, Action.STOP_SCHEDULED, question.space)
            reason = f"A manager of {question.space} stopped it."
        async with self.store.write() as transaction:
            await self._end(transaction, scheduled.c.id == id, reason)

    async def get(self, id: int) -> ScheduledQuestion:
        row = await self.store.first(select(scheduled).filter_by(id=id))
        if row is None:
            raise NotFound("That scheduled question has been stopped already.")
        return ScheduledQuestion.of(row)

    async def may_send(self, owner: Actor, space: Space, channel: str) -> bool:
        """Whether the channel may show the owner's answers, and the owner is in it."""
        if not await self.gate.may_show(owner.id, space.spec, channel):
            return False
        return owner.id in await self.gate.directory.members(channel)

    async def make_private(self, transaction: Transaction, conversation: Conversation) -> None:
        """Make private all that was sent, or will be, by a schedule that this conversation began or came from."""
        ids = await self._related_to(transaction, conversation)
        await transaction.execute(update(scheduled).where(scheduled.c.id.in_(ids)).values(private=True))

        sent = select(answers.c.conversation).where(answers.c.scheduled.in_(ids))
        still_open = update(conversations).where(conversations.c.id.in_(sent), ~conversations.c.private)
        changed = await transaction.execute(still_open.values(private=True).returning(*conversations.c))
        for row in changed.all():
            await self.privacy.set(transaction, Conversation(*row), private=True)

    async def end_corrected(self, transaction: Transaction, answer: Answer) -> None:
        """End the schedules that were made from a corrected answer, and the one that sent it."""
        related = (scheduled.c.answer == answer.id) | (scheduled.c.id == answer.scheduled)
        await self._end(transaction, related, "A manager found its query wrong. Schedule the corrected answer instead.")

    async def _related_to(self, transaction: Transaction, conversation: Conversation) -> set[int]:
        """The schedules that were made in a conversation, or that have sent its owner one of its queries."""
        made_here = await transaction.execute(select(scheduled.c.id).filter_by(conversation=conversation.id))
        related = set(made_here.scalars())

        # A schedule that has been stopped is known only by its copies, which have the query of its first answer.
        own = await self.records.answers_where(transaction, answers.c.conversation == conversation.id)
        own_texts = {text for answer in own for text in _texts_of_query(answer)}
        related |= {answer.scheduled for answer in own if answer.scheduled}
        first_copies = (
            select(func.min(answers.c.id))
            .filter_by(space=conversation.space, asker=conversation.owner)
            .where(answers.c.scheduled.is_not(None))
            .group_by(answers.c.scheduled, answers.c.revision)
            .correlate(None)
        )
        for copy in await self.records.answers_where(transaction, answers.c.id.in_(first_copies)):
            if copy.scheduled and own_texts & _texts_of_query(copy):
                related.add(copy.scheduled)
        return related

    async def _last_questions(self, answer: Answer) -> list[str]:
        questions = [earlier.question for earlier in await self.records.answers_before(answer)]
        questions.append(answer.question)
        return questions[-QUESTIONS_IN_TITLE:]

    async def _channels_for(self, owner: Actor, space: Space) -> tuple[Channel, ...]:
        channels = []
        for channel in await self.gate.directory.joined_channels():
            if await self.gate.serves(space.spec, channel) and await self.may_send(owner, space, channel.id):
                channels.append(channel)
        return tuple(channels)

    async def _check_settings(self, owner: Actor, space: Space, settings: ScheduleSettings) -> None:
        if not 0 < len(settings.title.strip()) <= LONGEST_TITLE:
            raise BadField("title", f"Give it a title of at most {LONGEST_TITLE} characters.")
        if settings.day not in DAYS or not _TIME_OF_DAY.fullmatch(settings.time):
            raise BadField("day", "Choose a day and a time.")
        if settings.channel and not await self.may_send(owner, space, settings.channel):
            raise BadField("channel", f"I cannot send you data from {space.name} there.")

    async def _end(self, transaction: Transaction, which: ColumnElement[bool], reason: str | None) -> None:
        """Delete scheduled questions. With a reason, their owners are told."""
        ended = await transaction.execute(delete(scheduled).where(which).returning(*scheduled.c))
        for row in ended:
            if reason:
                notice = Notice(f"I no longer send “{row.title}”. {reason}")
                await self.outbox.tell(transaction, f"unscheduled:{row.id}", Destination(row.dm), notice)


def _schedulable_query(answer: Answer) -> Query:
    query = answer.outcome.query
    if query is None or answer.outcome.status is not Status.ANSWERED:
        raise BadInput("This answer has no query to run again.")
    if answer.reads_upload:
        raise BadInput("This answer reads a shared file, which will not change, so it cannot be scheduled.")
    if answer.review_state is ReviewState.CORRECTED:
        raise Conflict("A manager has corrected this answer. Schedule the corrected one.")
    return query


def _lasting_text(answer: Answer, dataset: Dataset) -> str | None:
    """A text that is the same for the same query on any day. The SQL for "last month" is not."""
    query = _schedulable_query(answer)
    if is_request(query.sql) and not query.arguments:
        return str(plan_request(parse_request(query.sql), dataset.measures, dataset.today).request)
    return answer.outcome.sql_to_save


def _texts_of_query(answer: Answer) -> set[str]:
    """An answer's query as it ran, and as it was written."""
    return {text for text in (answer.outcome.sql, answer.outcome.sql_to_save) if text}
