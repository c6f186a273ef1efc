"""Answers that people have asked to be sent again: making, listing and stopping them."""

import hashlib
import re
from dataclasses import dataclass
from enum import StrEnum
from typing import Self

from pydantic import TypeAdapter
from sqlalchemy import ColumnElement, delete, select, update

from core.access import Action, Actor, Channel, Gate, Visibility
from core.answers.checks.usage import QueryFacts
from core.answers.outcome import Query, Status
from core.answers.verified import bind
from core.conversations.answer_access import AnswerAccess, Click, OpenedAnswer
from core.conversations.privacy import Privacy
from core.conversations.records import Answer, Conversation, Records, ReviewState
from core.errors import BadField, BadInput, Conflict, NotFound
from core.jobs.outbox import Destination, Notice, Outbox
from core.jobs.timetable import DAYS, next_due
from core.spaces.dataset import Space
from core.spaces.datasets import Datasets
from core.spaces.revisions import Spaces
from core.sql.results import Result
from core.store.database import Record, Store, Transaction
from core.store.tables import answers, conversations, scheduled
from core.watching.dates import Dates, dates_of, period_asked

MOST_EACH = 30
LONGEST_TITLE = 300
QUERY = TypeAdapter(Query)


class SendCondition(StrEnum):
    ALWAYS = "always"
    HAS_ROWS = "has_rows"
    CHANGED = "changed"


@dataclass(frozen=True)
class ScheduleSettings:
    title: str
    day: str
    time: str
    channel: str | None = None  # else the owner's DM
    condition: SendCondition = SendCondition.ALWAYS

    @property
    def frequency(self) -> str:
        return f"{DAYS[self.day]} at {self.time}"


@dataclass(frozen=True)
class ScheduledQuestion:
    id: int
    space: str
    owner: str
    dm: str
    settings: ScheduleSettings
    query: Query
    visibility: Visibility
    revision: int | None  # at which its query was written
    private: bool
    due_at: float
    fingerprint: str | None
    failing: bool

    @classmethod
    def of(cls, row: Record) -> Self:
        settings = ScheduleSettings(row.title, row.day, row.time, row.channel, SendCondition(row.only))
        saved = QUERY.validate_json(row.query), Visibility.load(row.visibility), row.revision, row.private
        return cls(row.id, row.space, row.owner, row.dm, settings, *saved, row.due_at, row.fingerprint, row.failing)


@dataclass(frozen=True)
class ScheduleOptions:
    opened: OpenedAnswer
    title: str
    channels: tuple[Channel, ...]
    dates: Dates


def fingerprint(result: Result | None) -> str | None:
    """None when not all of it is known. A database may add floats, and return ties, in another order each time."""
    if result is None or result.truncated:
        return None
    rows = (repr([f"{cell:.12g}" if isinstance(cell, float) else cell for cell in row]) for row in result.rows)
    return hashlib.sha256("\n".join(sorted(rows)).encode()).hexdigest()


