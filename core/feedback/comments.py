"""What people have said about an answer, and the short messages that pass it on."""

from dataclasses import dataclass
from typing import Literal

from sqlalchemy import select

from core.access import Action, Actor, Gate
from core.conversations.answer_access import AnswerAccess, Click
from core.conversations.inbox import IncomingMessage
from core.conversations.records import Answer, Conversation, Records
from core.errors import BadField, NotFound
from core.jobs.outbox import Destination, Outbox
from core.jobs.payloads import MessageSubject
from core.store.database import Store, Transaction
from core.store.tables import answers, comments, messages, ratings, reviews

QUESTION_MARKS = frozenset("?？؟")


@dataclass(frozen=True)
class Comment:
    author: str
    text: str
    created_at: float
    up: bool | None = None  # set when it is a rating


class FeedbackNotice(MessageSubject):
    """A short message that passes on what someone said or decided about an answer.

    The first three events go in the asker's thread. The others go under a card, and hold no text.
    """

    kind = "remark"
    event: Literal["commented", "confirmed", "closed", "replied", "reminder"]
    answer: int
    author: str | None = None
    to: tuple[str, ...] = ()
    text: str = ""


@dataclass
class Comments:
    store: Store
    outbox: Outbox
    gate: Gate
    records: Records
    answer_access: AnswerAccess

    async def comment(self, click: Click, text: str) -> None:
        """An editor's or a manager's comment goes to the asker's thread; an asker's reply goes to them."""
        seen = await self.answer_access.require_read(click, Action.GIVE_FEEDBACK)
        answer, author = seen.answer, click.actor.id
        if not text.strip():
            raise BadField("text", "Write something first.")
        review = await self.store.first(select(reviews).filter_by(answer=answer.id).order_by(reviews.c.id.desc()))
        askers = {answer.asker, review.requester if review else answer.asker}
        others = {comment.author for comment in await self.about(answer.id) if comment.up is None} - askers
        place = await self.answer_access.reply_destination(seen)
        if place is None:
            raise BadField("text", "The asker is not in Slack, or no longer has access, so this would reach nobody.")
        # A mention in the asker's DM reaches nobody else, so those whom no card will tell get a DM of their own.
        unreached = others if self.gate.is_dm(place.channel) else set()
        tells_them = author in askers and not seen.conversation.private
        by_dm = sorted(unreached - {review and review.manager}) if tells_them else []
        dms = [Destination(await self.gate.directory.dm(person)) for person in by_dm]
        async with self.store.write() as transaction:
            id = await self.add(transaction, answer, author, text)
            await self.outbox.touch_cards(transaction, answer.conversation)
            to = tuple(sorted((askers | others) - unreached - {author}))
            await self.post(
                transaction,
                f"comment:{id}",
                place,
                FeedbackNotice(event="commented", answer=answer.id, author=author, to=to, text=text.strip()),
                answer,
            )
            replied = FeedbackNotice(event="replied", answer=answer.id)
            if review and author in askers:
                for card in await self.cards(transaction, answer, review.id):
                    to_claimer = FeedbackNotice(
                        event="replied", answer=answer.id, to=(review.manager,) if review.manager else ()
                    )
                    await self.post(transaction, f"reply:{id}:{card.channel}", card, to_claimer, answer)
            for dm in dms:
                await self.post(transaction, f"replied:{id}:{dm.channel}", dm, replied, answer)

    async def relay(self, said: IncomingMessage, conversation: Conversation) -> bool:
        """When a reviewer has just asked something in the thread, what the asker types next is their reply."""
        query = select(comments, answers.c.asker).join(answers).where(answers.c.conversation == conversation.id)
        last = await self.store.first(query.order_by(comments.c.id.desc()).limit(1))
        if not last or last.asker != said.person or last.author == said.person or not QUESTION_MARKS & set(last.text):
            return False
        latest = await self.records.latest_answer(conversation.id)
        if (latest and latest.created_at > last.created_at) or not said.text or said.text[-1] in QUESTION_MARKS:
            return False
        await self.comment(Click(Actor(said.person), last.answer, said.channel), said.text)
        return True

    async def about(self, answer: int) -> tuple[Comment, ...]:
        """Comments and complaints, the oldest first. The caller has checked who may read them."""
        said = await self.store.all(select(comments).filter_by(answer=answer))
        rated = await self.store.all(select(ratings).filter_by(answer=answer))
        found = [Comment(row.author, row.text, row.created_at) for row in said]
        found += [Comment(row.person, row.complaint, row.created_at, row.up) for row in rated if row.complaint]
        return tuple(sorted(found, key=lambda comment: comment.created_at))

    async def add(self, transaction: Transaction, answer: Answer, author: str, text: str) -> int:
        if not await self.records.update_answer(transaction, answer.id, flagged=True):
            raise NotFound("That answer no longer exists.")
        row = {"answer": answer.id, "author": author, "text": text.strip(), "created_at": self.store.now()}
        return int((await transaction.execute(comments.insert().returning(comments.c.id), **row)).scalar_one())

    async def post(
        self, transaction: Transaction, key: str, place: Destination, remark: FeedbackNotice, answer: Answer
    ) -> None:
        await self.outbox.add(transaction, key, place, remark, conversation=answer.conversation)

    async def cards(self, transaction: Transaction, answer: Answer, review: int) -> list[Destination]:
        """The threads under a request's cards."""
        posted = await transaction.execute(select(messages).filter_by(conversation=answer.conversation, kind="card"))
        return [Destination(card.channel, card.ts) for card in posted if card.ts and card.subject["review"] == review]
