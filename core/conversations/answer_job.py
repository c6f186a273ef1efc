"""The job that answers a question from Slack. It may run twice, so it goes on from whatever has been saved."""

from contextlib import suppress
from dataclasses import dataclass, replace

from core.access import Actor
from core.answers.outcome import Outcome, Status
from core.answers.pipeline import Pipeline, RulesChanged
from core.answers.work import Asker, Work
from core.conversations.answering import Answering
from core.conversations.exports import Exports
from core.conversations.payloads import AnswerQuestion, Task
from core.conversations.records import Answer, Records
from core.errors import FailureCode, NotAllowed, NotFound, explain
from core.jobs.outbox import Notice, Outbox
from core.jobs.queue import Job, Later
from core.spaces.dataset import Space
from core.spaces.provenance import ResultAccess
from core.spaces.revisions import Spaces
from core.spaces.samples import Samples
from core.store.database import Store

# A question that takes the process down with it must not do so for ever.
MOST_ATTEMPTS = 8
ALWAYS_INTERRUPTED = "I was interrupted every time I tried this question. Please ask it again."
FILE_UNREAD = "I have not answered, because a file was not read. Share it again, or ask again to go on without it."
NO_MODEL_HERE = (
    "No model is set up, so I can answer only verified questions, each in a new message. "
    "Whoever runs Askwell can see how to add one with `askwell doctor`."
)


@dataclass
class AnswerJob:
    """Answers the questions that wait in the queue."""

    store: Store
    outbox: Outbox
    spaces: Spaces
    results: ResultAccess
    samples: Samples
    pipeline: Pipeline
    records: Records
    answering: Answering
    exports: Exports

    async def run(self, job: Job[AnswerQuestion]) -> None:
        with suppress(NotFound):  # It was stopped, or its conversation deleted.
            answer = await self.records.answer(job.payload.answer)
            if not answer.finished:
                await self.answering.unless_stopped(answer, self._answer(job, answer))

    async def give_up(self, job: Job[AnswerQuestion], error: Exception) -> None:
        """End a question whose job keeps failing."""
        await self.answering.finish(job.payload.answer, Outcome.of_error(error))

    async def _answer(self, job: Job[AnswerQuestion], answer: Answer) -> None:
        task = job.payload.task
        asker = Asker(Actor(answer.asker), answer.space, channel=job.payload.channel)
        try:
            work = await self.answering.begin(asker, answer, task)
            if answer.outcome.status is Status.PENDING:
                outcome = await self._work_out(job, answer, asker, work)
                await self._show(answer, task, work.space, outcome, work)
                if self.pipeline.wants_sentence(work, outcome):
                    await self._add_sentence(answer, work, outcome)
            else:
                await self._resume(answer, work)
        except RulesChanged:
            raise Later(0) from None  # Work it out again, under the new rules.
        except NotAllowed as error:
            await self._refuse(answer, task, error)

    async def _work_out(self, job: Job[AnswerQuestion], answer: Answer, asker: Asker, work: Work) -> Outcome:
        task = job.payload.task
        if job.attempt > MOST_ATTEMPTS:
            return Outcome.failed(FailureCode.INTERNAL, ALWAYS_INTERRUPTED)
        if task.after and (await self.records.answer(task.after)).outcome.status is not Status.ANSWERED:
            # The space's own tables might give an answer, and a wrong one.
            return Outcome.failed(FailureCode.FILE_UNREAD, FILE_UNREAD)
        try:
            if answer.outcome.query:
                return await self.pipeline.run_query(asker, work.space, answer.outcome.query)
            outcome = await self.pipeline.answer(work)
        except (NotAllowed, Later):
            raise
        except Exception as error:
            return Outcome.of_error(error)
        if outcome.status is Status.FAILED and outcome.failed_with(FailureCode.NO_MODEL):
            outcome = replace(outcome, text=NO_MODEL_HERE)  # The full advice is for whoever runs Askwell.
        if task.offer_samples and not answer.research:
            outcome = replace(outcome, suggestions=await self.samples.of(work.space))
        return outcome

    async def _show(self, answer: Answer, task: Task, space: Space, outcome: Outcome, work: Work | None) -> None:
        """Save the outcome, which updates its message, and start what follows from it."""
        if task.interrupts and outcome.status is Status.FAILED:
            outcome = await self._report_failure_privately(answer, outcome)
        tokens = work.session.budget.tokens if work else answer.tokens
        finished = work is None or not self.pipeline.wants_sentence(work, outcome)
        async with self.store.write() as transaction:
            await self.answering.save(transaction, answer, space, outcome, tokens=tokens, finished=finished)
            if answer.author:
                await self.outbox.touch_cards(transaction, answer.conversation)
            if outcome.status is Status.IGNORED:
                await self.records.update_conversation(transaction, answer.conversation, crowded=True)
            await self.exports.submit_if_cut(transaction, Actor(answer.asker), answer.id, outcome.result)

    async def _resume(self, answer: Answer, work: Work) -> None:
        """Finish an answer whose table was saved before a restart. It gets a sentence if the rules still allow."""
        may_see = await self.results.allows(work.space, answer.provenance)
        if may_see and self.pipeline.wants_sentence(work, answer.outcome):
            await self._add_sentence(answer, work, answer.outcome)
        else:
            await self.answering.finish(answer.id, answer.outcome)

    async def _add_sentence(self, answer: Answer, work: Work, outcome: Outcome) -> None:
        try:
            await self.answering.add_sentence(answer, work, outcome)
        except Exception as error:
            explain(error)  # Logs it, if it is unexpected. The table stands, with code's own sentence.
            await self.answering.save_sentence(answer, work, outcome)

    async def _refuse(self, answer: Answer, task: Task, error: NotAllowed) -> None:
        if answer.outcome.status is not Status.PENDING:
            await self.answering.finish(answer.id, answer.outcome)
            return
        if answer.research:
            await self.answering.finish(answer.id, Outcome.of_error(error))  # This drops its findings too.
            return
        space = await self.spaces.seen_by(Actor(answer.asker), answer.space)
        await self._show(answer, task, space, Outcome.of_error(error), None)

    async def _report_failure_privately(self, answer: Answer, outcome: Outcome) -> Outcome:
        """Tell the asker alone, since colleagues in the thread may only have been talking to each other."""
        thread = await self.outbox.destination_of(answer.message_key)
        if thread is None:
            return outcome
        notice = Notice(f"If that was for me: {outcome.text}")
        async with self.store.write() as transaction:
            await self.outbox.tell(
                transaction, f"overheard:{answer.id}", replace(thread, only_for=answer.asker), notice
            )
        return Outcome(Status.IGNORED)