@dataclass
class ScheduledQuestions:
    store: Store
    outbox: Outbox
    gate: Gate
    spaces: Spaces
    datasets: Datasets
    records: Records
    answer_access: AnswerAccess
    privacy: Privacy

    async def options(self, click: Click) -> ScheduleOptions:
        seen = await self.answer_access.require_result_on_message(click)
        answer, space, query = seen.answer, seen.space, seen.answer.outcome.query
        if query is None or answer.outcome.status is not Status.ANSWERED:
            raise BadInput("This answer has no query to run again.")
        if answer.reads_upload:
            raise BadInput("This answer reads a shared file, which will not change, so it cannot be scheduled.")
        if answer.review_state is ReviewState.CORRECTED:
            raise Conflict("A manager has corrected this answer. Schedule the corrected one.")
        dataset = await self.datasets.of(space)
        dates = dates_of(QueryFacts(dataset.check(query.sql, bind(query, dataset)), dataset))
        # "Only the north" means nothing away from its thread.
        asked = [*(each.question for each in await self.records.before(answer)), answer.question][-3:]
        title = " / ".join(asked)[-LONGEST_TITLE:]
        if dates is Dates.FIXED and (period := period_asked(asked)):
            raise BadInput(
                f"This query has fixed dates for “{period}”, so its period would not move. "
                "Reply “use dates relative to today”, and schedule that answer."
            )
        joined = await self.gate.directory.joined_channels()
        served = [each for each in joined if await self.gate.serves(space.spec, each)]
        channels = [each for each in served if await self.may_send(click.actor, space, each.id)]
        return ScheduleOptions(seen, " ".join(title.split()), tuple(channels), dates)

    async def add(self, click: Click, settings: ScheduleSettings) -> ScheduledQuestion:
        seen = (await self.options(click)).opened
        answer, space, owner = seen.answer, seen.space, click.actor.id
        if not 0 < len(settings.title.strip()) <= LONGEST_TITLE:
            raise BadField("title", f"Give it a title of at most {LONGEST_TITLE} characters.")
        if settings.day not in DAYS or not re.fullmatch(r"([01]\d|2[0-3]):[0-5]\d", settings.time):
            raise BadField("day", "Choose a day and a time.")
        if settings.channel and not await self.may_send(click.actor, space, settings.channel):
            raise BadField("channel", f"I cannot send you data from {space.name} there.")
        assert answer.outcome.query
        same = {"owner": owner, "space": space.name, "sql": answer.outcome.sql, "channel": settings.channel}
        same |= {"day": settings.day, "time": settings.time, "only": settings.condition}
        adding = scheduled.insert().values(
            **same,
            title=settings.title.strip(),
            dm=await self.gate.directory.dm(owner),
            answer=answer.id,
            conversation=answer.conversation,
            private=seen.conversation.private,
            query=QUERY.dump_json(answer.outcome.query).decode(),
            visibility=answer.provenance.visibility.stored(),
            revision=answer.provenance.revision,
            fingerprint=fingerprint(answer.outcome.result),
            due_at=next_due(self.store.now(), space.spec.timezone, settings.day, settings.time).timestamp(),
        )
        async with self.store.write() as transaction:
            await self.records.lock(transaction, answer.conversation)
            if (await transaction.execute(select(scheduled.c.id).filter_by(**same))).first():
                raise Conflict("You have scheduled exactly this already.")
            if len((await transaction.execute(select(scheduled.c.id).filter_by(owner=owner))).all()) >= MOST_EACH:
                raise BadInput(f"You have {MOST_EACH} scheduled questions, the limit. Stop one in my Home tab.")
            return ScheduledQuestion.of((await transaction.execute(adding.returning(*scheduled.c))).one())

    async def mine(self, actor: Actor) -> list[ScheduledQuestion]:
        rows = await self.store.all(select(scheduled).filter_by(owner=actor.id).order_by(scheduled.c.id))
        return list(map(ScheduledQuestion.of, rows))

    async def stop(self, actor: Actor, id: int) -> None:
        """Its owner needs no rights for that. A manager may stop anyone's, and the owner is told."""
        entry = await self.get(id)
        if actor.id != entry.owner:
            await self.spaces.open(actor, Action.STOP_SCHEDULED, entry.space)
        reason = "" if actor.id == entry.owner else f"A manager of {entry.space} stopped it."
        async with self.store.write() as transaction:
            await self._end(transaction, reason, scheduled.c.id == id)

    async def get(self, id: int) -> ScheduledQuestion:
        if row := await self.store.first(select(scheduled).filter_by(id=id)):
            return ScheduledQuestion.of(row)
        raise NotFound("That scheduled question has been stopped already.")

    async def may_send(self, owner: Actor, space: Space, channel: str) -> bool:
        shown = await self.gate.may_show(owner.id, space.spec, channel)
        return shown and owner.id in await self.gate.directory.members(channel)

    async def make_private(self, transaction: Transaction, conversation: Conversation) -> None:
        """Make private all that was sent, or will be, by a schedule that this conversation began or came from."""
        own = answers.alias("own")
        own_sql = select(own.c.sql).filter_by(conversation=conversation.id)
        made_here = select(scheduled.c.id).filter_by(conversation=conversation.id)
        # A schedule that has been stopped is known only by its copies, which have the SQL of its first answer.
        is_copy = (answers.c.asker == conversation.owner) & answers.c.sql.in_(own_sql)
        senders = select(answers.c.scheduled).where(answers.c.space == conversation.space, is_copy)
        ids = set((await transaction.execute(made_here.union(senders))).scalars()) - {None}
        await transaction.execute(update(scheduled).where(scheduled.c.id.in_(ids)).values(private=True))

        sent = select(answers.c.conversation).where(answers.c.scheduled.in_(ids))
        copies = update(conversations).where(conversations.c.id.in_(sent), ~conversations.c.private)
        for row in (await transaction.execute(copies.values(private=True).returning(*conversations.c))).all():
            await self.privacy.set(transaction, Conversation(*row), private=True)

    async def end_corrected(self, transaction: Transaction, answer: Answer) -> None:
        """Whether it is the answer that was scheduled, or one of those that were sent."""
        related = (scheduled.c.answer == answer.id) | (scheduled.c.id == answer.scheduled)
        await self._end(transaction, "A manager found its query wrong. Schedule the corrected answer instead.", related)

    async def _end(self, transaction: Transaction, reason: str, *conditions: ColumnElement[bool]) -> None:
        for row in await transaction.execute(delete(scheduled).where(*conditions).returning(*scheduled.c)):
            if reason:
                notice = Notice(f"I no longer send “{row.title}”. {reason}")
                await self.outbox.tell(transaction, f"unscheduled:{row.id}", Destination(row.dm), notice)
