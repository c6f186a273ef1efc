"""Answering a question: as a job for Slack, or at once for the command line."""

from collections.abc import Awaitable, Callable
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import Any

from core.access import Action, Actor, Gate
from core.answers.analyst import Analyst, Progress
from core.answers.outcome import Outcome, Query, Request, Status
from core.conversations.exports import Exports
from core.conversations.records import Answer, Conversation, Records, message_key
from core.errors import BadInput, NotAllowed, NotFound, explain
from core.jobs.outbox import Message, Notice, Outbox, Place, Undeliverable
from core.jobs.queue import Job, Priority, Queue
from core.llm import Budget
from core.spaces.dataset import Space
from core.spaces.datasets import Datasets
from core.spaces.revisions import Spaces
from core.spaces.samples import Samples
from core.spaces.spec import MAX_QUESTION_LENGTH
from core.store.database import Store, Transaction

# A question that takes the process down with it must not do so for ever.
MOST_ATTEMPTS = 8


@dataclass(frozen=True)
class AnswerMessage:
    answer: Answer
    timezone: str
    repeat_question: bool


def tidy_question(text: str) -> str:
    question = text.replace("\0", "").encode(errors="replace").decode().strip()
    if not question:
        raise BadInput("The question is empty.")
    if len(question) > MAX_QUESTION_LENGTH:
        raise BadInput(f"That is {len(question):,} characters. Keep a question within {MAX_QUESTION_LENGTH:,}.")
    return question


