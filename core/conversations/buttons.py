"""What people can do with an answer. Buttons carry only its id, so every click is checked afresh."""

from dataclasses import dataclass, replace

from core.access import Action, Actor, Gate
from core.answers.analyst import Analyst
from core.answers.outcome import Request
from core.conversations.asking import Asking
from core.conversations.exports import Exports
from core.conversations.records import Answer, Records, message_key
from core.errors import BadInput, Conflict, NotAllowed, NotFound, explain
from core.jobs.outbox import Notice, Outbox, Place
from core.jobs.queue import Job, Later, Priority, Queue
from core.spaces.dataset import Space
from core.spaces.datasets import Datasets
from core.spaces.revisions import Spaces
from core.sql.csv_text import csv_text
from core.store.database import Store


@dataclass(frozen=True)
class Click:
    actor: Actor
    answer: int
    channel: str


@dataclass
class Buttons:
    store: Store
    queue: Queue
    outbox: Outbox
    gate: Gate
    spaces: Spaces
    datasets: Datasets
    analyst: Analyst
    records: Records
    asking: Asking
    exports: Exports

    async def check(self, click: Click, action: Action = Action.ASK) -> tuple[Answer, Space, Place]:
        answer = await self.records.answer(click.answer)
        space = await self.spaces.open(click.actor, action, answer.space)
        place = await self.outbox.place_of(answer.message_key)
        if place is None or place.channel != click.channel:
            raise NotAllowed("These buttons work only on the original answer.")
        await self.gate.require_audience(click.actor, space.spec, place.channel)
        return answer, space, place

    async def download(self, click: Click) -> bool:
        """Says whether it may take a while."""
        answer, _, _ = await self.check(click)
        async with self.store.write() as transaction:
            if not await self.exports.submit(transaction, click.actor, answer):
                raise Conflict("That CSV is already on its way.")
        return bool(answer.outcome.result and answer.outcome.result.truncated)

    async def as_csv_text(self, click: Click) -> str:
        answer, _, _ = await self.check(click)
        if not answer.outcome.result:
            raise BadInput("This answer has no result.")
        return csv_text(answer.outcome.result)

    async def regenerate(self, click: Click) -> None:
        answer, _, place = await self.check(click)
        conversation = await self.records.conversation(answer.conversation)
        async with self.store.write() as transaction:
            if await self.records.is_regenerating(transaction, answer):
                raise Conflict("I am already working on that again.")
            await self.asking.submit(transaction, conversation, click.actor, answer.question, place, again=answer)

    async def refresh(self, click: Click) -> None:
        answer, _, _ = await self.check(click)
        payload = {"answer": answer.id, "person": click.actor.id, "channel": click.channel}
        async with self.store.write() as transaction:
            key, lane = f"refresh:{answer.id}", f"conversation:{answer.conversation}"
            await self.queue.add(transaction, "refresh", payload, key=key, lane=lane)

    async def run_refresh(self, job: Job) -> None:
        """When it fails, the earlier result stays."""
        click = Click(Actor(job.payload["person"]), job.payload["answer"], job.payload["channel"])
        try:
            await self._refresh(click)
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
        answer, space, _ = await self.check(click)
        before = answer.outcome
        assert before.query
        outcome = await self.analyst.run(await self.datasets.of(space), before.query, before.doubts)
        unchanged = outcome.result == before.result
        async with self.store.write() as transaction:
            shown = replace(outcome, text=before.text) if unchanged else outcome
            await self.records.save(transaction, answer.id, shown, ran_at=self.store.now())
            await self.outbox.touch(transaction, answer.message_key)
        if not unchanged and self.analyst.has_prose_for(space, outcome):
            request, budget = Request(answer.question, await self.records.history(answer)), self.analyst.model.budget()
            outcome = await self.analyst.with_prose(space, request, outcome, budget)
            async with self.store.write() as transaction:
                await self.records.save(transaction, answer.id, outcome, tokens=answer.tokens + budget.tokens)
                await self.outbox.touch(transaction, answer.message_key, Priority.PROGRESS)
