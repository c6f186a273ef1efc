"""The job that answers a question from Slack, and the message that shows it."""

import asyncio
from collections.abc import Awaitable, Callable
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

from sqlalchemy import select

from core.access import Action, Actor, Gate, is_dm
from core.answers.agent.research import Research, Researcher
from core.answers.analyst import Analyst
from core.answers.outcome import Outcome, Request, Status
from core.conversations.answer_access import AnswerAccess
from core.conversations.asking import QuestionService, Task
from core.conversations.attachments import Attachments
from core.conversations.exports import Exports
from core.conversations.records import Answer, Records, message_key
from core.conversations.stopping import POLL_SECONDS, Stops
from core.conversations.upload_reader import Shared, UploadReader
from core.conversations.withholding import Withholding
from core.errors import NotAllowed, NotFound, Unavailable, explain
from core.jobs.outbox import Destination, Notice, Outbox, Undeliverable
from core.jobs.queue import Job, Later, Priority
from core.llm import NO_MODEL, Budget
from core.spaces.dataset import Space
from core.spaces.datasets import Datasets
from core.spaces.provenance import Provenance
from core.spaces.revisions import Spaces
from core.spaces.samples import Samples
from core.store.database import Store
from core.store.tables import answers, ratings

# A question that takes the process down with it must not do so for ever.
MOST_ATTEMPTS = 8
DOWNLOAD_ATTEMPTS = 4
FILE_UNREAD = "I have not answered, because a file was not read. Share it again, or ask again to go on without it."
NO_MODEL_HERE = (
    "No model is set up, so I can answer only verified questions, each in a new message. "
    "Whoever runs Askwell can see how to add one with `askwell doctor`."
)


@dataclass(frozen=True)
class AnswerMessage:
    answer: Answer
    repeat_question: bool
    private: bool | None = None  # said only in a DM


@dataclass(frozen=True)
class WithheldAnswer:
    """Stands in for an answer that read what its message's readers may no longer see."""

    id: int
    space: str
    private: bool | None  # said only in a DM
    may_ask_here: bool


