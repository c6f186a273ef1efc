"""Questions whose asker waits for the answer: on the command line, and over MCP."""

import asyncio
from collections.abc import AsyncIterator, Callable, Sequence
from contextlib import asynccontextmanager
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from core.access import OPERATOR, Action, Actor
from core.answers.agent.findings import Research
from core.answers.outcome import Outcome, Query
from core.answers.pipeline import Pipeline
from core.answers.work import Asker, Work
from core.conversations.answering import Answering
from core.conversations.exports import Exports, WrittenCsv
from core.conversations.payloads import Task
from core.conversations.records import Answer, AnswerOrigin, Conversation, Records
from core.conversations.stopping import STOPPED
from core.conversations.upload_reader import SharedFile, UploadReader
from core.conversations.uploads import Uploads
from core.conversations.utterances import SHARED, tidy_question
from core.errors import AskwellError, BadInput, FailureCode, NotFound, too_large
from core.llm import Budget
from core.measures.request import MeasureRequest
from core.quotas import Quotas
from core.spaces.dataset import Dataset, Space
from core.spaces.datasets import Datasets
from core.store.database import Store, Transaction


@dataclass
class QuestionService:
    """Answers a question at once, and keeps it in a conversation like any other."""

    store: Store
    datasets: Datasets
    pipeline: Pipeline
    records: Records
    quotas: Quotas
    answering: Answering
    uploads: Uploads
    reader: UploadReader
    exports: Exports

    async def ask(
        self,
        actor: Actor,
        space_name: str,
        question: str,
        *,
        conversation_id: str | None = None,
        prose: bool = True,
        agent: bool = False,
        progress: Callable[[str], None] | None = None,
        on_result: Callable[[Outcome], None] | None = None,
    ) -> tuple[Answer, Budget]:
        """Answer a question, and return the answer with what it cost.

        `conversation_id` makes it a follow-up. Without `prose`, the model writes no sentence about the result.
        `progress` hears of each step, and `on_result` gets the table before its sentence is written.
        """
        question = tidy_question(question)
        asker = Asker(actor, space_name)
        async with self._pending_answer(asker, question, conversation_id, agent=agent) as answer:
            work = await self.answering.begin(asker, answer, Task(), progress)
            await self.answering.unless_stopped(answer, self._answer(answer, work, prose, on_result))
        return await self.records.answer(answer.id), work.session.budget

    async def share(
        self, actor: Actor, space_name: str, paths: Sequence[Path], conversation_id: str | None = None
    ) -> Answer:
        """Read files of this machine into a conversation. The answer says what was read."""
        asker = Asker(actor, space_name)
        files = [SharedFile(path.name, size=0, fetch=partial(_read_file, path)) for path in paths]
        async with self._pending_answer(asker, SHARED, conversation_id, origin=AnswerOrigin.FILE) as answer:
            space = await self.pipeline.open(asker)
            outcome = await self.reader.take(answer, space, files)
            await self.answering.save_file_description(answer, space, outcome)
        return await self.records.answer(answer.id)

    async def run_sql(self, actor: Actor, space_name: str, sql: str) -> Outcome:
        """Run the person's own query. It belongs to no conversation."""
        return await self._run(Asker(actor, space_name, Action.RUN_SQL), Query(sql))

    async def run_measures(self, actor: Actor, space_name: str, request: MeasureRequest) -> Outcome:
        """Work out measures, with no model. Anyone who may ask can do so. It belongs to no conversation."""
        return await self._run(Asker(actor, space_name), Query(str(request), doubts=()))

    async def write_csv(self, actor: Actor, space_name: str, query: Query, answer: Answer | None = None) -> WrittenCsv:
        """Write a query's full result to a file, which the caller must move or remove.

        Pass the `answer` that was just given, so that the query can read its conversation's files.
        """
        space = await self.pipeline.open(Asker(actor, space_name))
        if answer:
            space = await self.uploads.attach(space, answer)
        return await self.exports.write(space, query)

    async def dataset(self, actor: Actor, space_name: str) -> Dataset:
        """The tables and columns that this person can ask about."""
        space = await self.pipeline.open(Asker(actor, space_name))
        return await self.datasets.of(space)

    async def latest_answer(self, conversation_id: str) -> Answer | None:
        """The last answer of a conversation. It checks no rights, so it is for the operator alone."""
        return await self.records.latest_answer(conversation_id)

    async def _run(self, asker: Asker, query: Query) -> Outcome:
        space = await self.pipeline.open(asker)
        async with self.store.write() as transaction:
            await self._count_against_quota(transaction, asker.actor)
        return await self.pipeline.run_query(asker, space, query)

    async def _answer(
        self, answer: Answer, work: Work, prose: bool, on_result: Callable[[Outcome], None] | None
    ) -> None:
        outcome = await self.pipeline.answer(work)
        wants_sentence = prose and self.pipeline.wants_sentence(work, outcome)
        async with self.store.write() as transaction:
            tokens = work.session.budget.tokens
            await self.answering.save(
                transaction, answer, work.space, outcome, tokens=tokens, finished=not wants_sentence
            )
        if on_result:
            on_result(outcome)
        if wants_sentence:
            await self.answering.add_sentence(answer, work, outcome)

    @asynccontextmanager
    async def _pending_answer(
        self,
        asker: Asker,
        question: str,
        conversation_id: str | None,
        *,
        agent: bool = False,
        origin: AnswerOrigin = AnswerOrigin.ASKED,
    ) -> AsyncIterator[Answer]:
        """Store the question. However the work on it ends, by Ctrl-C too, its answer is not left pending."""
        space = await self.pipeline.open(asker)
        conversation = await self._own_conversation(asker.actor, space, conversation_id)
        async with self.store.write() as transaction:
            await self._count_against_quota(transaction, asker.actor)
            if conversation is None:
                conversation = await self.records.start_conversation(transaction, space, asker.actor.id, question)
            visibility = space.visibility.stored()
            answer_id = await self.records.add_answer(
                transaction, conversation, asker.actor.id, question, visibility=visibility, origin=origin
            )
            if agent:
                await self.records.save_research(transaction, answer_id, Research())
        try:
            yield await self.records.answer(answer_id)
        except BaseException as error:
            await asyncio.shield(self.answering.finish(answer_id, _outcome_after(error)))
            raise

    async def _own_conversation(self, actor: Actor, space: Space, id: str | None) -> Conversation | None:
        if not id:
            return None
        conversation = await self.records.conversation(id)
        if conversation.space != space.name or conversation.owner != actor.id:
            raise NotFound(f"You have no conversation {id} in {space.name}.")
        return conversation

    async def _count_against_quota(self, transaction: Transaction, actor: Actor) -> None:
        if actor != OPERATOR:
            await self.quotas.count_question(transaction, actor.id)


def _outcome_after(error: BaseException) -> Outcome:
    """What to store for a question whose work was cut off. The caller reports the error itself."""
    if isinstance(error, AskwellError):
        return Outcome.of_error(error)
    if isinstance(error, Exception):
        return Outcome.failed(FailureCode.INTERNAL, "Sorry, something went wrong on my side.")
    return STOPPED


async def _read_file(path: Path, most_bytes: int) -> bytes:
    try:
        with path.open("rb") as file:
            content = await asyncio.to_thread(file.read, most_bytes + 1)
    except OSError as error:
        raise BadInput(f"{error.strerror}.") from None
    if len(content) > most_bytes:
        raise too_large(most_bytes)
    return content
