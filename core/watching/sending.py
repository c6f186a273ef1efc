"""Runs the scheduled questions that are due. Each one that is sent is an answer in a conversation of its own."""

from contextlib import suppress
from dataclasses import dataclass, replace
from typing import Any

from sqlalchemy import select, update

from core.access import Actor
from core.answers.outcome import Outcome, Query
from core.answers.pipeline import Pipeline, RulesChanged
from core.answers.verified import match_example, saved_example
from core.answers.work import Asker
from core.conversations.exports import Exports
from core.conversations.payloads import AnswerSubject
from core.conversations.records import Answer, AnswerOrigin, Records, message_key
from core.errors import Conflict, NotAllowed, NotFound, Unavailable
from core.jobs.outbox import Destination, Notice, Outbox, Undeliverable
from core.jobs.payloads import JobPayload
from core.jobs.queue import Job, Later, Priority, Queue
from core.jobs.timetable import next_due
from core.spaces.dataset import Dataset, Space
from core.spaces.provenance import Provenance
from core.spaces.revisions import Spaces
from core.spaces.spec import PLACEHOLDER
from core.store.database import Store, Transaction
from core.store.tables import answers, scheduled
from core.watching.questions import ScheduledQuestion, ScheduledQuestions, SendCondition, fingerprint

# About a quarter of an hour of waiting for the data or for Slack.
MOST_ATTEMPTS = 20


class SendScheduled(JobPayload):
    """Run a scheduled question that is due, and send its answer."""

    kind = "scheduled"
    id: int


@dataclass
class ScheduledSender:
    store: Store
    queue: Queue
    outbox: Outbox
    spaces: Spaces
    pipeline: Pipeline
    records: Records
    exports: Exports
    questions: ScheduledQuestions

    async def queue_due(self) -> None:
        if due := await self.store.all(select(scheduled.c.id).where(scheduled.c.due_at <= self.store.now())):
            async with self.store.write() as transaction:
                for (id,) in due:
                    key = f"scheduled:{id}"
                    await self.queue.add(transaction, SendScheduled(id=id), key=key, priority=Priority.BACKGROUND)

    async def send(self, job: Job[SendScheduled]) -> None:
        with suppress(NotFound):  # It was stopped meanwhile.
            entry = await self.questions.get(job.payload.id)
            if entry.due_at > self.store.now():
                return
            try:
                space, outcome = await self._run(entry)
            except Exception as error:
                if isinstance(error, Later) or (isinstance(error, Unavailable) and job.attempt < MOST_ATTEMPTS):
                    raise
                await self._report(entry, Notice.of(error))
            else:
                await self._deliver(entry, space, outcome)

    async def report_unposted(self, answer: Answer, error: Undeliverable) -> None:
        """Its owner has been told already if Slack refused the one before it too."""
        assert answer.scheduled
        entry = await self.questions.get(answer.scheduled)
        earlier = select(answers.c.id).filter_by(scheduled=entry.id).where(answers.c.id < answer.id)
        before = await self.store.first(earlier.order_by(answers.c.id.desc()).limit(1))
        is_news = before is None or await self.outbox.was_added(message_key(before.id))
        async with self.store.write() as transaction:
            # A change that nobody has seen is still a change.
            await transaction.execute(update(scheduled).filter_by(id=entry.id).values(failing=True, fingerprint=None))
            if is_news:
                await self._tell(transaction, entry, Notice(str(error)))

    async def _run(self, entry: ScheduledQuestion) -> tuple[Space, Outcome]:
        """Run its query with the rights that its owner has now."""
        owner = Asker(Actor(entry.owner), entry.space)
        space = await self.pipeline.open(owner)
        await self._require_channel(entry, space)
        owner = replace(owner, channel=entry.settings.channel)
        query = await _current(entry.query, await self.pipeline.datasets.of(space))
        try:
            outcome = await self.pipeline.run_query(owner, space, query)
        except RulesChanged:
            raise Later(0) from None  # Run it again, under the new rules.
        # Its SQL may hold values from rows that the owner could see only when they scheduled it.
        await self.pipeline.recheck(owner, Provenance(entry.revision, entry.visibility, outcome.reads))
        return space, outcome

    async def _require_channel(self, entry: ScheduledQuestion, space: Space) -> None:
        channel = entry.settings.channel
        if channel and not await self.questions.may_send(Actor(entry.owner), space, channel):
            raise NotAllowed(f"You or I have left its channel, or data from {space.name} is no longer shown there.")

    async def _deliver(self, entry: ScheduledQuestion, space: Space, outcome: Outcome) -> None:
        assert outcome.result
        settings, mark = entry.settings, fingerprint(outcome.result)
        is_wanted = {
            SendCondition.ALWAYS: True,
            SendCondition.HAS_ROWS: any(cell is not None for row in outcome.result.rows for cell in row),
            SendCondition.CHANGED: mark is None or mark != entry.fingerprint,
        }[settings.condition]
        async with self.store.write() as transaction:
            if not await self._move_on(transaction, entry, space, fingerprint=mark, failing=False) or not is_wanted:
                return
            conversation = await self.records.start(transaction, space, entry.owner, settings.title)
            # It may have been made private while it ran.
            if (await transaction.execute(select(scheduled.c.private).filter_by(id=entry.id))).scalar():
                await self.records.change(transaction, conversation.id, private=True)
            id = await self.records.add(
                transaction,
                conversation,
                entry.owner,
                settings.title,
                origin=AnswerOrigin.SCHEDULED,
                note=settings.frequency,
                scheduled=entry.id,
            )
            await self.records.save_worked_out(transaction, id, space, outcome, finished=True)
            place, subject = Destination(settings.channel or entry.dm), AnswerSubject(answer=id)
            await self.outbox.add(transaction, message_key(id), place, subject, conversation=conversation.id)
            await self.exports.submit_if_cut(transaction, Actor(entry.owner), id, outcome.result)

    async def _report(self, entry: ScheduledQuestion, cause: Notice) -> None:
        space = await self.spaces.get(entry.space)
        async with self.store.write() as transaction:
            if await self._move_on(transaction, entry, space, failing=True) and not entry.failing:
                await self._tell(transaction, entry, cause)

    async def _tell(self, transaction: Transaction, entry: ScheduledQuestion, cause: Notice) -> None:
        opening = f"I could not send “{entry.settings.title}”, and will keep trying {entry.settings.frequency}."
        notice = Notice(f"{opening}\n{cause.text}", cause.whom_to_ask)
        await self.outbox.tell(transaction, f"unsent:{entry.id}:{entry.due_at}", Destination(entry.dm), notice)

    async def _move_on(self, transaction: Transaction, entry: ScheduledQuestion, space: Space, **values: Any) -> bool:
        """True once for each time that it is due. Those missed during a stop are made up for by this one."""
        due = next_due(self.store.now(), space.spec.timezone, entry.settings.day, entry.settings.time)
        moving = update(scheduled).filter_by(id=entry.id, due_at=entry.due_at).values(due_at=due.timestamp(), **values)
        return (await transaction.execute(moving.returning(scheduled.c.id))).first() is not None


async def _current(query: Query, dataset: Dataset) -> Query:
    """An editor who mends a verified query mends what is sent."""
    if not query.example or saved_example(query, dataset):
        return query
    asked = PLACEHOLDER.sub(lambda match: query.arguments[match[1]], query.example)
    if mended := await match_example(asked, dataset):
        return mended
    raise Conflict("Its verified query has been removed, or no longer runs.")
