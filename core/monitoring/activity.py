"""What has been asked of a space. Managers see it all, editors what has feedback, and nobody a private answer."""

from collections.abc import AsyncIterator
from dataclasses import dataclass

from sqlalchemy import ColumnElement, select, tuple_

from core.access import Action, Actor, Gate
from core.answers.outcome import Status
from core.conversations.answer_access import AnswerAccess, Click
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
Cursor = tuple[float, int]

_LISTED = ("id", "conversation", "created_at", "asker", "question", "origin", "verdict", "ups", "downs")
_ROWS = select(
    *(answers.c[name] for name in (*_LISTED, "text", "seconds", "tokens")),
    *PROVENANCE_COLUMNS,
    conversations.c.private,
).join_from(answers, conversations)


@dataclass(frozen=True)
class Filter:
    days: int | None = None
    rating: str | None = None  # up, down or none
    user: str | None = None
    status: str | None = None


@dataclass(frozen=True)
class Item:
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
    text: str | None  # None, like the SQL, when it is private or beyond the reader's rows
    sql: str | None
    seconds: float | None
    tokens: int


@dataclass(frozen=True)
class Page:
    is_manager: bool
    open_reviews: tuple[tuple[Review, Item], ...]
    review_count: int
    reviews_from: int
    items: tuple[Item, ...]
    older: Cursor | None


@dataclass(frozen=True)
class Turn:
    id: int
    asker: str
    question: str
    created_at: float
    answer: Answer | None  # None when the reader may not see it
    comments: tuple[Comment, ...]


@dataclass(frozen=True)
class Transcript:
    conversation: Conversation
    opened_at: int
    is_manager: bool
    is_editor: bool
    turns: tuple[Turn, ...]
    page: int
    has_later: bool


@dataclass(frozen=True)
class MyRequest:
    review: Review
    question: str
    thread: Destination


@dataclass
class Activity:
    store: Store
    gate: Gate
    spaces: Spaces
    records: Records
    answer_access: AnswerAccess
    comments: Comments

    async def page(
        self, actor: Actor, name: str, filter: Filter, before: Cursor | None = None, reviews_from: int = 0
    ) -> Page:
        space = await self.spaces.open(actor, Action.READ_FEEDBACK, name)
        is_manager = await self.gate.allows(actor, Action.MONITOR, space.spec)
        items = await self._items(space, filter, before, PAGE + 1, flagged_only=not is_manager)
        older = (items[PAGE - 1].created_at, items[PAGE - 1].id) if len(items) > PAGE else None
        waiting = [] if before else await self.open_reviews(name)
        skipped = reviews_from if reviews_from < len(waiting) else 0
        listed = waiting[skipped : skipped + LISTED_REVIEWS]
        rows = await self.store.all(_ROWS.where(answers.c.id.in_([review.answer for review in listed])))
        by_id = {row.id: await self._item(row, space) for row in rows}
        first = tuple((review, by_id[review.answer]) for review in listed if review.answer in by_id)
        return Page(is_manager, first, len(waiting), skipped, tuple(items[:PAGE]), older)

    async def everything(self, actor: Actor, name: str, filter: Filter) -> AsyncIterator[Item]:
        space = await self.spaces.open(actor, Action.MONITOR, name)
        before = None
        while items := await self._items(space, filter, before, 1000, flagged_only=False):
            before = items[-1].created_at, items[-1].id
            for item in items:
                yield item

    async def transcript(self, click: Click, page: int | None = None) -> Transcript:
        """The conversation that an answer is part of, by default at that answer's page."""
        seen = await self.answer_access.locate(click, Action.ASK)
        conversation, spec = seen.conversation, seen.space.spec
        if click.actor.id != conversation.owner:
            await self.gate.require(
                click.actor, await self.answer_access.action_needed_to_read(click.actor, seen.answer), spec
            )
        is_manager = await self.gate.allows(click.actor, Action.MONITOR, spec)
        is_editor = await self.gate.allows(click.actor, Action.READ_FEEDBACK, spec)
        if page is None:
            earlier = select(answers.c.id).filter_by(conversation=conversation.id).where(answers.c.id < click.answer)
            page = len(await self.store.all(earlier.where(answers.c.status != Status.IGNORED))) // CONVERSATION_PAGE
        found = await self.records.answers_in(conversation.id, CONVERSATION_PAGE + 1, page * CONVERSATION_PAGE)
        turns = []
        for answer in found[:CONVERSATION_PAGE]:
            own = await self.answer_access.is_own(click.actor, conversation, answer)
            if (
                own
                or is_manager
                or (
                    is_editor
                    and await self.answer_access.action_needed_to_read(click.actor, answer) is Action.READ_FEEDBACK
                )
            ):
                shown = (own or not conversation.private) and await self.answer_access.may_see_result(
                    seen.space, answer
                )
                comments = await self.comments.about(answer.id) if shown else ()
                asked = answer.id, answer.asker, answer.question, answer.created_at
                turns.append(Turn(*asked, answer if shown else None, comments))
        has_later = len(found) > CONVERSATION_PAGE
        return Transcript(conversation, click.answer, is_manager, is_editor, tuple(turns), page, has_later)

    async def my_requests(self, actor: Actor) -> list[MyRequest]:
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
        """The oldest first."""
        query = select(reviews).filter_by(space=name, state=ReviewRequestState.OPEN).order_by(reviews.c.created_at)
        return [Review.of(row) for row in await self.store.all(query)]

    async def _items(
        self, space: Space, filter: Filter, before: Cursor | None, limit: int, *, flagged_only: bool
    ) -> list[Item]:
        conditions: list[ColumnElement[bool]] = [answers.c.space == space.name, answers.c.status != Status.IGNORED]
        # A correction would show which private questions got the same SQL as a known one.
        conditions.append(~conversations.c.private | (answers.c.origin == AnswerOrigin.ASKED))
        wanted = {"rating": filter.rating, "asker": filter.user, "status": filter.status, "flagged": flagged_only}
        conditions += [answers.c[column] == value for column, value in wanted.items() if value]
        if filter.days:
            conditions.append(answers.c.created_at >= self.store.now() - filter.days * 86400)
        if before:
            conditions.append(tuple_(answers.c.created_at, answers.c.id) < before)
        query = _ROWS.where(*conditions).order_by(answers.c.created_at.desc(), answers.c.id.desc()).limit(limit)
        return [await self._item(row, space) for row in await self.store.all(query)]

    async def _item(self, row: Record, space: Space) -> Item:
        kinds = (
            Status(row.status),
            AnswerOrigin(row.origin),
            ReviewState.NONE if row.private else ReviewState(row.verdict),
        )
        shown = not row.private and await self.answer_access.results.allows(space, provenance_of(row))
        text, sql = (row.text, row.sql) if shown else (None, None)
        asked = row.id, row.conversation, row.created_at, row.asker, row.question
        return Item(*asked, *kinds, row.ups, row.downs, row.private, text, sql, row.seconds, row.tokens)
