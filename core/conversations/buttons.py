"""What people can do with an answer. Buttons carry only its id, so every click is checked afresh."""

from dataclasses import dataclass, replace

from core.access import Action, Actor, Gate
from core.answers.analyst import Analyst
from core.answers.outcome import Request
from core.conversations.answer_access import AnswerAccess, Click
from core.conversations.asking import QuestionService, Task
from core.conversations.exports import Exports
from core.conversations.records import Records, message_key
from core.conversations.stopping import Stops
from core.conversations.uploads import Uploads
from core.errors import BadInput, Conflict, NotFound, explain
from core.jobs.outbox import Notice, Outbox
from core.jobs.queue import Job, Later, Priority, Queue
from core.spaces.datasets import Datasets
from core.sql.csv_text import csv_text
from core.store.database import Store


@dataclass
class Buttons:
    store: Store
    queue: Queue
    outbox: Outbox
    gate: Gate
    answer_access: AnswerAccess
    datasets: Datasets
    analyst: Analyst
    records: Records
    asking: QuestionService
    exports: Exports
    uploads: Uploads
    stops: Stops

    async def download(self, click: Click) -> bool:
        """Says whether it may take a while."""
        answer = (await self.answer_access.require_result_on_message(click)).answer
        async with self.store.write() as transaction:
            await self.asking.usage.count_question(transaction, click.actor.id)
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
            await self.asking.submit(
                transaction,
                seen.conversation,
                click.actor,
                answer.question,
                seen.place,
                task,
                regenerates=answer.first_version,
            )

    async def dig_deeper(self, click: Click) -> None:
        seen = await self.answer_access.require_on_message(click)
        question = f"Dig deeper: {seen.answer.question}"
        async with self.store.write() as transaction:
            if await self.records.is_pending(transaction, seen.answer, question=question):
                raise Conflict("I am already looking into that.")
            await self.asking.submit(
                transaction, seen.conversation, click.actor, question, seen.place, Task(research=True)
            )

    async def stop(self, click: Click) -> None:
        seen = await self.answer_access.require_on_message(click)
        if click.actor.id != seen.answer.asker:
            await self.gate.require(click.actor, Action.REVIEW, seen.space.spec)
        await self.asking.stop(seen.answer)

    async def refresh(self, click: Click) -> None:
        answer = (await self.answer_access.require_on_message(click)).answer
        payload = {"answer": answer.id, "person": click.actor.id, "channel": click.channel}
        async with self.store.write() as transaction:
            await self.asking.usage.count_question(transaction, click.actor.id)
            key, lane = f"refresh:{answer.id}", f"conversation:{answer.conversation}"
            await self.queue.add(transaction, "refresh", payload, key=key, lane=lane)

    async def run_refresh(self, job: Job) -> None:
        """When it fails, the earlier result stays."""
        click = Click(Actor(job.payload["person"]), job.payload["answer"], job.payload["channel"])
        try:
            await self.stops.unless_stopped(click.answer, self._refresh(click), deletion_only=True)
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
        seen = await self.answer_access.require_result_on_message(click)
        answer, space, before = seen.answer, seen.space, seen.answer.outcome
        assert before.query
        space = await self.uploads.attach(space, answer)
        outcome = await self.analyst.run(await self.datasets.of(space), before.query)
        unchanged = outcome.result == before.result
        async with self.store.write() as transaction:
            shown = replace(outcome, text=before.text) if unchanged else outcome
            await self.records.save(
                transaction,
                answer.id,
                shown,
                ran_at=self.store.now(),
                visibility=space.visibility.stored(),
                revision=space.revision,
                withheld=False,
            )
            await self.outbox.touch(transaction, answer.message_key)
            await self.outbox.touch_cards(transaction, answer.conversation)
        if not unchanged and self.analyst.has_prose_for(space, outcome):
            request, budget = (
                Request(answer.question, await self.answer_access.earlier(answer, space)),
                self.analyst.model.budget(space.spec),
            )
            outcome = await self.analyst.with_prose(space, request, outcome, budget)
            async with self.store.write() as transaction:
                await self.records.save(transaction, answer.id, outcome, tokens=answer.tokens + budget.tokens)
                await self.outbox.touch(transaction, answer.message_key, Priority.PROGRESS)
