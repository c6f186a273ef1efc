"""One rating a person for each answer, which they can change. Ratings never change how a space answers."""

from dataclasses import dataclass

from sqlalchemy import select

from core.access import Action
from core.conversations.answer_access import AnswerAccess, Click
from core.conversations.records import Records
from core.errors import BadField, NotFound
from core.jobs.outbox import Outbox
from core.jobs.queue import Priority
from core.store.database import Store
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
    store: Store
    outbox: Outbox
    records: Records
    answer_access: AnswerAccess

    async def approve(self, click: Click) -> None:
        await self._rate(click, up=True, complaint="")

    async def complain(self, click: Click, problem: str, explanation: str) -> None:
        complaint = ". ".join(filter(None, [problem, explanation.strip()]))
        if not complaint:
            raise BadField("explanation", "Pick a problem, or say what is wrong.")
        await self._rate(click, up=False, complaint=complaint)

    async def _rate(self, click: Click, *, up: bool, complaint: str) -> None:
        answer = (await self.answer_access.require_on_message(click, Action.GIVE_FEEDBACK)).answer
        who = {"answer": answer.id, "person": click.actor.id, "space": answer.space}
        async with self.store.write() as transaction:
            # First, so that people who rate at once are counted in turn.
            if not await self.records.update_answer(transaction, answer.id, flagged=True):
                raise NotFound("That answer no longer exists.")
            rating = self.store.upsert(ratings, **who, up=up, complaint=complaint, created_at=self.store.now())
            await transaction.execute(rating)
            given = (await transaction.execute(select(ratings.c.up).filter_by(answer=answer.id))).scalars().all()
            ups, downs = sum(given), len(given) - sum(given)
            await self.records.update_answer(
                transaction, answer.id, ups=ups, downs=downs, rating="down" if downs else "up"
            )
            await self.outbox.touch(transaction, answer.message_key, Priority.PROGRESS)
            await self.outbox.touch_cards(transaction, answer.conversation)
