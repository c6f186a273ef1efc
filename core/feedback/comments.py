"""What people have said about an answer, and the short messages that pass it on."""

from dataclasses import dataclass
from typing import Literal

from sqlalchemy import select

from core.access import Action, Actor, Gate
from core.conversations.answer_access import AnswerAccess, Click
from core.conversations.inbox import IncomingMessage
from core.conversations.records import Answer, Conversation, Records
from core.errors import BadField
from core.jobs.outbox import Destination, Outbox
from core.jobs.payloads import MessageSubject
from core.store.database import Record, Store, Transaction
from core.store.tables import answers, comments, messages, ratings, reviews

QUESTION_MARKS = frozenset("?？؟")


@dataclass(frozen=True)
class Comment:
    """Something that a person wrote about an answer: a comment, or the complaint of a rating."""

    author: str
    text: str
    created_at: float
    up: bool | None = None  # Set when it is a rating.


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
    """Stores comments on answers, and passes each on to the people whom it concerns."""

    store: Store
    outbox: Outbox
    gate: Gate
    records: Records
    answer_access: AnswerAccess

    async def comment(self, click: Click, text: str) -> None:
        """Post a comment in the asker's thread. If it is the asker's own, the reviewers are told of it too."""
        opened = await self.answer_access.require_read(click, Action.GIVE_FEEDBACK)
        answer = opened.answer
        author = click.actor.id
        if not text.strip():
            raise BadField("text", "Write something first.")
        review = await self.store.first(select(reviews).filter_by(answer=answer.id).order_by(reviews.c.id.desc()))
        askers = {answer.asker, review.requester} if review else {answer.asker}
        commenters = {comment.author for comment in await self.about(answer.id) if comment.up is None} - askers
        thread = await self.answer_access.reply_destination(opened)
        if thread is None:
            raise BadField("text", "The asker is not in Slack, or no longer has access, so this would reach nobody.")

        mentioned = askers | commenters
        dms = []
        if self.gate.is_dm(thread.channel):
            # A mention in the asker's DM reaches nobody else, so those whom no card will tell get a DM of their own.
            mentioned = askers
            if author in askers and not opened.conversation.private:
                told_by_card = {review.manager} if review else set()
                dms = [await self.gate.directory.dm(person) for person in sorted(commenters - told_by_card)]

        to = tuple(sorted(mentioned - {author}))
        commented = FeedbackNotice(event="commented", answer=answer.id, author=author, to=to, text=text.strip())
        replied = FeedbackNotice(event="replied", answer=answer.id)
        async with self.store.write() as transaction:
            comment_id = await self.add(transaction, answer, author, text)
            await self.outbox.touch_cards(transaction, answer.conversation)
            await self.post(transaction, f"comment:{comment_id}", thread, commented, answer)
            if review and author in askers:
                await self._post_under_cards(transaction, answer, review, comment_id)
            for dm in dms:
                await self.post(transaction, f"replied:{comment_id}:{dm}", Destination(dm), replied, answer)

    async def _post_under_cards(
        self, transaction: Transaction, answer: Answer, review: Record, comment_id: int
    ) -> None:
        """Say under a request's cards that the asker has replied, and mention the manager who claimed it."""
        to = (review.manager,) if review.manager else ()
        notice = FeedbackNotice(event="replied", answer=answer.id, to=to)
        for thread in await self.card_threads(transaction, answer, review.id):
            await self.post(transaction, f"reply:{comment_id}:{thread.channel}", thread, notice, answer)

    async def relay(self, message: IncomingMessage, conversation: Conversation) -> bool:
        """Take a typed message as a comment, if it replies to a reviewer. Returns whether it does.

        After a manager's "Which quarter did you mean?", the asker's "The last one" is no question for the bot.
        """
        query = select(comments, answers.c.asker).join(answers).where(answers.c.conversation == conversation.id)
        last_comment = await self.store.first(query.order_by(comments.c.id.desc()).limit(1))
        if last_comment is None or not _is_question_for(message.person, last_comment):
            return False
        latest = await self.records.latest_answer(conversation.id)
        if latest and latest.created_at > last_comment.created_at:
            return False  # The conversation has moved on.
        if not message.text or message.text[-1] in QUESTION_MARKS:
            return False
        await self.comment(Click(Actor(message.person), last_comment.answer, message.channel), message.text)
        return True

    async def about(self, answer: int) -> tuple[Comment, ...]:
        """Comments and complaints, the oldest first. The caller has checked who may read them."""
        written = await self.store.all(select(comments).filter_by(answer=answer))
        rated = await self.store.all(select(ratings).filter_by(answer=answer))
        found = [Comment(row.author, row.text, row.created_at) for row in written]
        found += [Comment(row.person, row.complaint, row.created_at, row.up) for row in rated if row.complaint]
        return tuple(sorted(found, key=lambda comment: comment.created_at))

    async def add(self, transaction: Transaction, answer: Answer, author: str, text: str) -> int:
        """Store a comment, without telling anyone, and return its id."""
        await self.records.flag(transaction, answer.id)
        row = {"answer": answer.id, "author": author, "text": text.strip(), "created_at": self.store.now()}
        added = await transaction.execute(comments.insert().returning(comments.c.id), **row)
        return int(added.scalar_one())

    async def post(
        self, transaction: Transaction, key: str, destination: Destination, notice: FeedbackNotice, answer: Answer
    ) -> None:
        """Send a notice, which will be removed if the answer's conversation is deleted."""
        await self.outbox.add(transaction, key, destination, notice, conversation=answer.conversation)

    async def card_threads(self, transaction: Transaction, answer: Answer, review: int) -> list[Destination]:
        """The threads under the posted cards of a review request."""
        cards = await transaction.execute(select(messages).filter_by(conversation=answer.conversation, kind="card"))
        return [Destination(card.channel, card.ts) for card in cards if card.ts and card.subject["review"] == review]


def _is_question_for(person: str, comment: Record) -> bool:
    """Whether someone else has asked something in a comment on this person's answer."""
    if comment.asker != person or comment.author == person:
        return False
    return any(mark in comment.text for mark in QUESTION_MARKS)