@dataclass
class Asking:
    store: Store
    queue: Queue
    outbox: Outbox
    gate: Gate
    spaces: Spaces
    datasets: Datasets
    samples: Samples
    analyst: Analyst
    records: Records
    exports: Exports

    async def ask(
        self,
        actor: Actor,
        space_name: str,
        question: str,
        *,
        conversation_id: str | None = None,
        prose: bool = True,
        progress: Progress = lambda _: None,
        on_result: Callable[[Outcome], None] = lambda _: None,
    ) -> tuple[Answer, Budget]:
        question = tidy_question(question)
        space = await self.spaces.open(actor, Action.ASK, space_name)
        conversation = await self.records.conversation(conversation_id) if conversation_id else None
        if conversation and (conversation.space, conversation.owner) != (space.name, actor.id):
            raise NotFound(f"You have no conversation {conversation_id} in {space.name}.")
        async with self.store.write() as transaction:
            conversation = conversation or await self.records.start(transaction, space.name, actor.id, question)
            id = await self.records.add(transaction, conversation, actor.id, question)
        answer, budget = await self.records.answer(id), self.analyst.model.budget()
        request = Request(question, await self.records.history(answer))
        outcome = await self.analyst.answer(space, request, budget, progress)
        on_result(outcome)
        if prose and self.analyst.has_prose_for(space, outcome):
            progress("Summing up")
            outcome = await self.analyst.with_prose(space, request, outcome, budget)
        async with self.store.write() as transaction:
            await self._record(transaction, answer, space, outcome, budget, finished=True)
        return await self.records.answer(id), budget

    async def run_sql(self, actor: Actor, space_name: str, sql: str) -> Outcome:
        space = await self.spaces.open(actor, Action.RUN_SQL, space_name)
        return await self.analyst.run(await self.datasets.of(space), Query(sql))

    async def submit(
        self,
        transaction: Transaction,
        conversation: Conversation,
        actor: Actor,
        question: str,
        place: Place,
        *,
        repeat_question: bool = False,
        overheard: bool = False,
        offer_samples: bool = False,
        again: Answer | None = None,
    ) -> None:
        regenerates = (again.regenerates or again.id) if again else None
        id = await self.records.add(transaction, conversation, actor.id, question, regenerates=regenerates)
        # Among colleagues who are talking, even a placeholder would be an interruption.
        hold = overheard and conversation.crowded
        subject = {"answer": id, "repeat_question": repeat_question}
        await self.outbox.add(
            transaction, message_key(id), place, "answer", subject, conversation=conversation.id, hold=hold
        )
        payload = {"answer": id, "channel": place.channel, "overheard": overheard, "offer_samples": offer_samples}
        payload["again"] = again.id if again else None
        await self.queue.add(transaction, "answer", payload, lane=f"conversation:{conversation.id}")

    async def answer(self, job: Job) -> None:
        with suppress(NotFound):  # The conversation was deleted meanwhile.
            answer = await self.records.answer(job.payload["answer"])
            if not answer.finished:
                await self._answer(job, answer)

    async def awaits_reply(self, conversation: Conversation) -> bool:
        latest = await self.records.latest(conversation.id)
        return latest is not None and latest.outcome.status is Status.CLARIFY

    async def show(self, subject: dict[str, Any]) -> AnswerMessage | None:
        answer = await self.records.answer(subject["answer"])
        if answer.outcome.status is Status.IGNORED:
            return None
        space = await self.spaces.get(answer.space)
        return AnswerMessage(answer, space.spec.timezone, subject["repeat_question"])

    async def report_undeliverable(self, message: Message, error: Undeliverable) -> None:
        kind, _, id = message.key.partition(":")
        if kind == "answer":
            answer = await self.records.answer(int(id))
            place = Place(await self.gate.directory.dm(answer.asker))
            notice = Notice(f"I could not post the answer to your question. {error} You can ask me here instead.")
            async with self.store.write() as transaction:
                await self.outbox.tell(transaction, f"undelivered:{id}", place, notice)

    async def _answer(self, job: Job, answer: Answer) -> None:
        space, outcome, budget = await self.spaces.get(answer.space), answer.outcome, self.analyst.model.budget()
        budget.tokens = answer.tokens
        request = Request(answer.question, await self.records.history(answer), job.payload["overheard"])
        if again := job.payload["again"]:
            request = replace(request, rejected=(await self.records.answer(again)).outcome)
        if outcome.status is Status.PENDING:
            outcome = await self._work_out(job, answer, space, request, budget)
            finished = not self.analyst.has_prose_for(space, outcome)
            async with self.store.write() as transaction:
                await self._record(transaction, answer, space, outcome, budget, finished=finished)
                await self.outbox.touch(transaction, answer.message_key)
                if outcome.status is Status.IGNORED:
                    await self.records.change(transaction, answer.conversation, crowded=True)
                if (
                    outcome.result
                    and not outcome.result.truncated
                    and not self.outbox.sender.shows_whole(outcome.result)
                ):
                    await self.exports.submit(transaction, Actor(answer.asker), answer)
            if finished:
                return
        outcome = await _or_else(self.analyst.with_prose(space, request, outcome, budget), lambda _: outcome)
        async with self.store.write() as transaction:
            await self.records.save(transaction, answer.id, outcome, finished=True, tokens=budget.tokens)
            await self.outbox.touch(transaction, answer.message_key, Priority.PROGRESS)

    async def _work_out(self, job: Job, answer: Answer, space: Space, request: Request, budget: Budget) -> Outcome:
        if job.attempt > MOST_ATTEMPTS:
            return Outcome(Status.FAILED, "I was interrupted every time I tried this question. Please ask it again.")
        # The question may have waited, and rights come from the current revision.
        try:
            await self.gate.require(Actor(answer.asker), Action.ASK, space.spec)
            await self.gate.require_audience(Actor(answer.asker), space.spec, job.payload["channel"])
        except NotAllowed as error:
            return Outcome(Status.FAILED, str(error))
        work = self.analyst.answer(space, request, budget, lambda _: None)
        outcome = await _or_else(work, lambda message: Outcome(Status.FAILED, message))
        return replace(outcome, suggestions=await self.samples.of(space)) if job.payload["offer_samples"] else outcome

    async def _record(
        self, transaction: Transaction, answer: Answer, space: Space, outcome: Outcome, budget: Budget, finished: bool
    ) -> None:
        now = self.store.now()
        spent = {"tokens": budget.tokens, "seconds": now - answer.created_at}
        await self.records.save(
            transaction, answer.id, outcome, revision=space.revision, ran_at=now, finished=finished, **spent
        )


async def _or_else(work: Awaitable[Outcome], otherwise: Callable[[str], Outcome]) -> Outcome:
    try:
        return await work
    except Exception as error:
        return otherwise(explain(error))
