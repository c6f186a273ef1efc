"""Replacing an answer's SQL: a manager's correction, or an editor's edit."""

from contextlib import suppress
from dataclasses import dataclass, replace

from sqlalchemy import select

from core.access import Action, Actor, Gate
from core.answers.outcome import Outcome, Query, Request, Status
from core.answers.pipeline import Pipeline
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
from core.spaces.teaching import Lesson, Teaching
from core.sql.results import Result
from core.store.database import Record, Store, Transaction
from core.store.tables import answers, conversations
from core.words import gist

RECENT_DAYS = 14
MOST_TOLD = 100
NOT_POSTED = "The asker is not in Slack, or no longer has access, so the new answer is not posted."


@dataclass(frozen=True)
class CorrectionTarget:
    """An answer that is about to be corrected or taught from."""

    answer: Answer
    question: str  # with what came before it, since a follow-up does not stand alone
    as_manager: bool
    other_conversations: int


@dataclass(frozen=True)
class Correction:
    sql: str
    state_when_opened: ReviewState  # as it was when the form opened
    note: str = ""
    question: str = ""
    as_example: bool = False
    as_benchmark: bool = False
    tell_others: bool = False


@dataclass
class Corrections:
    store: Store
    gate: Gate
    datasets: Datasets
    teaching: Teaching
    pipeline: Pipeline
    records: Records
    answer_access: AnswerAccess
    question_queue: QuestionQueue
    comments: Comments
    reviews: Reviews
    uploads: Uploads

    async def target(self, click: Click, *, to_teach: bool = False) -> CorrectionTarget:
        seen = await self.answer_access.require_read(click, Action.TEACH if to_teach else Action.EDIT_ANSWER)
        as_manager = await self.gate.allows(click.actor, Action.REVIEW, seen.space.spec)
        asked = [
            *(exchange.question for exchange in await self.answer_access.history(click, seen)),
            seen.answer.question,
        ]
        # Counting private ones would tell a manager what SQL they got.
        others = {row.conversation for row in await self._alike(seen.space, seen.answer) if not row.private} - {
            seen.conversation.id
        }
        return CorrectionTarget(seen.answer, ", ".join(asked), as_manager, len(others))

    async def preview(self, click: Click, sql: str) -> Outcome:
        seen = await self.answer_access.require_read(click, Action.EDIT_ANSWER)
        editor = Asker(click.actor, seen.space.name, Action.EDIT_ANSWER)
        try:
            return await self.pipeline.run_query(editor, await self._with_files(click, seen), Query(sql))
        except (QueryError, OverLimit) as error:
            raise BadField("sql", str(error)) from None

    async def propose(self, click: Click, sql: str, complaint: str) -> Outcome:
        """Have the model rewrite the SQL from what is said to be wrong with it."""
        seen = await self.answer_access.require_read(click, Action.EDIT_ANSWER)
        rejected = Outcome(Status.ANSWERED, sql=sql, result=Result((), ())) if sql.strip() else seen.answer.outcome
        request = Request(
            seen.answer.question, await self.answer_access.history(click, seen), rejected=rejected, complaint=complaint
        )
        space = await self._with_files(click, seen)
        editor = Asker(click.actor, space.name, Action.EDIT_ANSWER)
        outcome = await self.pipeline.answer(self.pipeline.begin(editor, space, request))
        if not outcome.result:
            raise BadField("complaint", f"I have no SQL to propose. {outcome.text}")
        return outcome

    async def send(self, click: Click, correction: Correction) -> str:
        """Returns what was done, in words."""
        seen = await self.answer_access.require_read(click, Action.EDIT_ANSWER)
        actor, answer = click.actor, seen.answer
        as_manager = await self.gate.allows(actor, Action.REVIEW, seen.space.spec)
        previewed = await self.preview(click, correction.sql)
        if previewed.uploads and (correction.as_example or correction.as_benchmark):
            raise BadField("sql", NOT_TEACHABLE)
        if previewed.sql == answer.outcome.sql:
            raise BadField("sql", "This is the SQL that the answer already has.")
        topics = [Topic.EXAMPLES] * correction.as_example + [Topic.BENCHMARKS] * correction.as_benchmark
        fields = {"question": correction.question, "sql": correction.sql, "mode": "chat"}
        lessons = [Lesson(Entry(topic, fields), overwrite=True) for topic in topics]
        await self.teaching.draft(actor, answer.space, lessons)

        expected = (
            (*UNDECIDED, ReviewState.CONFIRMED) if correction.state_when_opened is ReviewState.CONFIRMED else UNDECIDED
        )
        place = await self._place_for(seen, correction.sql)
        async with self.store.write() as transaction:
            if as_manager:
                await self.reviews.resolve(transaction, actor, answer, ReviewState.CORRECTED, expected)
            elif not await self.records.update_answer(
                transaction, answer.id, answers.c.verdict.in_(expected), stop=False
            ):
                raise Conflict(ALREADY_RESOLVED)
            if correction.note.strip():
                await self.comments.add(transaction, answer, actor.id, correction.note)
            await self._replace(
                transaction,
                actor,
                seen,
                place,
                correction,
                AnswerOrigin.CORRECTION if as_manager else AnswerOrigin.EDIT,
            )
        # A file says nothing about the answers of other conversations.
        correction = replace(correction, tell_others=correction.tell_others and not previewed.uploads)
        if as_manager:
            await self._correct_alike(actor, seen.space, answer, replace(correction, note=""))

        done = ["The new answer is on its way to the asker." if place else NOT_POSTED]
        done += ["The others are being told."] * correction.tell_others
        try:
            if lessons:
                space = await self.teaching.teach(actor, answer.space, *lessons)
                done.append(f"It is saved in revision {space.revision} of {space.name}.")
        except AskwellError as error:
            done.append(f"It could not be saved in the space. {error}")
        return " ".join(done)

    async def _with_files(self, click: Click, seen: OpenedAnswer) -> Space:
        """Someone who may read one answer alone gets only the files that it read."""
        only = None if await self.answer_access.may_read_conversation(click, seen) else seen.answer.outcome.uploads
        return await self.uploads.attach(seen.space, seen.answer, only)

    async def _correct_alike(self, manager: Actor, space: Space, answer: Answer, correction: Correction) -> None:
        """Every copy is marked wrong, and each conversation gets one correction."""
        told = {answer.conversation}
        for row in await self._alike(space, answer):
            if row.conversation == answer.conversation or correction.tell_others:
                with suppress(NotFound, Conflict, BadField):
                    seen = await self.answer_access.locate(Click(manager, row.id), Action.REVIEW)
                    place = await self._place_for(seen, correction.sql)
                    async with self.store.write() as transaction:
                        await self.reviews.resolve(transaction, manager, seen.answer, ReviewState.CORRECTED, UNDECIDED)
                        if row.conversation not in told:
                            await self._replace(transaction, manager, seen, place, correction, AnswerOrigin.CORRECTION)
                    told.add(row.conversation)

    async def _place_for(self, seen: OpenedAnswer, sql: str) -> Destination | None:
        """Where the correction goes, once it is clear that its recipient may run it."""
        theirs = seen.space.restricted_to(await self.gate.visibility(Actor(seen.answer.asker), seen.space.spec))
        try:
            (await self.datasets.of(await self.uploads.attach(theirs, seen.answer))).check(sql)
        except QueryError as error:
            raise BadField("sql", f"It will run with the asker's rights, and for them: {error}") from None
        return await self.answer_access.reply_destination(seen)

    async def _replace(
        self,
        transaction: Transaction,
        author: Actor,
        seen: OpenedAnswer,
        place: Destination | None,
        correction: Correction,
        origin: AnswerOrigin,
    ) -> None:
        if place is None and seen.destination is not None:
            return  # The asker has lost the rights that it would run with.
        await self.question_queue.submit(
            transaction,
            seen.conversation,
            Actor(seen.answer.asker),
            seen.answer.question,
            place,
            Task(),
            query=Query(correction.sql),
            note=correction.note.strip(),
            regenerates=seen.answer.first_version,
            origin=origin,
            author=author.id,
        )

    async def _alike(self, space: Space, answer: Answer) -> list[Record]:
        """The same SQL may have been right for another question, so the words must be the same too."""
        query = select(
            answers.c.id, answers.c.conversation, answers.c.question, conversations.c.private, *PROVENANCE_COLUMNS
        ).where(
            answers.c.space == answer.space,
            answers.c.created_at > self.store.now() - RECENT_DAYS * 86400,
            answers.c.sql == (answer.outcome.sql or ""),
            answers.c.verdict.in_(UNDECIDED),
        )
        if answer.reads_upload:  # Elsewhere, a table of that name is another file.
            query = query.where(answers.c.conversation == answer.conversation)
        rows = await self.store.all(query.join_from(answers, conversations).order_by(answers.c.id.desc()))
        # Over rows that the manager cannot see, they cannot know that it was wrong.
        same_words = [row for row in rows if gist(row.question) == gist(answer.question)]
        return [row for row in same_words if await self.answer_access.results.allows(space, provenance_of(row))][
            :MOST_TOLD
        ]
