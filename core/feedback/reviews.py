"""Requests for a manager to look at an answer: the card, claiming, confirming and reminding."""

from dataclasses import dataclass
from enum import StrEnum

from sqlalchemy import ColumnElement, select, update

from core.access import Action, Actor, Gate
from core.answers.outcome import Status
from core.conversations.answer_access import AnswerAccess, Click, OpenedAnswer
from core.conversations.events import Events
from core.conversations.privacy import Privacy
from core.conversations.records import Answer, Conversation, Records, ReviewState
from core.errors import Conflict, NotAllowed, NotFound
from core.feedback.comments import Comment, Comments, FeedbackNotice
from core.jobs.chores import carrying_on
from core.jobs.outbox import Delivery, Destination, Outbox
from core.jobs.timetable import a_working_day_after
from core.spaces.managers import Managers, ManagersSubject
from core.spaces.revisions import Spaces
from core.spaces.spec import SpaceSpec
from core.store.database import Record, Store, Transaction
from core.store.tables import answers, reviews

UNDECIDED = (ReviewState.NONE, ReviewState.REQUESTED)
ALREADY_RESOLVED = "Another manager has just confirmed or corrected this answer."


class ReviewRequestState(StrEnum):
    OPEN = "open"
    CONFIRMED = "confirmed"
    CORRECTED = "corrected"
    CLOSED = "closed"
    WITHDRAWN = "withdrawn"


@dataclass(frozen=True)
class Review:
    id: int
    answer: int
    space: str
    requester: str
    state: ReviewRequestState
    manager: str | None
    created_at: float

    @classmethod
    def of(cls, row: Record) -> "Review":
        return cls(
            row.id, row.answer, row.space, row.requester, ReviewRequestState(row.state), row.manager, row.created_at
        )


@dataclass(frozen=True)
class Card:
    """What is None may not be shown where the card is."""

    review: Review
    question: str | None
    thread: Destination | None
    answer: Answer | None
    comments: tuple[Comment, ...]


class CardSubject(ManagersSubject):
    """The card that asks the managers for a review."""

    kind = "card"
    review: int


