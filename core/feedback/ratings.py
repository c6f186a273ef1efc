"""One rating a person for each answer, which they can change. Ratings never change how a space answers."""

from dataclasses import dataclass

from sqlalchemy import select

from core.access import Action
from core.conversations.answer_access import AnswerAccess, Click
from core.conversations.records import Records
from core.errors import BadField
from core.jobs.outbox import Outbox
from core.jobs.queue import Priority
from core.store.database import Store, Transaction
from core.store.tables import ratings

PROBLEMS = (
    "The numbers are wrong",
    "It misunderstood the question",
    "A filter is wrong or missing",
    "The time period is wrong",
    "It used the wrong table or column",
    "Something is missing from the result",
)


@dataclass
class Ratings:
    """Records thumbs up and down."""

    store: Store
    outbox: Outbox
    records: Records
    answer_access: AnswerAccess

    async def approve(self, click: Click) -> None:
        """Rate an answer as right."""
        await self._rate(click, up=True, complaint="")

    async def complain(self, click: Click, problem: str, explanation: str) -> None:
        """Rate an answer as wrong, with one of the PROBLEMS, an explanation, or both."""
        complaint = ". ".join(part for part in (problem, explanation.strip()) if part)
        if not complaint:
            raise BadField("explanation", "Pick a problem, or say what is wrong.")
        await self._rate(click, up=False, complaint=complaint)

    async def _rate(self, click: Click, *, up: bool, complaint: str) -> None:
        opened = await self.answer_access.require_on_message(click, Action.GIVE_FEEDBACK)
        answer = opened.answer
        async with self.store.write() as transaction:
            await self.records.flag(transaction, answer.id)  # First, so that people who rate at once take turns.
            rating = self.store.upsert(
                ratings,
                answer=answer.id,
                person=click.actor.id,
                space=answer.space,
                up=up,
                complaint=complaint,
                created_at=self.store.now(),
            )
            await transaction.execute(rating)
            await self._recount(transaction, answer.id)
            await self.outbox.touch(transaction, answer.message_key, Priority.PROGRESS)
            await self.outbox.touch_cards(transaction, answer.conversation)

    async def _recount(self, transaction: Transaction, answer_id: int) -> None:
        found = await transaction.execute(select(ratings.c.up).filter_by(answer=answer_id))
        votes = found.scalars().all()
        ups = sum(votes)
        downs = len(votes) - ups
        await self.records.update_answer(transaction, answer_id, ups=ups, downs=downs, rating="down" if downs else "up")
