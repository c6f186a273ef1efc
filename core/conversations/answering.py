"""Takes a stored question through the pipeline, and saves each stage as it comes."""

import asyncio
from collections.abc import Callable, Coroutine
from dataclasses import dataclass, replace
from typing import Any

from sqlalchemy import select

from core import metrics
from core.answers.agent.findings import Research
from core.answers.outcome import Outcome, Request
from core.answers.pipeline import Pipeline
from core.answers.work import Asker, Observer, Work
from core.conversations.answer_access import AnswerAccess
from core.conversations.payloads import Task
from core.conversations.records import Answer, Records, message_key
from core.conversations.stopping import POLL_SECONDS, Stops
from core.conversations.uploads import Uploads
from core.errors import FailureCode, NotAllowed
from core.jobs.outbox import Outbox
from core.jobs.queue import Priority, Queue
from core.spaces.dataset import Space
from core.spaces.revisions import CheckSpace
from core.sql.reads import NOTHING
from core.store.database import Store, Transaction
from core.store.tables import ratings

# After these, the space may no longer match its data.
SIGNS_OF_CHANGED_DATA = (FailureCode.SAVED_QUERY_BROKEN, FailureCode.QUERY_INVALID, FailureCode.QUERY_REFUSED)


@dataclass
class Answering:
    """What Slack's jobs, the command line and MCP share in answering a question of a conversation."""

    store: Store
    queue: Queue
    outbox: Outbox
    pipeline: Pipeline
    records: Records
    answer_access: AnswerAccess
    uploads: Uploads
    stops: Stops

    async def begin(
        self, asker: Asker, answer: Answer, task: Task, on_step: Callable[[str], None] | None = None
    ) -> Work:
        """Check the asker's rights, and gather the conversation's files and history. Raises NotAllowed."""
        space = await self.uploads.attach(await self.pipeline.open(asker), answer)
        request = await self._request(answer, task, space)
        research = answer.research
        if research and not await self.answer_access.may_see_result(space, answer):
            research = Research()  # What it found before a restart may no longer be seen.
            async with self.store.write() as transaction:
                await self.records.clear_research(transaction, answer.id)
        work = self.pipeline.begin(asker, space, request, research=research)
        work.session.budget.tokens = answer.tokens
        work.observer = _StepRecorder(self, asker, answer, work, on_step)
        return work

    async def unless_stopped(self, answer: Answer, work: Coroutine[Any, Any, None]) -> None:
        """Await the work on an answer. Raises NotFound if it is stopped or deleted first."""
        # Agent mode still reports when it is stopped, so it watches for that itself.
        await self.stops.unless_stopped(answer.id, work, deletion_only=bool(answer.research))

    async def save(
        self, transaction: Transaction, answer: Answer, space: Space, outcome: Outcome, *, tokens: int, finished: bool
    ) -> None:
        """Store an outcome and update its message. It is not `finished` while a sentence is still to come."""
        if outcome.failed_with(*SIGNS_OF_CHANGED_DATA) and not space.uploads:
            check = CheckSpace(space=space.name)
            await self.queue.add(transaction, check, key=f"checkup:{space.name}", priority=Priority.BACKGROUND)
        seconds = self.store.now() - answer.created_at
        metrics.ANSWERS.labels(space.name, outcome.status).inc()
        metrics.ANSWER_SECONDS.labels(space.name).observe(seconds)
        await self.records.save_worked_out(
            transaction, answer.id, space, outcome, finished=finished, tokens=tokens, seconds=seconds
        )
        await self.outbox.touch(transaction, answer.message_key)

    async def add_sentence(self, answer: Answer, work: Work, outcome: Outcome) -> None:
        """Get the model's sentence for a stored result, and finish the answer."""
        await self.save_sentence(answer, work, await self.pipeline.add_sentence(work, outcome))

    async def save_sentence(self, answer: Answer, work: Work, outcome: Outcome) -> None:
        """Finish an answer whose result is stored, with this outcome's sentence and with what the work cost."""
        tokens = work.session.budget.tokens
        async with self.store.write() as transaction:
            await self.records.save_outcome(transaction, answer.id, outcome, finished=True, tokens=tokens)
            await self.outbox.touch(transaction, answer.message_key, Priority.PROGRESS)

    async def save_file_description(self, answer: Answer, space: Space, outcome: Outcome) -> None:
        """Store what was read from shared files. It rests on none of the space's own data."""
        async with self.store.write() as transaction:
            await self.records.save_worked_out(
                transaction, answer.id, space, replace(outcome, reads=NOTHING), finished=True
            )
            await self.outbox.touch(transaction, answer.message_key)

    async def finish(self, answer_id: int, otherwise: Outcome) -> None:
        """End an answer as it stands. If it has no outcome yet, it gets this one."""
        async with self.store.write() as transaction:
            await self.records.finish(transaction, answer_id, otherwise)
            await self.outbox.touch(transaction, message_key(answer_id))

    async def save_step(self, answer: Answer, work: Work, research: Research) -> None:
        """Store what agent mode has found so far, so that its message shows it and a restart goes on from it."""
        async with self.store.write() as transaction:
            await self.records.save_research(transaction, answer.id, research)
            await self.records.update_answer(
                transaction,
                answer.id,
                tokens=work.session.budget.tokens,
                visibility=work.space.visibility.stored(),
                revision=work.space.revision,
                withheld=False,
            )
            await self.outbox.touch(transaction, answer.message_key, Priority.PROGRESS)

    async def wait_for_stop(self, asker: Asker, answer: Answer, space: Space) -> None:
        """Return when someone presses Stop, or the rules of `space`, under which the work began, no longer hold."""
        with self.stops.watching(answer.id) as stopped:
            while not stopped.done() and await self._rules_still_hold(asker, space):
                await asyncio.wait([stopped], timeout=POLL_SECONDS)

    async def _rules_still_hold(self, asker: Asker, then: Space) -> bool:
        try:
            now = await self.pipeline.open(asker)
        except NotAllowed:
            return False
        return now.spec.governance == then.spec.governance and now.visibility == then.visibility

    async def _request(self, answer: Answer, task: Task, space: Space) -> Request:
        """The question with its history and, when it is asked again, the answer that was rejected."""
        files_in_reach = {upload.table.key for upload in space.uploads}
        earlier = await self.answer_access.exchanges_before(answer, space)
        history = tuple(each for each in earlier if files_in_reach.issuperset(each.outcome.uploads))
        request = Request(answer.question, history, task.overheard)
        if task.again is None:
            return request
        rejected = await self.answer_access.outcome_for_prompt(await self.records.answer(task.again), space)
        query = select(ratings.c.complaint).where(ratings.c.answer == task.again, ratings.c.person == task.complainer)
        rating = await self.store.first(query)
        return replace(request, rejected=rejected, complaint=rating.complaint if rating else "")


@dataclass
class _StepRecorder(Observer):
    """Passes the pipeline's progress on to the stored answer, and to a caller who waits for it."""

    answering: Answering
    asker: Asker
    answer: Answer
    work: Work
    on_step: Callable[[str], None] | None

    def step(self, doing: str) -> None:
        if self.on_step:
            self.on_step(doing)

    async def research_advanced(self, research: Research) -> None:
        self.step(research.doing)
        await self.answering.save_step(self.answer, self.work, research)

    async def wait_for_stop(self) -> None:
        await self.answering.wait_for_stop(self.asker, self.answer, self.work.space)