@dataclass
class Reviews:
    store: Store
    outbox: Outbox
    gate: Gate
    spaces: Spaces
    managers: Managers
    records: Records
    answer_access: AnswerAccess
    privacy: Privacy
    comments: Comments
    events: Events

    async def requestable(self, click: Click) -> OpenedAnswer:
        seen = await self.answer_access.require_on_message(click, Action.GIVE_FEEDBACK)
        _require_shareable(seen.conversation, click.actor)
        if not seen.space.spec.access.manage:
            raise NotAllowed(f"{seen.space.name} has no manager to review it. Ask whoever runs Askwell to name one.")
        return seen

    async def request(self, click: Click, comment: str) -> None:
        """While one request is open, another for the same answer joins it."""
        seen = await self.requestable(click)
        answer, person = seen.answer, click.actor.id
        async with self.store.write() as transaction:
            conversation = await self.records.lock_conversation(transaction, answer.conversation)
            _require_shareable(conversation, click.actor)
            unreviewed = answers.c.verdict.in_([ReviewState.NONE, ReviewState.CONFIRMED])
            if await self.records.update_answer(
                transaction, answer.id, unreviewed, verdict=ReviewState.REQUESTED, flagged=True
            ):
                row = {"answer": answer.id, "space": answer.space, "requester": person, "created_at": self.store.now()}
                added = await transaction.execute(
                    reviews.insert().returning(reviews.c.id), **row, state=ReviewRequestState.OPEN
                )
                await self._send_card(transaction, answer, added.scalar_one())
            elif await self.records.update_answer(
                transaction, answer.id, answers.c.verdict == ReviewState.REQUESTED, flagged=True
            ):
                comment = comment.strip() or "I would like this reviewed too."
            else:
                raise Conflict("That answer has already been corrected. The correction is in the thread.")
            if comment.strip():
                await self.comments.add(transaction, answer, person, comment)
            if conversation.private:
                await self.privacy.set(transaction, conversation, private=False)
            await self.changed(transaction, answer)

    async def claim(self, click: Click) -> None:
        await self._assign(click, click.actor.id, reviews.c.manager.is_(None))

    async def release(self, click: Click) -> None:
        await self._assign(click, None, reviews.c.manager.is_not(None))

    async def confirm(self, click: Click) -> None:
        seen = await self.answer_access.require_read(click, Action.REVIEW)
        if seen.answer.outcome.status in (Status.PENDING, Status.FAILED):
            raise Conflict("There is no answer here to confirm. Correct it, or close the request.")
        await self._decide(click.actor, seen, ReviewState.CONFIRMED, UNDECIDED)

    async def close(self, click: Click) -> None:
        """With no verdict: there was no answer, say, or none that this manager may see."""
        await self._decide(
            click.actor,
            await self.answer_access.locate(click, Action.REVIEW),
            ReviewState.NONE,
            (ReviewState.REQUESTED,),
        )

    async def _decide(
        self, manager: Actor, seen: OpenedAnswer, verdict: ReviewState, expected: tuple[ReviewState, ...]
    ) -> None:
        answer, place = seen.answer, await self.answer_access.reply_destination(seen)
        async with self.store.write() as transaction:
            to = await self.resolve(transaction, manager, answer, verdict, expected)
            if place:
                remark = FeedbackNotice(
                    event="closed" if verdict is ReviewState.NONE else "confirmed",
                    answer=answer.id,
                    author=manager.id,
                    to=to,
                )
                await self.comments.post(transaction, f"verdict:{answer.id}:{self.store.now()}", place, remark, answer)

    async def resolve(
        self,
        transaction: Transaction,
        manager: Actor,
        answer: Answer,
        verdict: ReviewState,
        expected: tuple[ReviewState, ...],
    ) -> tuple[str, ...]:
        """Of two managers acting at once, only one gets past this. Returns who is waiting to hear."""
        unchanged = answers.c.verdict.in_(expected)
        if not await self.records.update_answer(
            transaction, answer.id, unchanged, verdict=verdict, reviewer=manager.id
        ):
            raise Conflict(ALREADY_RESOLVED)
        latest = select(reviews.c.id).filter_by(answer=answer.id).order_by(reviews.c.id.desc()).limit(1)
        closing = update(reviews).where(
            reviews.c.id == latest.scalar_subquery(),
            reviews.c.state.in_([ReviewRequestState.OPEN, ReviewRequestState.CONFIRMED]),
        )
        closing = closing.values(
            state=ReviewRequestState.CLOSED if verdict is ReviewState.NONE else ReviewRequestState(verdict),
            manager=manager.id,
        )
        requesters = (await transaction.execute(closing.returning(reviews.c.requester))).scalars()
        if verdict is ReviewState.CORRECTED:
            await self.events.corrected.announce(transaction, answer)
        await self.changed(transaction, answer)
        return tuple(dict.fromkeys([answer.asker, *requesters]))

    async def changed(self, transaction: Transaction, answer: Answer) -> None:
        await self.outbox.touch(transaction, answer.message_key)
        await self.outbox.touch_cards(transaction, answer.conversation)

    async def withdraw(self, transaction: Transaction, conversation: Conversation) -> None:
        """Nobody can review what they may no longer read."""
        requested = update(answers).filter_by(conversation=conversation.id, verdict=ReviewState.REQUESTED)
        ids = (
            (await transaction.execute(requested.values(verdict=ReviewState.NONE).returning(answers.c.id)))
            .scalars()
            .all()
        )
        still_open = update(reviews).where(reviews.c.answer.in_(ids), reviews.c.state == ReviewRequestState.OPEN)
        await transaction.execute(still_open.values(state=ReviewRequestState.WITHDRAWN, manager=None))

    async def show_card(self, subject: CardSubject, delivery: Delivery) -> Card:
        row = await self.store.first(select(reviews).filter_by(id=subject.review))
        if row is None:
            raise NotFound("That request no longer exists.")
        answer = await self.records.answer(row.answer)
        place = await self.outbox.place_of(answer.message_key)
        source = await self.gate.directory.channel(place.channel) if place else None
        thread = place if source and not source.dm_with else None
        confidential = await self.managers.in_confidence(subject, delivery)
        private = (await self.records.conversation(answer.conversation)).private
        correction = await self.records.correction_of(answer) if row.state == ReviewRequestState.CORRECTED else None
        shown, space = correction or answer, await self.spaces.get(answer.space)
        allowed = await self.answer_access.may_see_result(space, answer) and await self.answer_access.may_see_result(
            space, shown
        )
        if confidential and not private and allowed:
            return Card(Review.of(row), answer.question, thread, shown, await self.comments.about(answer.id))
        if confidential or (source and await self.managers.may_repeat(source, delivery.channel)):
            return Card(Review.of(row), answer.question, thread, None, ())
        return Card(Review.of(row), None, None, None, ())

    async def tend(self) -> None:
        """Free the claims of people who are no longer managers, and remind once of what has waited a working day."""
        for space in await self.spaces.all():
            for row in await self.store.all(select(reviews).filter_by(space=space.name, state=ReviewRequestState.OPEN)):
                with carrying_on(f"Tending review {row.id}"):
                    await self._tend(row, space.spec)

    async def _tend(self, row: Record, spec: SpaceSpec) -> None:
        if row.manager and not await self.gate.allows(Actor(row.manager), Action.REVIEW, spec):
            answer = await self.records.answer(row.answer)
            still_claimed = update(reviews).filter_by(id=row.id, state=ReviewRequestState.OPEN, manager=row.manager)
            async with self.store.write() as transaction:
                await transaction.execute(still_claimed.values(manager=None))
                await self.outbox.touch_cards(transaction, answer.conversation)
        elif not row.reminded and self.store.now() >= a_working_day_after(row.created_at, spec.timezone):
            await self._remind(Review.of(row), spec)

    async def _remind(self, review: Review, spec: SpaceSpec) -> None:
        """If no card is where today's managers are, they get one instead."""
        answer = await self.records.answer(review.answer)
        channels = [*await self.managers.review_channel(spec), *await self.managers.dms(spec)]
        to = (review.manager,) if review.manager else tuple(await self.managers.people(spec))
        first_time = (
            update(reviews).filter_by(id=review.id, state=ReviewRequestState.OPEN, reminded=False).values(reminded=True)
        )
        async with self.store.write() as transaction:
            if not (await transaction.execute(first_time.returning(reviews.c.id))).first():
                return
            cards = [
                card for card in await self.comments.cards(transaction, answer, review.id) if card.channel in channels
            ]
            for card in cards:
                reminder = FeedbackNotice(
                    event="reminder", answer=answer.id, to=() if self.gate.is_dm(card.channel) else to
                )
                await self.comments.post(transaction, f"reminder:{review.id}:{card.channel}", card, reminder, answer)
            if not cards:
                await self._send_card(transaction, answer, review.id)

    async def _send_card(self, transaction: Transaction, answer: Answer, id: int) -> None:
        card = CardSubject(space=answer.space, key=f"card:{id}", conversation=answer.conversation, review=id)
        await self.managers.tell(transaction, card)

    async def _assign(self, click: Click, manager: str | None, condition: ColumnElement[bool]) -> None:
        answer = (await self.answer_access.require_read(click, Action.REVIEW)).answer
        change = (
            update(reviews)
            .filter_by(answer=answer.id, state=ReviewRequestState.OPEN)
            .where(condition)
            .values(manager=manager)
        )
        async with self.store.write() as transaction:
            if not (await transaction.execute(change.returning(reviews.c.id))).first():
                raise Conflict("Another manager has just claimed, released or resolved this request.")
            await self.outbox.touch_cards(transaction, answer.conversation)


def _require_shareable(conversation: Conversation, actor: Actor) -> None:
    if conversation.private and actor.id != conversation.owner:
        raise NotAllowed("A review would share this private conversation, so only its owner can request one.")
