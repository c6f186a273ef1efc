"""Replacing an answer's SQL: a manager's correction, or an editor's edit."""

from contextlib import suppress
from dataclasses import dataclass, replace

from sqlalchemy import select

from core.access import Action, Actor, Gate
from core.answers.outcome import Outcome, Query, Request, Status
from core.answers.pipeline import PATIENCE_SECONDS, Pipeline
from core.answers.quoting import quoted_by_query
from core.answers.work import Asker
from core.conversations.answer_access import NOT_TEACHABLE, AnswerAccess, Click, OpenedAnswer
from core.conversations.payloads import Task
from core.conversations.question_queue import QuestionQueue
from core.conversations.records import PROVENANCE_COLUMNS, Answer, AnswerOrigin, Records, ReviewState, provenance_of
from core.conversations.uploads import Uploads
from core.errors import AskwellError, BadField, Conflict, NotFound, OverLimit, QueryError
from core.feedback.comments import Comments
from core.feedback.reviews import ALREADY_RESOLVED, UNDECIDED, Reviews
from core.jobs.outbox import Destination
from core.spaces.dataset import Space
from core.spaces.datasets import Datasets
from core.spaces.entries import Entry, Topic
from core.spaces.provenance import ResultAccess
from core.spaces.teaching import Lesson, Teaching
from core.sql.reads import NOTHING, Reads
from core.sql.results import Result
from core.store.database import Record, Store, Transaction
from core.store.tables import answers, conversations
from core.words import gist

RECENT_DAYS = 14  # How far back to look for others who got the same answer.
SECONDS_PER_DAY = 86400
NOT_POSTED = "The asker is not in Slack, or no longer has access, so the new answer is not posted."


@dataclass(frozen=True)
class CorrectionTarget:
    """An answer that is about to be corrected or taught from."""

    answer: Answer
    question: str  # with what came before it, since a follow-up does not stand alone
    as_manager: bool
    other_conversations: int  # How many recently got the same SQL for the same question.


@dataclass(frozen=True)
class Correction:
    """New SQL for an answer, and what else is to be done with it."""

    sql: str
    state_when_opened: ReviewState  # The answer's, when the form was opened.
    note: str = ""
    question: str = ""  # For the example or the benchmark.
    as_example: bool = False
    as_benchmark: bool = False
    tell_others: bool = False
    quotes: Reads = NOTHING  # The data behind any value that its SQL repeats. `send` works it out.


