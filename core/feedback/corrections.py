"""Replacing an answer's SQL: a manager's correction, or an editor's edit."""

from contextlib import suppress
from dataclasses import dataclass, replace

from sqlalchemy import select

from core.access import Action, Actor, Gate
from core.answers.analyst import Analyst
from core.answers.outcome import Outcome, Query, Request, Status
from core.conversations.asking import Asking, Task
from core.conversations.records import Answer, Origin, Records, Verdict
from core.conversations.sight import Click, Seen, Sight
from core.errors import AskwellError, BadField, Conflict, NotAllowed, NotFound, OverLimit, QueryError
from core.feedback.remarks import Remarks
from core.feedback.reviews import UNDECIDED, Reviews
from core.jobs.outbox import Outbox
from core.spaces.datasets import Datasets
from core.spaces.entries import Entry, Topic
from core.spaces.teaching import Lesson, Teaching
from core.spaces.words import stem, words
from core.sql.results import Result
from core.store.database import Store, Transaction
from core.store.tables import answers

RECENT_DAYS = 14
MOST_TOLD = 100
# Unlike the words that retrieval skips, none of these can change what is asked.
FILLER = {"a", "are", "can", "did", "do", "give", "have", "is", "me", "our", "please", "s", "show", "tell", "the"}
FILLER |= {"there", "us", "was", "we", "were", "what", "you"}


@dataclass(frozen=True)
class Subject:
    """An answer that is about to be corrected or taught from."""

    answer: Answer
    question: str  # with what came before it, since a follow-up does not stand alone
    as_manager: bool
    others: int


@dataclass(frozen=True)
class Correction:
    sql: str
    seen: Verdict  # as it was when the form opened
    note: str = ""
    question: str = ""
    as_example: bool = False
    as_benchmark: bool = False
    tell_others: bool = False


@dataclass
class Corrections:
    store: Store
    outbox: Outbox
    gate: Gate
    datasets: Datasets
    teaching: Teaching
    analyst: Analyst
    records: Records
    sight: Sight
    asking: Asking
    remarks: Remarks
    reviews: Reviews

    async def subject(self, click: Click) -> Subject:
        seen = await self.sight.anywhere(click, Action.EDIT_ANSWER)
        as_manager = await self.gate.allows(click.actor, Action.REVIEW, seen.space.spec)
        asked = [*(exchange.question for exchange in await self.records.history(seen.answer)), seen.answer.question]
        return Subject(seen.answer, ", ".join(asked), as_manager, len(await self._alike(seen.answer)) * as_manager)

    async def preview(self, click: Click, sql: str) -> Outcome:
        seen = await self.sight.anywhere(click, Action.EDIT_ANSWER)
        try:
            return await self.analyst.run(await self.datasets.of(seen.space), Query(sql))
        except (QueryError, OverLimit) as error:
            raise BadField("sql", str(error)) from None

    async def propose(self, click: Click, sql: str, complaint: str) -> Outcome:
        """Have the model rewrite the SQL from what is said to be wrong with it."""
        seen = await self.sight.anywhere(click, Action.EDIT_ANSWER)
        rejected = Outcome(Status.ANSWERED, sql=sql, result=Result((), ())) if sql.strip() else seen.answer.outcome
        request = Request(
            seen.answer.question, await self.records.history(seen.answer), rejected=rejected, complaint=complaint
        )
        outcome = await self.analyst.answer(seen.space, request, self.analyst.model.budget(), lambda _: None)
        if not outcome.result:
            raise BadField("complaint", f"I have no SQL to propose. {outcome.text}")
        return outcome

    async def send(self, click: Click, correction: Correction) -> str:
        """Returns what was done, in words."""
        seen = await self.sight.anywhere(click, Action.EDIT_ANSWER)
        actor, answer = click.actor, seen.answer
        as_manager = await self.gate.allows(actor, Action.REVIEW, seen.space.spec)
        await self.preview(click, correction.sql)
        topics = [Topic.EXAMPLES] * correction.as_example + [Topic.BENCHMARKS] * correction.as_benchmark
        fields = {"question": correction.question, "sql": correction.sql, "mode": "chat"}
        lessons = [Lesson(Entry(topic, fields), overwrite=True) for topic in topics]
        await self.teaching.draft(actor, answer.space, lessons)
        others = await self._reachable(seen) if as_manager and correction.tell_others else []

        async with self.store.write() as transaction:
            if as_manager:
                expected = UNDECIDED if correction.seen in UNDECIDED else (Verdict.CONFIRMED,)
                await self.reviews.resolve(transaction, actor, answer, Verdict.CORRECTED, expected)
            await self._replace(transaction, actor, seen, correction, Origin.CORRECTION if as_manager else Origin.EDIT)
        told = 0
        for other in others:
            with suppress(Conflict):
                async with self.store.write() as transaction:
                    await self.reviews.resolve(transaction, actor, other.answer, Verdict.CORRECTED, UNDECIDED)
                    await self._replace(transaction, actor, other, replace(correction, note=""), Origin.CORRECTION)
                told += 1

        done = ["The new answer is on its way to the thread."] + [f"So is one for each of {told} more."] * bool(told)
        try:
            if lessons:
                space = await self.teaching.teach(actor, answer.space, *lessons)
                done.append(f"It is saved in revision {space.revision} of {space.name}.")
        except AskwellError as error:
            done.append(f"It could not be saved in the space. {error}")
        return " ".join(done)

    async def _replace(
        self, transaction: Transaction, author: Actor, seen: Seen, correction: Correction, origin: Origin
    ) -> None:
        answer = seen.answer
        if correction.note.strip():
            await self.remarks.add(transaction, answer, author.id, correction.note)
        await self.asking.submit(
            transaction,
            seen.conversation,
            Actor(answer.asker),
            answer.question,
            seen.place,
            Task(),
            query=Query(correction.sql),
            note=correction.note.strip(),
            regenerates=answer.first_version,
            origin=origin,
            author=author.id,
        )

    async def _alike(self, answer: Answer) -> list[int]:
        """The same SQL may have been right for another question, so the words must be the same too."""
        query = select(answers.c.id, answers.c.question).where(
            answers.c.space == answer.space,
            answers.c.created_at > self.store.now() - RECENT_DAYS * 86400,
            answers.c.sql == (answer.outcome.sql or ""),
            answers.c.conversation != answer.conversation,
            answers.c.verdict.in_(UNDECIDED),
        )
        rows = await self.store.all(query.order_by(answers.c.id.desc()))
        return [row.id for row in rows if _gist(row.question) == _gist(answer.question)][:MOST_TOLD]

    async def _reachable(self, seen: Seen) -> list[Seen]:
        """Those who got the same answer and may still be shown data there."""
        found = []
        for id in await self._alike(seen.answer):
            with suppress(NotFound, NotAllowed):
                answer = await self.records.answer(id)
                if place := await self.outbox.place_of(answer.message_key):
                    found.append(await self.sight.on_message(Click(Actor(answer.asker), id, place.channel)))
        return found


def _gist(question: str) -> list[str]:
    return [stem(word) for word in words(question) if word not in FILLER]
