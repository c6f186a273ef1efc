"""What people have said about an answer, and the short messages that pass it on."""

from dataclasses import dataclass
from typing import Any, Literal

from sqlalchemy import select

from core.access import Action, Gate, is_dm
from core.conversations.records import Answer, Records
from core.conversations.sight import Click, Sight
from core.errors import BadField, NotFound
from core.jobs.outbox import Outbox, Place
from core.store.database import Store, Transaction
from core.store.tables import comments, messages, ratings, reviews


@dataclass(frozen=True)
class Comment:
    author: str
    text: str
    created_at: float
    up: bool | None = None  # set when it is a rating


@dataclass(frozen=True)
class Remark:
    """`commented` and `confirmed` go in the asker's thread. The others go under a card, and hold no text."""

    event: Literal["commented", "confirmed", "replied", "reminder"]
    answer: int
    author: str | None
    to: tuple[str, ...]
    text: str = ""


@dataclass
class Remarks:
    store: Store
    outbox: Outbox
    gate: Gate
    records: Records
    sight: Sight

    async def comment(self, click: Click, text: str) -> None:
        """An editor's or a manager's comment goes to the asker's thread; an asker's reply goes to them."""
        seen = await self.sight.anywhere(click, Action.GIVE_FEEDBACK)
        answer, author = seen.answer, click.actor.id
        if not text.strip():
            raise BadField("text", "Write something first.")
        review = await self.store.first(select(reviews).filter_by(answer=answer.id).order_by(reviews.c.id.desc()))
        askers = {answer.asker, review.requester if review else answer.asker}
        others = {comment.author for comment in await self.about(answer.id) if comment.up is None} - askers
        place = (
            seen.place
            if seen.place and await self.gate.may_show(answer.asker, seen.space.spec, seen.place.channel)
            else None
        )
        # A mention in the asker's DM reaches nobody else, so those whom no card will tell get a DM of their own.
        out_of_reach = others if place and is_dm(place.channel) else set()
        by_dm = (
            out_of_reach - {author, review and review.manager}
            if author in askers and not seen.conversation.private
            else set()
        )
        dms = [Place(await self.gate.directory.dm(person)) for person in sorted(by_dm)]
        async with self.store.write() as transaction:
            id = await self.add(transaction, answer, author, text)
            await self.refresh_cards(transaction, answer)
            if place:
                to = tuple(sorted((askers | others) - out_of_reach - {author}))
                remark = Remark("commented", answer.id, author, to, text.strip())
                await self.post(transaction, f"comment:{id}", place, remark, answer)
            if review and author in askers:
                remark = Remark("replied", answer.id, None, (review.manager,) if review.manager else ())
                await self.under_cards(transaction, f"reply:{id}", review.id, remark, answer)
            for dm in dms:
                await self.post(
                    transaction, f"replied:{id}:{dm.channel}", dm, Remark("replied", answer.id, None, ()), answer
                )

    async def about(self, answer: int) -> tuple[Comment, ...]:
        """Comments and ratings, the oldest first. The caller has checked who may read them."""
        said = await self.store.all(select(comments).filter_by(answer=answer))
        rated = await self.store.all(select(ratings).filter_by(answer=answer))
        found = [Comment(row.author, row.text, row.created_at) for row in said]
        found += [Comment(row.person, row.complaint, row.created_at, row.up) for row in rated]
        return tuple(sorted(found, key=lambda comment: comment.created_at))

    async def add(self, transaction: Transaction, answer: Answer, author: str, text: str) -> int:
        if not await self.records.mark(transaction, answer.id, flagged=True):
            raise NotFound("That answer no longer exists.")
        row = {"answer": answer.id, "author": author, "text": text.strip(), "created_at": self.store.now()}
        return int((await transaction.execute(comments.insert().returning(comments.c.id), **row)).scalar_one())

    async def post(self, transaction: Transaction, key: str, place: Place, remark: Remark, answer: Answer) -> None:
        await self.outbox.add(transaction, key, place, "remark", vars(remark), conversation=answer.conversation)

    async def refresh_cards(self, transaction: Transaction, answer: Answer) -> None:
        await self.outbox.touch_all(
            transaction, messages.c.conversation == answer.conversation, messages.c.kind == "card"
        )

    async def under_cards(
        self, transaction: Transaction, key: str, review: int, remark: Remark, answer: Answer
    ) -> None:
        cards = (
            select(messages).filter_by(conversation=answer.conversation, kind="card").where(messages.c.ts.is_not(None))
        )
        for card in (await transaction.execute(cards)).all():
            if card.subject["review"] == review:
                await self.post(transaction, f"{key}:{card.channel}", Place(card.channel, card.ts), remark, answer)

    async def show(self, subject: dict[str, Any]) -> Remark:
        return Remark(subject["event"], subject["answer"], subject["author"], tuple(subject["to"]), subject["text"])
