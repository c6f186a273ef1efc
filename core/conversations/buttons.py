"""What people can do with an answer. Buttons carry only its id, so every click is checked afresh."""

from dataclasses import dataclass, replace

from core.access import Action, Actor
from core.answers.pipeline import Pipeline
from core.answers.work import Asker
from core.conversations.answer_access import AnswerAccess, Click
from core.conversations.answering import Answering
from core.conversations.exports import Exports
from core.conversations.payloads import Task
from core.conversations.question_queue import QuestionQueue
from core.conversations.records import Records, message_key
from core.errors import BadInput, Conflict, NotFound, explain
from core.jobs.outbox import Notice, Outbox
from core.jobs.payloads import JobPayload
from core.jobs.queue import Job, Later, Queue
from core.quotas import Quotas
from core.sql.csv_text import csv_text
from core.store.database import Store


class RefreshAnswer(JobPayload):
    """Run an answer's query again, with the rights of whoever pressed Refresh."""

    kind = "refresh"
    answer: int
    person: str
    channel: str | None


@dataclass
class Buttons:
    """The buttons under an answer."""

    store: Store
    queue: Queue
    outbox: Outbox
    quotas: Quotas
    answer_access: AnswerAccess
    pipeline: Pipeline
    answering: Answering
    question_queue: QuestionQueue
    exports: Exports

    @property
    def records(self) -> Records:
        return self.answering.records

    async def download(self, click: Click) -> bool:
        """Says whether it may take a while."""
        answer = (await self.answer_access.require_result_on_message(click)).answer
        async with self.store.write() as transaction:
            await self.quotas.count_question(transaction, click.actor.id)
            if not await self.exports.submit(transaction, click.actor, answer.id):
                raise Conflict("That CSV is already on its way.")
        return bool(answer.outcome.result and answer.outcome.result.truncated)

    async def as_csv_text(self, click: Click) -> str:
        result = (await self.answer_access.require_result_on_message(click)).answer.outcome.result
        if not result:
            raise BadInput("No result is stored for this answer. Refresh data runs its query again.")
        return csv_text(result)

    async def regenerate(self, click: Click, *, with_feedback: bool = False) -> None:
        seen = await self.answer_access.require_on_message(click)
        answer = seen.answer
        task = Task(
            research=bool(answer.research), again=answer.id, complainer=click.actor.id if with_feedback else None
        )
        async with self.store.write() as transaction:
            if await self.records.is_pending(transaction, answer, regenerates=answer.first_version):
                raise Conflict("I am already working on that again.")
            await self.question_queue.submit(
                transaction,
                seen.conversation,
                click.actor,
                answer.question,
                seen.destination,
                task,
                regenerates=answer.first_version,
            )

    async def dig_deeper(self, click: Click) -> None:
        seen = await self.answer_access.require_on_message(click)
        question = f"Dig deeper: {seen.answer.question}"
        async with self.store.write() as transaction:
            if await self.records.is_pending(transaction, seen.answer, question=question):
                raise Conflict("I am already looking into that.")
            await self.question_queue.submit(
                transaction, seen.conversation, click.actor, question, seen.destination, Task(research=True)
            )

    async def stop(self, click: Click) -> None:
        seen = await self.answer_access.require_on_message(click)
        if click.actor.id != seen.answer.asker:
            await self.pipeline.gate.require(click.actor, Action.REVIEW, seen.space.spec)
        await self.question_queue.stop(seen.answer)

    async def refresh(self, click: Click) -> None:
        answer = (await self.answer_access.require_on_message(click)).answer
        payload = RefreshAnswer(answer=answer.id, person=click.actor.id, channel=click.channel)
        async with self.store.write() as transaction:
            await self.quotas.count_question(transaction, click.actor.id)
            key, lane = f"refresh:{answer.id}", f"conversation:{answer.conversation}"
            await self.queue.add(transaction, payload, key=key, lane=lane)

    async def run_refresh(self, job: Job[RefreshAnswer]) -> None:
        """When it fails, the earlier result stays."""
        click = Click(Actor(job.payload.person), job.payload.answer, job.payload.channel)
        try:
            await self.answering.stops.unless_stopped(click.answer, self._refresh(click), deletion_only=True)
        except NotFound:
            return
        except Later:
            raise
        except Exception as error:
            if place := await self.outbox.place_of(message_key(click.answer)):
                notice = Notice(f"The data was not refreshed. {explain(error)}")
                async with self.store.write() as transaction:
                    aside = replace(place, only_for=click.actor.id)
                    await self.outbox.tell(transaction, f"refresh:{job.id}", aside, notice)

    async def _refresh(self, click: Click) -> None:
        answer = (await self.answer_access.require_result_on_message(click)).answer
        before = answer.outcome
        assert before.query
        asker = Asker(click.actor, answer.space, channel=click.channel)
        work = await self.answering.begin(asker, answer, Task())
        outcome = await self.pipeline.run_query(asker, work.space, before.query)
        unchanged = outcome.result == before.result
        if unchanged:
            outcome = replace(outcome, text=before.text)
        async with self.store.write() as transaction:
            await self.records.save_worked_out(transaction, answer.id, work.space, outcome, withheld=False)
            await self.outbox.touch(transaction, answer.message_key)
            await self.outbox.touch_cards(transaction, answer.conversation)
        if not unchanged and self.pipeline.wants_sentence(work, outcome):
            work.session.budget.limit += answer.tokens  # What it cost before is no part of this work's budget.
            await self.answering.add_sentence(answer, work, outcome)
