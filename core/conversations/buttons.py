"""What people can do with an answer. Buttons carry only its id, so every click is checked afresh."""

from dataclasses import dataclass

from core.access import Action, Gate
from core.conversations.answer_access import AnswerAccess, Click
from core.conversations.exports import Exports
from core.conversations.payloads import RefreshAnswer, Task, conversation_lane
from core.conversations.question_queue import QuestionQueue
from core.conversations.records import Records
from core.errors import BadInput, Conflict
from core.jobs.queue import Queue
from core.quotas import Quotas
from core.sql.csv_text import csv_text
from core.store.database import Store


@dataclass
class Buttons:
    """The buttons under an answer. Each checks the click, and leaves any slow work to a job."""

    store: Store
    queue: Queue
    gate: Gate
    quotas: Quotas
    records: Records
    answer_access: AnswerAccess
    question_queue: QuestionQueue
    exports: Exports

    async def download(self, click: Click) -> bool:
        """Have the full result posted as a CSV file. Returns whether that may take a while."""
        opened = await self.answer_access.require_result_on_message(click)
        async with self.store.write() as transaction:
            await self.quotas.count_question(transaction, click.actor.id)
            if not await self.exports.submit(transaction, click.actor, opened.answer.id):
                raise Conflict("That CSV is already on its way.")
        result = opened.answer.outcome.result
        return bool(result and result.truncated)

    async def as_csv_text(self, click: Click) -> str:
        """The stored result as CSV, for copying. No query runs."""
        opened = await self.answer_access.require_result_on_message(click)
        result = opened.answer.outcome.result
        if not result:
            raise BadInput("No result is stored for this answer. Refresh data runs its query again.")
        return csv_text(result)

    async def regenerate(self, click: Click, *, with_feedback: bool = False) -> None:
        """Answer the question again. `with_feedback` tells the model what this person said was wrong."""
        opened = await self.answer_access.require_on_message(click)
        answer = opened.answer
        complainer = click.actor.id if with_feedback else None
        task = Task(research=bool(answer.research), again=answer.id, complainer=complainer)
        async with self.store.write() as transaction:
            if await self.records.has_pending(transaction, answer.conversation, regenerates=answer.first_version):
                raise Conflict("I am already working on that again.")
            await self.question_queue.submit(
                transaction,
                opened.conversation,
                click.actor,
                answer.question,
                opened.destination,
                task,
                regenerates=answer.first_version,
            )

    async def dig_deeper(self, click: Click) -> None:
        """Look into the question in agent mode."""
        opened = await self.answer_access.require_on_message(click)
        question = f"Dig deeper: {opened.answer.question}"
        async with self.store.write() as transaction:
            if await self.records.has_pending(transaction, opened.conversation.id, question=question):
                raise Conflict("I am already looking into that.")
            await self.question_queue.submit(
                transaction, opened.conversation, click.actor, question, opened.destination, Task(research=True)
            )

    async def stop(self, click: Click) -> None:
        """Stop the work on an answer. Its asker may, and so may a manager."""
        opened = await self.answer_access.require_on_message(click)
        if click.actor.id != opened.answer.asker:
            await self.gate.require(click.actor, Action.REVIEW, opened.space.spec)
        await self.question_queue.stop(opened.answer)

    async def refresh(self, click: Click) -> None:
        """Have the answer's query run again, and its message updated."""
        opened = await self.answer_access.require_on_message(click)
        answer = opened.answer
        job = RefreshAnswer(answer=answer.id, person=click.actor.id, channel=click.channel)
        lane = conversation_lane(answer.conversation)
        async with self.store.write() as transaction:
            await self.quotas.count_question(transaction, click.actor.id)
            await self.queue.add(transaction, job, key=f"refresh:{answer.id}", lane=lane)