@dataclass
class Answering:
    store: Store
    outbox: Outbox
    gate: Gate
    spaces: Spaces
    datasets: Datasets
    samples: Samples
    analyst: Analyst
    researcher: Researcher
    records: Records
    asking: QuestionService
    exports: Exports
    attachments: Attachments
    upload_reader: UploadReader
    answer_access: AnswerAccess
    stops: Stops
    withholding: Withholding
    report_unsent: Callable[[Answer, Undeliverable], Awaitable[None]] | None = None  # for a scheduled answer

    async def answer(self, job: Job) -> None:
        with suppress(NotFound):  # The conversation was deleted meanwhile.
            answer = await self.records.answer(job.payload["answer"])
            if answer.finished:
                return
            work = self._answer(job, answer, Task(**job.payload["task"]))
            # Research that is stopped still reports, so it watches for that itself.
            await self.stops.unless_stopped(answer.id, work, deletion_only=bool(answer.research))

    async def read_files(self, job: Job) -> None:
        with suppress(NotFound):
            answer = await self.records.answer(job.payload["answer"])
            if answer.finished:
                return
            space, download = await self._as_asker(answer), self.attachments.host.download
            attached = Task(**job.payload["task"]).files
            files = [Shared(file["name"], file["size"], partial(download, file["url"])) for file in attached]
            try:
                outcome = await self._refusal(job, answer, space) or await self.upload_reader.take(answer, space, files)
            except Exception as error:
                if isinstance(error, Unavailable) and job.attempt < DOWNLOAD_ATTEMPTS:
                    raise
                outcome = Outcome(Status.FAILED, explain(error))
            async with self.store.write() as transaction:
                await self.records.save(transaction, answer.id, outcome, finished=True)
                await self.outbox.touch(transaction, answer.message_key)

    async def give_up(self, job: Job, error: Exception) -> None:
        id, failed = job.payload["answer"], Outcome(Status.FAILED, explain(error))
        async with self.store.write() as transaction:
            if await self.records.mark(transaction, id, answers.c.status == Status.PENDING, finished=True):
                await self.records.save(transaction, id, failed)
            await self.records.mark(transaction, id, finished=True)
            await self.outbox.touch(transaction, message_key(id))

    async def show(self, subject: dict[str, Any]) -> AnswerMessage | WithheldAnswer | None:
        answer, channel = await self.records.answer(subject["answer"]), subject["channel"]
        if answer.outcome.status is Status.IGNORED:
            return None
        private = (await self.records.conversation(answer.conversation)).private if is_dm(channel) else None
        if answer.outcome.status is Status.PENDING and not answer.research:
            return AnswerMessage(answer, subject["repeat_question"], private)
        # The model or Slack may have kept it waiting while the channel or the rules changed.
        space = await self.spaces.get(answer.space)
        may_show_here = await self.gate.may_show(answer.asker, space.spec, channel)
        audience = await self.withholding.audience_of(space, answer.asker, channel)
        if (
            may_show_here
            and not answer.withheld
            and await self.answer_access.results.decide(audience, answer.provenance)
        ):
            return AnswerMessage(answer, subject["repeat_question"], private)
        return WithheldAnswer(answer.id, space.name, private, may_show_here)

    async def report_undeliverable(self, subject: dict[str, Any], error: Undeliverable) -> None:
        if subject["sent_version"] > 1:
            return  # The answer itself got there.
        with suppress(NotFound):
            answer = await self.records.answer(subject["answer"])
            if answer.scheduled and self.report_unsent:
                await self.report_unsent(answer, error)
                return
            place = Destination(await self.gate.directory.dm(answer.asker))
            notice = Notice(f"I could not post the answer to your question. {error} You can ask me here instead.")
            async with self.store.write() as transaction:
                await self.outbox.tell(transaction, f"undelivered:{answer.id}", place, notice, answer.conversation)

    async def _answer(self, job: Job, answer: Answer, task: Task) -> None:
        space, outcome = await self._as_asker(answer), answer.outcome
        budget = self.researcher.budget(space) if task.research else self.analyst.model.budget(space.spec)
        budget.tokens = answer.tokens
        space = await self.upload_reader.uploads.attach(space, answer)
        request = await self._request(answer, task, space)
        if outcome.status is Status.PENDING:
            outcome = await self._refusal(job, answer, space) or await _or_else(
                self._work_out(answer, task, space, request, budget), lambda message: Outcome(Status.FAILED, message)
            )
            now = await self._as_asker(answer)
            if not await self.answer_access.results.allows(
                now, Provenance(space.revision, space.visibility, outcome.reads)
            ):
                raise Later(0)  # It was worked out under rules that no longer hold.
            outcome = await self._tactful(answer, task, outcome)
            finished = not self.analyst.has_prose_for(now, outcome)
            async with self.store.write() as transaction:
                await self.asking.record(transaction, answer, space, outcome, budget, finished=finished)
                await self.outbox.touch(transaction, answer.message_key)
                if answer.author:
                    await self.outbox.touch_cards(transaction, answer.conversation)
                if outcome.status is Status.IGNORED:
                    await self.records.change(transaction, answer.conversation, crowded=True)
                await self.exports.submit_if_cut(transaction, Actor(answer.asker), answer.id, outcome.result)
            if finished:
                return
        elif not await self.answer_access.covers(space, answer) or not self.analyst.has_prose_for(space, outcome):
            # The job is running again, and the rules have changed since it saved the result.
            async with self.store.write() as transaction:
                await self.records.mark(transaction, answer.id, finished=True)
            return
        outcome = await _or_else(self.analyst.with_prose(space, request, outcome, budget), lambda _: outcome)
        async with self.store.write() as transaction:
            await self.records.save(transaction, answer.id, outcome, finished=True, tokens=budget.tokens)
            await self.outbox.touch(transaction, answer.message_key, Priority.PROGRESS)

    async def _as_asker(self, answer: Answer) -> Space:
        return await self.spaces.seen_by(Actor(answer.asker), answer.space)

    async def _tactful(self, answer: Answer, task: Task, outcome: Outcome) -> Outcome:
        """A failure is no reason to break in on colleagues who may only have been talking to each other."""
        if outcome.text == NO_MODEL:
            outcome = replace(outcome, text=NO_MODEL_HERE)
        place = await self.outbox.place_of(answer.message_key) if task.interrupts else None
        if outcome.status is not Status.FAILED or place is None:
            return outcome
        aside, notice = replace(place, only_for=answer.asker), Notice(f"If that was for me: {outcome.text}")
        async with self.store.write() as transaction:
            await self.outbox.tell(transaction, f"overheard:{answer.id}", aside, notice)
        return Outcome(Status.IGNORED)

    async def _request(self, answer: Answer, task: Task, space: Space) -> Request:
        in_reach = {upload.table.key for upload in space.uploads}
        history = await self.answer_access.earlier(answer, space)
        history = tuple(each for each in history if in_reach.issuperset(each.outcome.uploads))
        request = Request(answer.question, history, task.overheard)
        if task.again is None:
            return request
        query = select(ratings.c.complaint).where(ratings.c.answer == task.again, ratings.c.person == task.complainer)
        rating = await self.store.first(query)
        rejected = await self.answer_access.for_prompt(await self.records.answer(task.again), space)
        return replace(request, rejected=rejected, complaint=rating.complaint if rating else "")

    async def _refusal(self, job: Job, answer: Answer, space: Space) -> Outcome | None:
        if job.attempt > MOST_ATTEMPTS:
            return Outcome(Status.FAILED, "I was interrupted every time I tried this question. Please ask it again.")
        # The question may have waited, and rights come from the current revision.
        try:
            await self.gate.require(Actor(answer.asker), Action.ASK, space.spec)
            if channel := job.payload["channel"]:
                await self.gate.require_audience(Actor(answer.asker), space.spec, channel)
        except NotAllowed as error:
            return Outcome(Status.FAILED, str(error))
        return None

    async def _work_out(self, answer: Answer, task: Task, space: Space, request: Request, budget: Budget) -> Outcome:
        if task.after and (await self.records.answer(task.after)).outcome.status is not Status.ANSWERED:
            return Outcome(Status.FAILED, FILE_UNREAD)  # The space's tables might give an answer, and a wrong one.
        if answer.outcome.query:
            return await self.analyst.run(await self.datasets.of(space), answer.outcome.query)
        if answer.research:
            return await self._research(answer, space, request, budget)
        outcome = await self.analyst.answer(space, request, budget, lambda _: None)
        return replace(outcome, suggestions=await self.samples.of(space)) if task.offer_samples else outcome

    async def _research(self, answer: Answer, space: Space, request: Request, budget: Budget) -> Outcome:
        async def note_step(research: Research) -> None:
            async with self.store.write() as transaction:
                await self.records.save_research(transaction, answer.id, research)
                await self.records.mark(
                    transaction,
                    answer.id,
                    tokens=budget.tokens,
                    visibility=space.visibility.stored(),
                    revision=space.revision,
                )
                await self.outbox.touch(transaction, answer.message_key, Priority.PROGRESS)

        async def told_to_stop() -> None:
            with self.stops.watching(answer.id) as stopped:
                while not (await asyncio.wait([stopped], timeout=POLL_SECONDS))[0]:
                    now = await self._as_asker(answer)
                    if (now.spec.governance, now.visibility) != (space.spec.governance, space.visibility):
                        return  # It must not go on under rules that no longer hold.

        so_far = answer.research if await self.answer_access.covers(space, answer) else None
        return await self.researcher.investigate(space, request, budget, note_step, so_far, told_to_stop)


async def _or_else(work: Awaitable[Outcome], otherwise: Callable[[str], Outcome]) -> Outcome:
    try:
        return await work
    except Exception as error:
        return otherwise(explain(error))
