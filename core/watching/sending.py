"""Runs the scheduled questions that are due. Each one that is sent is an answer in a conversation of its own."""

from contextlib import suppress
from dataclasses import dataclass, replace
from typing import Any

from sqlalchemy import select, update

from core.access import Actor
from core.answers.moving_dates import dates_of, naming_fixed_dates
from core.answers.outcome import Outcome, Query
from core.answers.pipeline import Pipeline, RulesChanged
from core.answers.verified import match_example, saved_example
from core.answers.work import Asker
from core.conversations.exports import Exports
from core.conversations.payloads import AnswerSubject
from core.conversations.records import Answer, AnswerOrigin, Records, message_key
from core.errors import Conflict, NotAllowed, NotFound, Unavailable, without_data
from core.jobs.outbox import Destination, Notice, Outbox, Undeliverable
from core.jobs.payloads import JobPayload
from core.jobs.queue import Job, Later, Priority, Queue
from core.spaces.dataset import Dataset, Space
from core.spaces.datasets import Datasets
from core.spaces.provenance import Provenance
from core.spaces.revisions import Spaces
from core.spaces.spec import PLACEHOLDER
from core.sql.results import Result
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
    """Runs scheduled questions, and posts their answers or tells their owners why it could not."""

    store: Store
    queue: Queue
    outbox: Outbox
    spaces: Spaces
    datasets: Datasets
    pipeline: Pipeline
    records: Records
    exports: Exports
    questions: ScheduledQuestions

    async def queue_due(self) -> None:
        """Queue a job for each scheduled question whose time has come."""
        due = await self.store.all(select(scheduled.c.id).where(scheduled.c.due_at <= self.store.now()))
        if not due:
            return
        async with self.store.write() as transaction:
            for row in due:
                job = SendScheduled(id=row.id)
                await self.queue.add(transaction, job, key=f"scheduled:{row.id}", priority=Priority.BACKGROUND)

    async def send(self, job: Job[SendScheduled]) -> None:
        """Run one scheduled question, and set its next time. An outage is waited out for a while."""
        with suppress(NotFound):  # It was stopped meanwhile.
            question = await self.questions.get(job.payload.id)
            if question.due_at > self.store.now():
                return
            try:
                space, outcome = await self._run(question)
            except Later:
                raise
            except Exception as error:
                if isinstance(error, Unavailable) and job.attempt < MOST_ATTEMPTS:
                    raise
                await self._record_failure(question, Notice.of(without_data(error)))
            else:
                await self._record_result(question, space, outcome)

    async def report_unposted(self, answer: Answer, error: Undeliverable) -> None:
        """Tell the owner that Slack refused a scheduled answer, unless it refused the one before too."""
        assert answer.scheduled
        question = await self.questions.get(answer.scheduled)
        earlier = select(answers.c.id).filter_by(scheduled=question.id).where(answers.c.id < answer.id)
        previous = await self.store.first(earlier.order_by(answers.c.id.desc()).limit(1))
        is_first_refusal = previous is None or await self.outbox.was_added(message_key(previous.id))
        # The fingerprint goes, since a change that nobody has seen is still a change.
        mark_failing = update(scheduled).filter_by(id=question.id).values(failing=True, fingerprint=None)
        async with self.store.write() as transaction:
            await transaction.execute(mark_failing)
            if is_first_refusal:
                await self._tell_owner(transaction, question, Notice(str(error)))

    async def _run(self, question: ScheduledQuestion) -> tuple[Space, Outcome]:
        """Run its query with the rights that its owner has now."""
        owner = Asker(Actor(question.owner), question.space)
        space = await self.pipeline.open(owner)
        await self._require_channel(question, space)
        owner = replace(owner, channel=question.settings.channel)
        dataset = await self.datasets.of(space)
        query = await _latest_version(question.query, dataset)
        try:
            outcome = await self.pipeline.run_query(owner, space, query)
        except RulesChanged:
            raise Later(0) from None  # Run it again, under the new rules.
        # Its SQL may hold values from rows that the owner could see only when they scheduled it.
        await self.pipeline.recheck(owner, Provenance(question.revision, question.visibility, outcome.reads))
        return space, naming_fixed_dates(outcome, dates_of(query, dataset))

    async def _require_channel(self, question: ScheduledQuestion, space: Space) -> None:
        channel = question.settings.channel
        if channel and not await self.questions.may_send(Actor(question.owner), space, channel):
            raise NotAllowed(f"You or I have left its channel, or data from {space.name} is no longer shown there.")

    async def _record_result(self, question: ScheduledQuestion, space: Space, outcome: Outcome) -> None:
        assert outcome.result
        new_fingerprint = fingerprint(outcome.result)
        is_wanted = _meets_condition(question, outcome.result, new_fingerprint)
        async with self.store.write() as transaction:
            advanced = await self._advance(transaction, question, space, fingerprint=new_fingerprint, failing=False)
            if advanced and is_wanted:
                await self._post(transaction, question, space, outcome)

    async def _post(
        self, transaction: Transaction, question: ScheduledQuestion, space: Space, outcome: Outcome
    ) -> None:
        """Store the outcome as the answer of a new conversation, and have it sent."""
        settings = question.settings
        conversation = await self.records.start_conversation(transaction, space, question.owner, settings.title)
        # It may have been made private while it ran.
        private_now = await transaction.execute(select(scheduled.c.private).filter_by(id=question.id))
        if private_now.scalar():
            await self.records.update_conversation(transaction, conversation.id, private=True)
        answer_id = await self.records.add_answer(
            transaction,
            conversation,
            question.owner,
            settings.title,
            origin=AnswerOrigin.SCHEDULED,
            note=settings.frequency,
            scheduled=question.id,
        )
        await self.records.save_worked_out(transaction, answer_id, space, outcome, finished=True)
        destination = Destination(settings.channel or question.dm)
        subject = AnswerSubject(answer=answer_id)
        await self.outbox.add(transaction, message_key(answer_id), destination, subject, conversation=conversation.id)
        await self.exports.submit_if_cut(transaction, Actor(question.owner), answer_id, outcome.result)

    async def _record_failure(self, question: ScheduledQuestion, cause: Notice) -> None:
        """Skip this run. The owner hears only of the first failure in a row."""
        space = await self.spaces.get(question.space)
        async with self.store.write() as transaction:
            advanced = await self._advance(transaction, question, space, failing=True)
            if advanced and not question.failing:
                await self._tell_owner(transaction, question, cause)

    async def _tell_owner(self, transaction: Transaction, question: ScheduledQuestion, cause: Notice) -> None:
        settings = question.settings
        opening = f"I could not send “{settings.title}”, and will keep trying {settings.frequency}."
        notice = Notice(f"{opening}\n{cause.text}", cause.whom_to_ask)
        await self.outbox.tell(transaction, f"unsent:{question.id}:{question.due_at}", Destination(question.dm), notice)

    async def _advance(
        self, transaction: Transaction, question: ScheduledQuestion, space: Space, **columns: Any
    ) -> bool:
        """Set the next time that it is due. False if another run has done so, or it was stopped.

        The next time counts from now, so one run makes up for all that were missed while Askwell was down.
        """
        due_at = question.settings.next_due(self.store.now(), space)
        still_due = update(scheduled).filter_by(id=question.id, due_at=question.due_at)
        advanced = await transaction.execute(still_due.values(due_at=due_at, **columns).returning(scheduled.c.id))
        return advanced.first() is not None


def _meets_condition(question: ScheduledQuestion, result: Result, new_fingerprint: str | None) -> bool:
    match question.settings.condition:
        case SendCondition.ALWAYS:
            return True
        case SendCondition.HAS_ROWS:
            return any(cell is not None for row in result.rows for cell in row)
        case SendCondition.CHANGED:
            return new_fingerprint is None or new_fingerprint != question.fingerprint


async def _latest_version(query: Query, dataset: Dataset) -> Query:
    """The query to run now. If it was a verified query that an editor has changed since, that is the new one."""
    if not query.example or saved_example(query, dataset):
        return query
    question = PLACEHOLDER.sub(lambda match: query.arguments[match.group(1)], query.example)
    changed = await match_example(question, dataset)
    if changed is None:
        raise Conflict("Its verified query has been removed, or no longer runs.")
    return changed
