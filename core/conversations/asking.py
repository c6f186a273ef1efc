"""Taking a question: as a job for Slack, or at once for the command line and MCP."""

import asyncio
import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

from sqlalchemy import select

from core import metrics
from core.access import OPERATOR, Action, Actor, Gate
from core.answers.agent.research import Research, Researcher
from core.answers.analyst import Analyst, Progress
from core.answers.outcome import Outcome, Query, Request, Status
from core.conversations.answer_access import AnswerAccess
from core.conversations.attachments import Attachment
from core.conversations.records import Answer, AnswerOrigin, Conversation, Records, message_key
from core.conversations.stopping import Stops
from core.conversations.upload_reader import Shared, UploadReader
from core.errors import BadInput, NotAllowed, NotFound, too_large
from core.jobs.outbox import Destination, Outbox
from core.jobs.queue import Priority, Queue
from core.llm import Budget
from core.quotas import Quotas
from core.spaces.dataset import Space
from core.spaces.datasets import Datasets
from core.spaces.provenance import Provenance
from core.spaces.revisions import Spaces
from core.spaces.spec import MAX_QUESTION_LENGTH
from core.store.database import Store, Transaction
from core.store.tables import answers

SCHEMA_MAY_HAVE_CHANGED = re.compile(r"\bcolumn\b|no longer runs", re.IGNORECASE)
SHARED = "Shared a file"  # stands for the question, and names no file, since managers read private questions
STOPPED = "I stopped working on this, as asked."


@dataclass(frozen=True)
class Task:
    """How a question is to be answered. It is a job's payload, so it holds ids and never what was said."""

    overheard: bool = False
    interrupts: bool = False  # overheard while colleagues are talking
    offer_samples: bool = False
    research: bool = False
    again: int | None = None  # the answer that this one replaces
    complainer: str | None = None  # whose rating of that answer says what was wrong
    files: Sequence[Attachment] = ()  # to read, in place of answering
    after: int | None = None  # the answer that reads the files which came with the question


def tidy_question(text: str) -> str:
    question = text.replace("\0", "").encode(errors="replace").decode().strip()
    if not question:
        raise BadInput("The question is empty.")
    if len(question) > MAX_QUESTION_LENGTH:
        raise BadInput(f"That is {len(question):,} characters. Keep a question within {MAX_QUESTION_LENGTH:,}.")
    return question


