"""What has been asked of a space. Managers see it all, editors what has feedback, and nobody a private answer."""

from collections.abc import AsyncIterator
from dataclasses import dataclass, replace
from datetime import timedelta

from sqlalchemy import select, tuple_

from core.access import Action, Actor, Gate
from core.answers.outcome import Status
from core.conversations.answer_access import AnswerAccess, Click, OpenedAnswer
from core.conversations.records import (
    PROVENANCE_COLUMNS,
    Answer,
    AnswerOrigin,
    Conversation,
    Records,
    ReviewState,
    message_key_of,
    provenance_of,
)
from core.feedback.comments import Comment, Comments
from core.feedback.reviews import Review, ReviewRequestState
from core.jobs.outbox import Destination
from core.spaces.dataset import Space
from core.spaces.revisions import Spaces
from core.store.database import Record, Store
from core.store.tables import answers, conversations, messages, reviews

PAGE = 10
CONVERSATION_PAGE = 6
LISTED_REVIEWS = 10
EXPORT_BATCH = 1000
DAY_SECONDS = timedelta(days=1).total_seconds()

Cursor = tuple[float, int]  # The time and id of the last answer of a page.

_ANSWER_ROWS = select(
    *answers.c["id", "conversation", "created_at", "asker", "question", "origin"],
    *answers.c["verdict", "ups", "downs", "text", "seconds", "tokens"],
    *PROVENANCE_COLUMNS,
    conversations.c.private,
).join_from(answers, conversations)


@dataclass(frozen=True)
class ActivityFilter:
    """Which answers to list. A field that is None lets all through."""

    days: int | None = None
    rating: str | None = None  # "up", "down" or "none".
    user: str | None = None
    status: str | None = None


@dataclass(frozen=True)
class ActivityItem:
    """One question and its answer, as the activity lists it."""

    id: int
    conversation: str
    created_at: float
    asker: str
    question: str
    status: Status
    origin: AnswerOrigin
    verdict: ReviewState
    ups: int
    downs: int
    private: bool
    text: str | None  # None, like the SQL, when it is private or beyond the reader's rows.
    sql: str | None
    seconds: float | None
    tokens: int

    @property
    def cursor(self) -> Cursor:
        return self.created_at, self.id


@dataclass(frozen=True)
class ActivityPage:
    """One page of a space's activity. The first also lists some of the open review requests."""

    is_manager: bool
    open_reviews: tuple[tuple[Review, ActivityItem], ...]
    review_count: int
    reviews_from: int  # How many open requests come before those that are listed.
    items: tuple[ActivityItem, ...]
    older: Cursor | None  # Where the next page starts, if there is one.


@dataclass(frozen=True)
class TranscriptTurn:
    """One question of a conversation, with its answer and the comments on that."""

    id: int
    asker: str
    question: str
    created_at: float
    answer: Answer | None  # None when the reader may not see it.
    comments: tuple[Comment, ...]


@dataclass(frozen=True)
class Transcript:
    """One page of a conversation, as one reader may see it."""

    conversation: Conversation
    opened_at: int  # The answer that was clicked.
    is_manager: bool
    is_editor: bool
    turns: tuple[TranscriptTurn, ...]
    page: int
    has_later: bool


@dataclass(frozen=True)
class MyRequest:
    """A review that the reader asked for, and the thread of its answer."""

    review: Review
    question: str
    thread: Destination


