"""Requests for a manager to look at an answer: the card, claiming, confirming and reminding."""

from dataclasses import dataclass
from enum import StrEnum
from typing import Literal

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
    """Where a review request stands. The values are stored."""

    OPEN = "open"
    CONFIRMED = "confirmed"
    CORRECTED = "corrected"
    CLOSED = "closed"
    WITHDRAWN = "withdrawn"  # Its conversation was made private.


_IS_OPEN = reviews.c.state == ReviewRequestState.OPEN
_REQUEST_STATE_AFTER = {
    ReviewState.NONE: ReviewRequestState.CLOSED,
    ReviewState.CONFIRMED: ReviewRequestState.CONFIRMED,
    ReviewState.CORRECTED: ReviewRequestState.CORRECTED,
}


@dataclass(frozen=True)
class Review:
    """Someone's request that a manager look at an answer."""

    id: int
    answer: int
    space: str
    requester: str
    state: ReviewRequestState
    manager: str | None  # Who has claimed it, or resolved it.
    created_at: float

    @classmethod
    def of(cls, row: Record) -> "Review":
        return cls(
            row.id, row.answer, row.space, row.requester, ReviewRequestState(row.state), row.manager, row.created_at
        )


@dataclass(frozen=True)
class Card:
    """What a review card shows. A field is None or empty if it may not be shown where the card is."""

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
    """Takes review requests to a space's managers, and their decisions back to the asker."""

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

    # Requesting

    async def requestable(self, click: Click) -> OpenedAnswer:
        """Open an answer of which this person may request a review."""
        opened = await self.answer_access.require_on_message(click, Action.GIVE_FEEDBACK)
        _require_shareable(opened.conversation, click.actor)
        if not opened.space.spec.access.manage:
            raise NotAllowed(f"{opened.space.name} has no manager to review it. Ask whoever runs Askwell to name one.")
        return opened

    async def request(self, click: Click, comment: str) -> None:
        """Ask the managers for a review, which makes the conversation reviewable. A second request joins the first."""
        opened = await self.requestable(click)
        answer = opened.answer
        comment = comment.strip()
        async with self.store.write() as transaction:
            conversation = await self.records.lock_conversation(transaction, answer.conversation)
            _require_shareable(conversation, click.actor)
            if not await self._open_request(transaction, answer, click.actor.id):
                await self._require_open_request(transaction, answer)
                comment = comment or "I would like this reviewed too."
            if comment:
                await self.comments.add(transaction, answer, click.actor.id, comment)
            if conversation.private:
                await self.privacy.set(transaction, conversation, private=False)
            await self._update_messages(transaction, answer)

    async def _open_request(self, transaction: Transaction, answer: Answer, requester: str) -> bool:
        """Store a request and send its card. False if the answer has an open request, or has been corrected."""
        may_be_requested = answers.c.verdict.in_([ReviewState.NONE, ReviewState.CONFIRMED])
        if not await self.records.update_answer(
            transaction, answer.id, may_be_requested, verdict=ReviewState.REQUESTED, flagged=True
        ):
            return False
        added = await transaction.execute(
            reviews.insert().returning(reviews.c.id),
            answer=answer.id,
            space=answer.space,
            requester=requester,
            state=ReviewRequestState.OPEN,
            created_at=self.store.now(),
        )
        await self._send_card(transaction, answer, added.scalar_one())
        return True

    async def _require_open_request(self, transaction: Transaction, answer: Answer) -> None:
        is_requested = answers.c.verdict == ReviewState.REQUESTED
        if not await self.records.update_answer(transaction, answer.id, is_requested, flagged=True):
            raise Conflict("That answer has already been corrected. The correction is in the thread.")

    async def withdraw(self, transaction: Transaction, conversation: Conversation) -> None:
        """End the open requests of a conversation that was made private, since managers may no longer read it."""
        requested = update(answers).filter_by(conversation=conversation.id, verdict=ReviewState.REQUESTED)
        reset = await transaction.execute(requested.values(verdict=ReviewState.NONE).returning(answers.c.id))
        still_open = update(reviews).where(reviews.c.answer.in_(reset.scalars().all()), _IS_OPEN)
        await transaction.execute(still_open.values(state=ReviewRequestState.WITHDRAWN, manager=None))

    # What managers do

    async def claim(self, click: Click) -> None:
        """Take a request that nobody has claimed."""
        await self._assign(click, click.actor.id, reviews.c.manager.is_(None))

    async def release(self, click: Click) -> None:
        """Free a request, whoever has claimed it."""
        await self._assign(click, None, reviews.c.manager.is_not(None))

    async def confirm(self, click: Click) -> None:
        """Say that an answer is right."""
        opened = await self.answer_access.require_read(click, Action.REVIEW)
        if opened.answer.outcome.status in (Status.PENDING, Status.FAILED):
            raise Conflict("There is no answer here to confirm. Correct it, or close the request.")
        await self._resolve_and_tell(click.actor, opened, ReviewState.CONFIRMED, expected=UNDECIDED)

    async def close(self, click: Click) -> None:
        """End a request with no decision: there was no answer, say, or none that this manager may see."""
        opened = await self.answer_access.locate(click, Action.REVIEW)
        await self._resolve_and_tell(click.actor, opened, ReviewState.NONE, expected=(ReviewState.REQUESTED,))

    async def resolve(
        self,
        transaction: Transaction,
        manager: Actor,
        answer: Answer,
        decision: ReviewState,
        expected: tuple[ReviewState, ...],
    ) -> tuple[str, ...]:
        """Store a manager's decision on an answer and on its latest request. Returns who is waiting to hear.

        Raises Conflict unless the answer is in an `expected` state, so of two managers acting at once only one wins.
        """
        unchanged = answers.c.verdict.in_(expected)
        if not await self.records.update_answer(
            transaction, answer.id, unchanged, verdict=decision, reviewer=manager.id
        ):
            raise Conflict(ALREADY_RESOLVED)
        latest = select(reviews.c.id).filter_by(answer=answer.id).order_by(reviews.c.id.desc()).limit(1)
        resolved = await transaction.execute(
            update(reviews)
            .where(reviews.c.id == latest.scalar_subquery())
            .where(reviews.c.state.in_([ReviewRequestState.OPEN, ReviewRequestState.CONFIRMED]))
            .values(state=_REQUEST_STATE_AFTER[decision], manager=manager.id)
            .returning(reviews.c.requester)
        )
        waiting = [answer.asker, *resolved.scalars()]
        if decision is ReviewState.CORRECTED:
            await self.events.corrected.announce(transaction, answer)
        await self._update_messages(transaction, answer)
        return tuple(dict.fromkeys(waiting))

    async def _resolve_and_tell(
        self, manager: Actor, opened: OpenedAnswer, decision: ReviewState, expected: tuple[ReviewState, ...]
    ) -> None:
        answer = opened.answer
        event: Literal["closed", "confirmed"] = "closed" if decision is ReviewState.NONE else "confirmed"
        thread = await self.answer_access.reply_destination(opened)
        async with self.store.write() as transaction:
            waiting = await self.resolve(transaction, manager, answer, decision, expected)
            if thread:
                notice = FeedbackNotice(event=event, answer=answer.id, author=manager.id, to=waiting)
                await self.comments.post(transaction, f"verdict:{answer.id}:{self.store.now()}", thread, notice, answer)

    async def _assign(self, click: Click, manager: str | None, condition: ColumnElement[bool]) -> None:
        opened = await self.answer_access.require_read(click, Action.REVIEW)
        assign = update(reviews).filter_by(answer=opened.answer.id).where(_IS_OPEN, condition).values(manager=manager)
        async with self.store.write() as transaction:
            assigned = await transaction.execute(assign.returning(reviews.c.id))
            if assigned.first() is None:
                raise Conflict("Another manager has just claimed, released or resolved this request.")
            await self.outbox.touch_cards(transaction, opened.answer.conversation)

    # The card

    async def show_card(self, subject: CardSubject, delivery: Delivery) -> Card:
        """As much of a request as the card's readers may see: all of it, the question alone, or only that it exists."""
        row = await self.store.first(select(reviews).filter_by(id=subject.review))
        if row is None:
            raise NotFound("That request no longer exists.")
        review = Review.of(row)
        answer = await self.records.answer(review.answer)
        destination = await self.outbox.destination_of(answer.message_key)
        source = await self.gate.directory.channel(destination.channel) if destination else None
        thread = destination if source and not source.dm_with else None

        if await self.managers.in_confidence(subject, delivery):
            shown = await self._answer_for_managers(review, answer)
            comments = await self.comments.about(answer.id) if shown else ()
            return Card(review, answer.question, thread, shown, comments)
        if source and await self.managers.may_repeat(source, delivery.channel):
            return Card(review, answer.question, thread, answer=None, comments=())
        return Card(review, question=None, thread=None, answer=None, comments=())

    async def _answer_for_managers(self, review: Review, answer: Answer) -> Answer | None:
        """The answer, or its correction once there is one. None if it is private, or the rules withhold either."""
        conversation = await self.records.conversation(answer.conversation)
        if conversation.private:
            return None
        shown = answer
        if review.state is ReviewRequestState.CORRECTED:
            shown = await self.records.correction_of(answer) or answer
        space = await self.spaces.get(answer.space)
        for version in (answer, shown):
            if not await self.answer_access.may_see_result(space, version):
                return None
        return shown

    async def _send_card(self, transaction: Transaction, answer: Answer, id: int) -> None:
        card = CardSubject(space=answer.space, key=f"card:{id}", conversation=answer.conversation, review=id)
        await self.managers.tell(transaction, card)

    async def _update_messages(self, transaction: Transaction, answer: Answer) -> None:
        await self.outbox.touch(transaction, answer.message_key)
        await self.outbox.touch_cards(transaction, answer.conversation)

    # The chore

    async def tend(self) -> None:
        """Free the claims of people who are no longer managers, and remind once of what has waited a working day."""
        for space in await self.spaces.all():
            for row in await self.store.all(select(reviews).filter_by(space=space.name).where(_IS_OPEN)):
                with carrying_on(f"Tending review {row.id}"):
                    await self._tend(row, space.spec)

    async def _tend(self, row: Record, spec: SpaceSpec) -> None:
        review = Review.of(row)
        if review.manager and not await self.gate.allows(Actor(review.manager), Action.REVIEW, spec):
            await self._free_claim(review)
        elif not row.reminded and self.store.now() >= a_working_day_after(review.created_at, spec.timezone):
            await self._remind(review, spec)

    async def _free_claim(self, review: Review) -> None:
        answer = await self.records.answer(review.answer)
        still_claimed = update(reviews).filter_by(id=review.id, manager=review.manager).where(_IS_OPEN)
        async with self.store.write() as transaction:
            await transaction.execute(still_claimed.values(manager=None))
            await self.outbox.touch_cards(transaction, answer.conversation)

    async def _remind(self, review: Review, spec: SpaceSpec) -> None:
        """Post a reminder under the request's cards. If none is where today's managers are, they get a card instead."""
        answer = await self.records.answer(review.answer)
        channels = [*await self.managers.review_channel(spec), *await self.managers.dms(spec)]
        managers = (review.manager,) if review.manager else tuple(await self.managers.people(spec))
        not_yet_reminded = update(reviews).filter_by(id=review.id, reminded=False).where(_IS_OPEN)
        async with self.store.write() as transaction:
            marked = await transaction.execute(not_yet_reminded.values(reminded=True).returning(reviews.c.id))
            if marked.first() is None:
                return
            all_threads = await self.comments.card_threads(transaction, answer, review.id)
            threads = [thread for thread in all_threads if thread.channel in channels]
            if not threads:
                await self._send_card(transaction, answer, review.id)
            for thread in threads:
                to = () if self.gate.is_dm(thread.channel) else managers
                notice = FeedbackNotice(event="reminder", answer=answer.id, to=to)
                await self.comments.post(transaction, f"reminder:{review.id}:{thread.channel}", thread, notice, answer)


def _require_shareable(conversation: Conversation, actor: Actor) -> None:
    if conversation.private and actor.id != conversation.owner:
        raise NotAllowed("A review would share this private conversation, so only its owner can request one.")