@dataclass
class Corrections:
    """Replaces an answer's SQL. When a manager does it, the old answer and its copies are marked as wrong."""

    store: Store
    gate: Gate
    datasets: Datasets
    results: ResultAccess
    teaching: Teaching
    pipeline: Pipeline
    records: Records
    answer_access: AnswerAccess
    question_queue: QuestionQueue
    comments: Comments
    reviews: Reviews
    uploads: Uploads

    async def target(self, click: Click, *, to_teach: bool = False) -> CorrectionTarget:
        """What the form for correcting an answer, or for teaching from it, starts with."""
        opened = await self.answer_access.require_read(click, Action.TEACH if to_teach else Action.EDIT_ANSWER)
        as_manager = await self.gate.allows(click.actor, Action.REVIEW, opened.space.spec)
        history = await self.answer_access.history(click, opened)
        questions = [*(exchange.question for exchange in history), opened.answer.question]
        copies = await self._copies_of(opened.answer, opened.space)
        # Counting private ones would tell a manager what SQL they got.
        others = {copy.conversation for copy in copies if not copy.private} - {opened.conversation.id}
        return CorrectionTarget(opened.answer, ", ".join(questions), as_manager, len(others))

    async def preview(self, click: Click, sql: str) -> Outcome:
        """Run the new SQL with the editor's own rights."""
        opened = await self.answer_access.require_read(click, Action.EDIT_ANSWER)
        editor = Asker(click.actor, opened.space.name, Action.EDIT_ANSWER)
        space = await self._space_with_files(click, opened)
        try:
            return await self.pipeline.run_query(editor, space, Query(sql))
        except (QueryError, OverLimit) as error:
            raise BadField("sql", str(error)) from None

    async def propose(self, click: Click, sql: str, complaint: str) -> Outcome:
        """Have the model rewrite the SQL from what is said to be wrong with it."""
        opened = await self.answer_access.require_read(click, Action.EDIT_ANSWER)
        rejected = await self.answer_access.outcome_for_prompt(opened.answer, opened.space) or Outcome(Status.ANSWERED)
        if sql.strip():
            rejected = Outcome(Status.ANSWERED, sql=sql, result=Result((), ()))
        history = await self.answer_access.history(click, opened)
        request = Request(opened.answer.question, history, rejected=rejected, complaint=complaint)
        space = await self._space_with_files(click, opened)
        editor = Asker(click.actor, space.name, Action.EDIT_ANSWER)
        outcome = await self.pipeline.answer(self.pipeline.begin(editor, space, request))
        if not outcome.result:
            raise BadField("complaint", f"I have no SQL to propose. {outcome.text}")
        return outcome

    async def send(self, click: Click, correction: Correction) -> str:
        """Send the asker a new answer from this SQL, and teach the space if asked to. Returns what was done."""
        opened = await self.answer_access.require_read(click, Action.EDIT_ANSWER)
        actor = click.actor
        answer = opened.answer
        as_manager = await self.gate.allows(actor, Action.REVIEW, opened.space.spec)

        previewed = await self.preview(click, correction.sql)
        lessons = _lessons_from(correction)
        if previewed.uploads and lessons:
            raise BadField("sql", NOT_TEACHABLE)
        if previewed.sql == answer.outcome.sql:
            raise BadField("sql", "This is the SQL that the answer already has.")
        await self.teaching.draft(actor, answer.space, lessons)  # Refuses a faulty lesson before anything is sent.
        destination = await self._checked_destination(opened, correction.sql)
        correction = replace(correction, quotes=await self._quoted_by(correction.sql, click, opened))

        await self._correct(actor, opened, destination, correction, as_manager=as_manager)
        # A file says nothing about the answers of other conversations.
        tell_others = correction.tell_others and not previewed.uploads
        if as_manager:
            for_copies = replace(correction, note="", tell_others=tell_others)
            await self._correct_copies(actor, opened.space, answer, for_copies)

        done = ["The new answer is on its way to the asker." if destination else NOT_POSTED]
        if tell_others:
            done.append("The others are being told.")
        if lessons:
            done.append(await self._teach(actor, answer.space, lessons))
        return " ".join(done)

    async def _quoted_by(self, sql: str, click: Click, opened: OpenedAnswer) -> Reads:
        """The data behind the values in new SQL. They may be the model's, kept from the old SQL or proposed."""
        dataset = await self.datasets.of(await self._space_with_files(click, opened))
        context = await self.pipeline.contexts.of(dataset, PATIENCE_SECONDS)
        request = Request(opened.answer.question, await self.answer_access.history(click, opened))
        return quoted_by_query(dataset.check(sql), request, context)

    async def _correct(
        self,
        author: Actor,
        opened: OpenedAnswer,
        destination: Destination | None,
        correction: Correction,
        *,
        as_manager: bool,
    ) -> None:
        """Queue the new answer, unless a manager has decided on the old one since the form was opened."""
        answer = opened.answer
        expected: tuple[ReviewState, ...] = UNDECIDED
        if correction.state_when_opened is ReviewState.CONFIRMED:
            expected = (*UNDECIDED, ReviewState.CONFIRMED)
        async with self.store.write() as transaction:
            if as_manager:
                await self.reviews.resolve(transaction, author, answer, ReviewState.CORRECTED, expected)
            else:
                # An editor decides nothing. The write is only there to check and lock the row.
                unchanged = answers.c.verdict.in_(expected)
                if not await self.records.update_answer(transaction, answer.id, unchanged, stop=False):
                    raise Conflict(ALREADY_RESOLVED)
            if correction.note.strip():
                await self.comments.add(transaction, answer, author.id, correction.note)
            origin = AnswerOrigin.CORRECTION if as_manager else AnswerOrigin.EDIT
            await self._queue_new_answer(transaction, author, opened, destination, correction, origin)

    async def _correct_copies(self, manager: Actor, space: Space, answer: Answer, correction: Correction) -> None:
        """Mark an answer's copies as wrong, in other conversations too if asked. Each of those gets one correction."""
        told = {answer.conversation}
        for copy in await self._copies_of(answer, space):
            if copy.conversation != answer.conversation and not correction.tell_others:
                continue
            with suppress(NotFound, Conflict, BadField):  # Deleted, decided meanwhile, or beyond its asker's rights.
                await self._correct_copy(manager, copy.id, correction, send=copy.conversation not in told)
                told.add(copy.conversation)

    async def _correct_copy(self, manager: Actor, answer_id: int, correction: Correction, *, send: bool) -> None:
        opened = await self.answer_access.locate(Click(manager, answer_id), Action.REVIEW)
        destination = await self._checked_destination(opened, correction.sql)
        async with self.store.write() as transaction:
            await self.reviews.resolve(transaction, manager, opened.answer, ReviewState.CORRECTED, UNDECIDED)
            if send:
                origin = AnswerOrigin.CORRECTION
                await self._queue_new_answer(transaction, manager, opened, destination, correction, origin)

    async def _teach(self, actor: Actor, space_name: str, lessons: list[Lesson]) -> str:
        """Save the lessons, and say how that went. The correction stands either way."""
        try:
            space = await self.teaching.teach(actor, space_name, *lessons)
        except AskwellError as error:
            return f"It could not be saved in the space. {error}"
        return f"It is saved in revision {space.revision} of {space.name}."

    async def _space_with_files(self, click: Click, opened: OpenedAnswer) -> Space:
        """The space with the conversation's files. Someone who may read one answer alone gets only those it read."""
        if await self.answer_access.may_read_conversation(click, opened):
            return await self.uploads.attach(opened.space, opened.answer)
        return await self.uploads.attach(opened.space, opened.answer, only=opened.answer.outcome.uploads)

    async def _checked_destination(self, opened: OpenedAnswer, sql: str) -> Destination | None:
        """Where the correction goes. Raises if the asker, with whose rights it will run, may not run it."""
        visibility = await self.gate.visibility(Actor(opened.answer.asker), opened.space.spec)
        askers_space = await self.uploads.attach(opened.space.restricted_to(visibility), opened.answer)
        try:
            dataset = await self.datasets.of(askers_space)
            dataset.check(sql)
        except QueryError as error:
            raise BadField("sql", f"It will run with the asker's rights, and for them: {error}") from None
        return await self.answer_access.reply_destination(opened)

    async def _queue_new_answer(
        self,
        transaction: Transaction,
        author: Actor,
        opened: OpenedAnswer,
        destination: Destination | None,
        correction: Correction,
        origin: AnswerOrigin,
    ) -> None:
        if destination is None and opened.destination is not None:
            return  # The asker has lost the rights that it would run with.
        await self.question_queue.submit(
            transaction,
            opened.conversation,
            Actor(opened.answer.asker),
            opened.answer.question,
            destination,
            Task(),
            query=Query(correction.sql, quotes=correction.quotes),
            note=correction.note.strip(),
            regenerates=opened.answer.first_version,
            origin=origin,
            author=author.id,
        )

    async def _copies_of(self, answer: Answer, space: Space) -> list[Record]:
        """Recent, undecided answers with the same SQL for the same question, the newest first.

        The words must match too, since that SQL may have been right for another question.
        """
        columns = answers.c.id, answers.c.conversation, answers.c.question, conversations.c.private
        query = select(*columns, *PROVENANCE_COLUMNS).where(
            answers.c.space == answer.space,
            answers.c.created_at > self.store.now() - RECENT_DAYS * SECONDS_PER_DAY,
            answers.c.sql == (answer.outcome.sql or ""),
            answers.c.verdict.in_(UNDECIDED),
        )
        if answer.reads_upload:  # Elsewhere, a table of that name is another file.
            query = query.where(answers.c.conversation == answer.conversation)
        rows = await self.store.all(query.join_from(answers, conversations).order_by(answers.c.id.desc()))
        same_question = [row for row in rows if gist(row.question) == gist(answer.question)]
        # Over rows that the manager cannot see, they cannot know that it was wrong.
        return [row for row in same_question if await self.results.allows(space, provenance_of(row))]


def _lessons_from(correction: Correction) -> list[Lesson]:
    """The example and the benchmark that a correction is to be saved as, if any."""
    topics = []
    if correction.as_example:
        topics.append(Topic.EXAMPLES)
    if correction.as_benchmark:
        topics.append(Topic.BENCHMARKS)
    fields = {"question": correction.question, "sql": correction.sql, "mode": "chat"}
    return [Lesson(Entry(topic, fields), overwrite=True) for topic in topics]