@dataclass
class QuestionService:
    store: Store
    queue: Queue
    outbox: Outbox
    gate: Gate
    spaces: Spaces
    datasets: Datasets
    analyst: Analyst
    researcher: Researcher
    records: Records
    usage: Quotas
    upload_reader: UploadReader
    answer_access: AnswerAccess
    stops: Stops

    async def ask(
        self,
        actor: Actor,
        space_name: str,
        question: str,
        *,
        conversation_id: str | None = None,
        prose: bool = True,
        agent: bool = False,
        progress: Progress = lambda _: None,
        on_result: Callable[[Outcome], None] = lambda _: None,
    ) -> tuple[Answer, Budget]:
        question = tidy_question(question)
        space = await self.spaces.open(actor, Action.ASK, space_name)
        answer = await self._begin(actor, space, question, conversation_id)
        id, space = answer.id, await self.upload_reader.uploads.attach(space, answer)
        request = Request(question, await self.answer_access.earlier(answer, space))
        budget = self.researcher.budget(space) if agent else self.analyst.model.budget(space.spec)

        async def note_step(research: Research) -> None:
            progress(research.doing)
            async with self.store.write() as transaction:
                await self.records.save_research(transaction, id, research)

        if agent:
            work = self.researcher.investigate(space, request, budget, note_step)
        else:
            work = self.analyst.answer(space, request, budget, progress)
        outcome = await self.stops.unless_stopped(id, work)
        try:
            now = await self._still_allowed(actor, space, outcome)
        except NotAllowed as error:
            async with self.store.write() as transaction:
                await self.records.save(transaction, id, Outcome(Status.FAILED, str(error)), finished=True)
            raise
        on_result(outcome)
        if prose and self.analyst.has_prose_for(now, outcome):
            progress("Summing up")
            outcome = await self.analyst.with_prose(space, request, outcome, budget)
        async with self.store.write() as transaction:
            await self.record(transaction, answer, space, outcome, budget, finished=True)
        await self._still_allowed(actor, space, outcome)
        return await self.records.answer(id), budget

    async def share(
        self, actor: Actor, space_name: str, paths: Sequence[Path], conversation_id: str | None = None
    ) -> Answer:
        """Read files of this machine into a conversation. The answer says what was read."""
        space = await self.spaces.open(actor, Action.ASK, space_name)
        files = [Shared(path.name, 0, partial(_read_file, path)) for path in paths]
        answer = await self._begin(actor, space, SHARED, conversation_id, origin=AnswerOrigin.FILE)
        outcome = await self.upload_reader.take(answer, space, files)
        async with self.store.write() as transaction:
            await self.records.save(transaction, answer.id, outcome, finished=True)
        return await self.records.answer(answer.id)

    async def run_sql(self, actor: Actor, space_name: str, sql: str) -> Outcome:
        space = await self.spaces.open(actor, Action.RUN_SQL, space_name)
        async with self.store.write() as transaction:
            await self._count(transaction, actor)
        outcome = await self.analyst.run(await self.datasets.of(space), Query(sql))
        await self._still_allowed(actor, space, outcome)
        return outcome

    async def _still_allowed(self, actor: Actor, space: Space, outcome: Outcome) -> Space:
        """Hold an outcome against the rights of this moment, since work can take minutes. Returns the space now."""
        now = await self.spaces.open(actor, Action.ASK, space.name)
        await self.answer_access.results.require(now, Provenance(space.revision, space.visibility, outcome.reads))
        return now

    async def _count(self, transaction: Transaction, actor: Actor) -> None:
        if actor != OPERATOR:
            await self.usage.count_question(transaction, actor.id)

    async def submit(
        self,
        transaction: Transaction,
        conversation: Conversation,
        actor: Actor,
        question: str,
        place: Destination | None,
        task: Task,
        *,
        repeat_question: bool = False,
        query: Query | None = None,
        **columns: Any,
    ) -> int:
        """With a query, that is what runs, with the asker's rights. A command-line conversation has no place."""
        if query is None:
            await self.usage.count_question(transaction, actor.id)
        id = await self.records.add(transaction, conversation, actor.id, question, **columns)
        if query:
            await self.records.save(transaction, id, Outcome(Status.PENDING, query=query))
        if task.research:
            await self.records.save_research(transaction, id, Research())
        if place:
            # Among colleagues who are talking, even a placeholder is an interruption. And an update notifies nobody.
            # Outside a thread, nothing else would keep an answer behind the word on its files.
            hold = task.interrupts or query is not None or (task.after is not None and place.thread is None)
            subject = {"answer": id, "repeat_question": repeat_question}
            await self.outbox.add(
                transaction, message_key(id), place, "answer", subject, conversation=conversation.id, hold=hold
            )
        payload = {"answer": id, "channel": place and place.channel, "task": vars(task)}
        # Research takes minutes, so it has its own slots and does not hold up the thread's other questions.
        kind, lane = ("research", None) if task.research else ("answer", f"conversation:{conversation.id}")
        await self.queue.add(transaction, "read_files" if task.files else kind, payload, lane=lane)
        return id

    async def stop(self, answer: Answer) -> None:
        """End a question at once, even one that still waits its turn. Research first reports what it has found."""
        async with self.store.write() as transaction:
            is_pending = await self.records.mark(transaction, answer.id, answers.c.status == Status.PENDING, stop=True)
            if is_pending and not answer.research:
                await self.records.save(transaction, answer.id, Outcome(Status.FAILED, STOPPED), finished=True)
                await self.outbox.touch(transaction, answer.message_key)

    async def stop_questions_of(self, person: str, conversation: Conversation) -> bool:
        """Stop what this person is waiting for in a conversation, and say whether there was anything."""
        waiting = {
            "conversation": conversation.id,
            "asker": person,
            "status": Status.PENDING,
            "origin": AnswerOrigin.ASKED,
        }
        rows = await self.store.all(select(answers.c.id).filter_by(**waiting))
        for row in rows:
            await self.stop(await self.records.answer(row.id))
        return bool(rows)

    async def awaits_reply(self, conversation: Conversation, person: str) -> bool:
        latest = await self.records.latest(conversation.id)
        return latest is not None and (latest.outcome.status, latest.asker) == (Status.CLARIFY, person)

    async def record(
        self, transaction: Transaction, answer: Answer, space: Space, outcome: Outcome, budget: Budget, finished: bool
    ) -> None:
        if outcome.status is Status.FAILED and not space.uploads and SCHEMA_MAY_HAVE_CHANGED.search(outcome.text):
            payload, key = {"space": space.name}, f"checkup:{space.name}"
            await self.queue.add(transaction, "checkup", payload, key=key, priority=Priority.BACKGROUND)
        now = self.store.now()
        metrics.ANSWERS.labels(space.name, outcome.status).inc()
        metrics.ANSWER_SECONDS.labels(space.name).observe(now - answer.created_at)
        spent = {"tokens": budget.tokens, "seconds": now - answer.created_at, "visibility": space.visibility.stored()}
        await self.records.save(
            transaction, answer.id, outcome, revision=space.revision, ran_at=now, finished=finished, **spent
        )

    async def _begin(
        self, actor: Actor, space: Space, question: str, conversation_id: str | None, **columns: Any
    ) -> Answer:
        conversation = await self.records.conversation(conversation_id) if conversation_id else None
        if conversation and (conversation.space, conversation.owner) != (space.name, actor.id):
            raise NotFound(f"You have no conversation {conversation_id} in {space.name}.")
        async with self.store.write() as transaction:
            await self._count(transaction, actor)
            conversation = conversation or await self.records.start(transaction, space, actor.id, question)
            id = await self.records.add(
                transaction, conversation, actor.id, question, visibility=space.visibility.stored(), **columns
            )
        return await self.records.answer(id)


async def _read_file(path: Path, most_bytes: int) -> bytes:
    try:
        with path.open("rb") as file:
            content = await asyncio.to_thread(file.read, most_bytes + 1)
    except OSError as error:
        raise BadInput(f"{error.strerror}.") from None
    if len(content) > most_bytes:
        raise too_large(most_bytes)
    return content
