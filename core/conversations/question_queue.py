"""Puts a question from Slack in the queue, with its placeholder, and takes it out again on Stop."""

from dataclasses import dataclass
from typing import Any

from sqlalchemy import select

from core.access import Actor
from core.answers.agent.findings import Research
from core.answers.outcome import Outcome, Query, Status
from core.conversations.payloads import (
    AnswerQuestion,
    AnswerSubject,
    ReadFiles,
    ResearchQuestion,
    Task,
    conversation_lane,
)
from core.conversations.records import Answer, AnswerOrigin, Conversation, Records, message_key
from core.conversations.stopping import STOPPED
from core.jobs.outbox import Destination, Outbox
from core.jobs.queue import Queue
from core.quotas import Quotas
from core.store.database import Store, Transaction
from core.store.tables import answers


@dataclass
class QuestionQueue:
    """The questions that a job will answer."""

    store: Store
    queue: Queue
    outbox: Outbox
    records: Records
    quotas: Quotas

    async def submit(
        self,
        transaction: Transaction,
        conversation: Conversation,
        actor: Actor,
        question: str,
        destination: Destination | None,
        task: Task,
        *,
        repeat_question: bool = False,
        query: Query | None = None,
        **columns: Any,
    ) -> int:
        """Store a question and queue its job. Returns the id of its answer.

        With a `query`, that is what runs, with the asker's rights. A command-line conversation has no destination.
        """
        if query is None:
            await self.quotas.count_question(transaction, actor.id)
        answer_id = await self.records.add_answer(transaction, conversation, actor.id, question, **columns)
        if query:
            await self.records.save_outcome(transaction, answer_id, Outcome(Status.PENDING, query=query))
        if task.research:
            await self.records.save_research(transaction, answer_id, Research())
        if destination:
            subject = AnswerSubject(answer=answer_id, repeat_question=repeat_question)
            # A correction gets no placeholder either, since an update would notify nobody.
            hold = query is not None or _waits_for_its_answer(task, destination)
            await self.outbox.add(
                transaction, message_key(answer_id), destination, subject, conversation=conversation.id, hold=hold
            )

        channel = destination.channel if destination else None
        job = _job_type(task)(answer=answer_id, channel=channel, task=task)
        # Agent mode takes minutes, so it does not hold up the thread's other questions.
        lane = None if task.research else conversation_lane(conversation.id)
        await self.queue.add(transaction, job, lane=lane)
        return answer_id

    async def stop(self, answer: Answer) -> None:
        """End a question at once, even one that still waits its turn. Agent mode first reports what it has found."""
        is_pending = answers.c.status == Status.PENDING
        async with self.store.write() as transaction:
            stopped = await self.records.update_answer(transaction, answer.id, is_pending, stop=True)
            if stopped and not answer.research:
                await self.records.finish(transaction, answer.id, STOPPED)
                await self.outbox.touch(transaction, answer.message_key)

    async def stop_questions_of(self, person: str, conversation: Conversation) -> bool:
        """Stop what this person is waiting for in a conversation, and say whether there was anything."""
        waiting = select(answers.c.id).filter_by(
            conversation=conversation.id, asker=person, status=Status.PENDING, origin=AnswerOrigin.ASKED
        )
        rows = await self.store.all(waiting)
        for row in rows:
            await self.stop(await self.records.answer(row.id))
        return bool(rows)


def _job_type(task: Task) -> type[AnswerQuestion]:
    if task.files:
        return ReadFiles
    if task.research:
        return ResearchQuestion
    return AnswerQuestion


def _waits_for_its_answer(task: Task, destination: Destination) -> bool:
    """Whether the message goes without a placeholder."""
    if task.interrupts:
        return True  # Among colleagues who are talking, even a placeholder is an interruption.
    # Outside a thread, nothing else would keep an answer behind the word on its files.
    return task.after is not None and destination.thread is None