@dataclass
class Activity:
    """Lists a space's questions and answers, and shows whole conversations."""

    store: Store
    gate: Gate
    spaces: Spaces
    records: Records
    answer_access: AnswerAccess
    comments: Comments

    async def page(
        self, actor: Actor, name: str, filter: ActivityFilter, before: Cursor | None = None, reviews_from: int = 0
    ) -> ActivityPage:
        """The newest answers, or with `before` those that follow an earlier page."""
        space = await self.spaces.open(actor, Action.READ_FEEDBACK, name)
        is_manager = await self.gate.allows(actor, Action.MONITOR, space.spec)
        found = await self._items(space, filter, before, PAGE + 1, flagged_only=not is_manager)
        items = tuple(found[:PAGE])
        open_reviews = [] if before else await self.open_reviews(name)
        if reviews_from >= len(open_reviews):
            reviews_from = 0
        listed_reviews = open_reviews[reviews_from : reviews_from + LISTED_REVIEWS]
        return ActivityPage(
            is_manager=is_manager,
            open_reviews=await self._with_items(listed_reviews, space),
            review_count=len(open_reviews),
            reviews_from=reviews_from,
            items=items,
            older=items[-1].cursor if len(found) > PAGE else None,
        )

    async def everything(self, actor: Actor, name: str, filter: ActivityFilter) -> AsyncIterator[ActivityItem]:
        """Every answer that passes the filter, the newest first. For managers only."""
        space = await self.spaces.open(actor, Action.MONITOR, name)
        before = None
        while items := await self._items(space, filter, before, EXPORT_BATCH, flagged_only=False):
            before = items[-1].cursor
            for item in items:
                yield item

    async def transcript(self, click: Click, page: int | None = None) -> Transcript:
        """The conversation that an answer is part of, by default at that answer's page."""
        actor = click.actor
        opened = await self.answer_access.locate(click, Action.ASK)
        conversation, spec = opened.conversation, opened.space.spec
        if actor.id != conversation.owner:
            needed = await self.answer_access.action_needed_to_read(actor, opened.answer)
            await self.gate.require(actor, needed, spec)
        is_manager = await self.gate.allows(actor, Action.MONITOR, spec)
        is_editor = await self.gate.allows(actor, Action.READ_FEEDBACK, spec)
        if page is None:
            page = await self._page_of(click.answer, conversation)

        found = await self.records.answers_in(conversation.id, CONVERSATION_PAGE + 1, page * CONVERSATION_PAGE)
        turns = []
        for answer in found[:CONVERSATION_PAGE]:
            is_own = await self.answer_access.is_own(actor, conversation, answer)
            if is_own or is_manager or (is_editor and await self._is_open_to_editors(actor, answer)):
                turns.append(await self._turn(opened, answer, is_own=is_own))
        has_later = len(found) > CONVERSATION_PAGE
        return Transcript(conversation, click.answer, is_manager, is_editor, tuple(turns), page, has_later)

    async def my_requests(self, actor: Actor) -> list[MyRequest]:
        """The actor's latest review requests, the open ones first."""
        names = [space.name for space in await self.spaces.allowing(actor, Action.ASK)]
        query = (
            select(reviews, answers.c.question, messages.c.channel, messages.c.thread)
            .join_from(reviews, answers)
            .join(messages, messages.c.key == message_key_of(answers.c.id))
            .where(reviews.c.requester == actor.id, reviews.c.space.in_(names))
            .order_by(reviews.c.state != ReviewRequestState.OPEN, reviews.c.created_at.desc())
        )
        rows = await self.store.all(query.limit(PAGE))
        return [MyRequest(Review.of(row), row.question, Destination(row.channel, row.thread)) for row in rows]

    async def open_reviews(self, name: str) -> list[Review]:
        """A space's open review requests, the oldest first."""
        query = select(reviews).filter_by(space=name, state=ReviewRequestState.OPEN).order_by(reviews.c.created_at)
        return [Review.of(row) for row in await self.store.all(query)]

    async def _page_of(self, answer: int, conversation: Conversation) -> int:
        earlier = select(answers.c.id).where(
            answers.c.conversation == conversation.id, answers.c.id < answer, answers.c.status != Status.IGNORED
        )
        return len(await self.store.all(earlier)) // CONVERSATION_PAGE

    async def _is_open_to_editors(self, actor: Actor, answer: Answer) -> bool:
        return await self.answer_access.action_needed_to_read(actor, answer) is Action.READ_FEEDBACK

    async def _turn(self, opened: OpenedAnswer, answer: Answer, *, is_own: bool) -> TranscriptTurn:
        """The question, with its answer and comments if the reader may see them."""
        turn = TranscriptTurn(answer.id, answer.asker, answer.question, answer.created_at, answer=None, comments=())
        if opened.conversation.private and not is_own:
            return turn
        if not await self.answer_access.may_see_result(opened.space, answer):
            return turn
        return replace(turn, answer=answer, comments=await self.comments.about(answer.id))

    async def _with_items(self, listed: list[Review], space: Space) -> tuple[tuple[Review, ActivityItem], ...]:
        """Put each review request beside the answer that it is about."""
        rows = await self.store.all(_ANSWER_ROWS.where(answers.c.id.in_([review.answer for review in listed])))
        items = {row.id: await self._item(row, space) for row in rows}
        return tuple((review, items[review.answer]) for review in listed if review.answer in items)

    async def _items(
        self, space: Space, filter: ActivityFilter, before: Cursor | None, limit: int, *, flagged_only: bool
    ) -> list[ActivityItem]:
        query = _ANSWER_ROWS.where(
            answers.c.space == space.name,
            answers.c.status != Status.IGNORED,
            # A correction would show which private questions got the same SQL as a known one.
            ~conversations.c.private | (answers.c.origin == AnswerOrigin.ASKED),
        )
        wanted = {"rating": filter.rating, "asker": filter.user, "status": filter.status, "flagged": flagged_only}
        for column, value in wanted.items():
            if value:
                query = query.where(answers.c[column] == value)
        if filter.days:
            query = query.where(answers.c.created_at >= self.store.now() - filter.days * DAY_SECONDS)
        if before:
            query = query.where(tuple_(answers.c.created_at, answers.c.id) < before)
        newest_first = query.order_by(answers.c.created_at.desc(), answers.c.id.desc())
        return [await self._item(row, space) for row in await self.store.all(newest_first.limit(limit))]

    async def _item(self, row: Record, space: Space) -> ActivityItem:
        may_see_answer = not row.private and await self.answer_access.results.allows(space, provenance_of(row))
        return ActivityItem(
            id=row.id,
            conversation=row.conversation,
            created_at=row.created_at,
            asker=row.asker,
            question=row.question,
            status=Status(row.status),
            origin=AnswerOrigin(row.origin),
            verdict=ReviewState.NONE if row.private else ReviewState(row.verdict),
            ups=row.ups,
            downs=row.downs,
            private=row.private,
            text=row.text if may_see_answer else None,
            sql=row.sql if may_see_answer else None,
            seconds=row.seconds,
            tokens=row.tokens,
        )
