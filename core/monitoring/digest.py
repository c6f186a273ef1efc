"""A space's week, against the week before."""

from bisect import bisect_right
from dataclasses import dataclass, replace
from datetime import date, datetime, time, timedelta
from statistics import median
from zoneinfo import ZoneInfo

from sqlalchemy import func, select

from core.access import Action, Actor, Gate
from core.answers.outcome import Status
from core.benchmarks.evaluations import Evaluations
from core.benchmarks.scores import Run
from core.conversations.records import AnswerOrigin, Conversation, message_key
from core.jobs.chores import carrying_on
from core.jobs.once import Once
from core.jobs.outbox import Delivery, Outbox
from core.jobs.timetable import last_due
from core.monitoring.activity import Activity
from core.spaces.dataset import Space
from core.spaces.managers import Managers, ManagersSubject
from core.spaces.revisions import Spaces
from core.store.database import Store, Transaction
from core.store.tables import answers, messages, ratings

MOST_TROUBLES = 8
CAUGHT_UP_WEEKS = 8


@dataclass(frozen=True)
class Week:
    by_day: tuple[int, ...]
    users: int
    positive: int
    negative: int
    seconds: float | None  # the median
    tokens: int

    @property
    def messages(self) -> int:
        return sum(self.by_day)


@dataclass(frozen=True)
class Trouble:
    answer: int
    question: str | None  # None where it may not be repeated
    failed: bool


@dataclass(frozen=True)
class Digest:
    space: str
    first_day: date
    week: Week
    week_before: Week
    open_reviews: int
    oldest_review_seconds: float
    troubles: tuple[Trouble, ...]
    more_troubles: int
    run: Run | None


class DigestSubject(ManagersSubject):
    """A digest, with its figures as they were when it was sent."""

    kind = "digest"
    digest: Digest


@dataclass
class Digests:
    store: Store
    outbox: Outbox
    gate: Gate
    once: Once
    spaces: Spaces
    managers: Managers
    evaluations: Evaluations
    activity: Activity

    async def now(self, actor: Actor, name: str) -> Digest:
        """The last seven days, today included."""
        space = await self.spaces.open(actor, Action.MONITOR, name)
        return await self._quoting(await self._digest(space, self._today(space) - timedelta(6)), None)

    async def send(self, actor: Actor, name: str, channel: str, key: str) -> bool:
        """Posts it here if this is the review channel, and says so; else by DM."""
        space = await self.spaces.open(actor, Action.MONITOR, name)
        here = channel in await self.managers.review_channel(space.spec)
        to = channel if here else await self.gate.directory.dm(actor.id)
        digest = await self._digest(space, self._today(space) - timedelta(6))
        async with self.store.write() as transaction:
            await self.managers.tell(transaction, DigestSubject(space=name, key=f"digest:{key}", digest=digest), [to])
        return here

    async def send_due(self) -> None:
        for space in await self.spaces.all():
            with carrying_on(f"The digest of {space.name}"):
                await self._send_due(space)

    async def _send_due(self, space: Space) -> None:
        spec, born = space.spec, await self.spaces.created_at(space.name)
        latest = last_due(self.store.now(), spec.timezone, spec.digest.day, spec.digest.time)
        for weeks in reversed(range(CAUGHT_UP_WEEKS)):
            due = latest - timedelta(weeks=weeks)
            # By calendar week, so that changing the day or the zone does not bring a second one.
            key, first_day = f"digest:{space.name}:{due:%G-%V}", due.date() - timedelta(7)
            if due.timestamp() < born or await self.once.is_taken(key):
                continue
            # Of the weeks missed during a long stop, those in which nothing happened are not news.
            digest = await self._digest(space, first_day)
            is_news = weeks == 0 or any(digest.week.by_day)
            async with self.store.write() as transaction:
                if await self.once.take(transaction, key) and is_news:
                    await self.managers.tell(transaction, DigestSubject(space=space.name, key=key, digest=digest))

    async def show(self, subject: DigestSubject, delivery: Delivery) -> Digest:
        """The figures are as they were when it was sent. The questions are looked up afresh."""
        exposed_in = None if await self.managers.in_confidence(subject, delivery) else delivery.channel
        return await self._quoting(subject.digest, exposed_in)

    async def forget(self, transaction: Transaction, conversation: Conversation) -> None:
        """The digests that may quote it are sent again, without it."""
        troubled = (answers.c.rating != "none") | (answers.c.status == Status.FAILED)
        first = select(func.min(answers.c.created_at)).filter_by(conversation=conversation.id).where(troubled)
        if asked_at := (await transaction.execute(first)).scalar():
            digests = messages.c.space == conversation.space, messages.c.kind == "digest"
            await self.outbox.touch_all(transaction, *digests, messages.c.created_at >= asked_at)

    def _today(self, space: Space) -> date:
        return datetime.fromtimestamp(self.store.now(), ZoneInfo(space.spec.timezone)).date()

    async def _digest(self, space: Space, first_day: date) -> Digest:
        start, *_, end = _midnights(space, first_day)
        # By when it was rated, or a complaint about last week's answer would never be listed.
        rated = (
            select(ratings.c.answer)
            .filter_by(space=space.name, up=False)
            .where(ratings.c.created_at.between(start, end))
        )
        failed = (
            select(answers.c.id)
            .filter_by(space=space.name, status=Status.FAILED)
            .where(answers.c.created_at.between(start, end), answers.c.origin != AnswerOrigin.FILE)
        )
        disliked = {id: False for (id,) in await self.store.all(rated.order_by(ratings.c.created_at.desc()))}
        listed = disliked | {id: True for (id,) in await self.store.all(failed.order_by(answers.c.created_at.desc()))}
        troubles = tuple(Trouble(id, None, has_failed) for id, has_failed in listed.items())[:MOST_TROUBLES]
        waiting = await self.activity.open_reviews(space.name)
        return Digest(
            space.name,
            first_day,
            await self._week(space, first_day),
            await self._week(space, first_day - timedelta(7)),
            len(waiting),
            self.store.now() - waiting[0].created_at if waiting else 0,
            troubles,
            len(listed) - len(troubles),
            next(iter(await self.evaluations.latest_whole(space.name, end + 86400)), None),
        )

    async def _quoting(self, digest: Digest, exposed_in: str | None) -> Digest:
        query = select(answers.c.id, answers.c.question).where(
            answers.c.id.in_([each.answer for each in digest.troubles])
        )
        questions = {
            row.id: row.question if await self._may_quote(row.id, exposed_in) else None
            for row in await self.store.all(query)
        }
        kept = (replace(each, question=questions[each.answer]) for each in digest.troubles if each.answer in questions)
        return replace(digest, troubles=tuple(kept))

    async def _may_quote(self, answer: int, exposed_in: str | None) -> bool:
        if exposed_in is None:
            return True
        place = await self.outbox.place_of(message_key(answer))
        return bool(
            place and await self.managers.may_repeat(await self.gate.directory.channel(place.channel), exposed_in)
        )

    async def _week(self, space: Space, first_day: date) -> Week:
        midnights = _midnights(space, first_day)
        asked = await self.store.all(
            select(answers.c.created_at, answers.c.asker, answers.c.seconds, answers.c.tokens, answers.c.status)
            .where(answers.c.space == space.name, answers.c.origin == AnswerOrigin.ASKED)
            .where(answers.c.created_at >= midnights[0], answers.c.created_at < midnights[-1])
        )
        rated = await self.store.all(
            select(ratings.c.up).where(
                ratings.c.space == space.name,
                ratings.c.created_at >= midnights[0],
                ratings.c.created_at < midnights[-1],
            )
        )
        questions = [row for row in asked if row.status != Status.IGNORED]
        days = [bisect_right(midnights, row.created_at) - 1 for row in questions]
        times = [row.seconds for row in questions if row.seconds is not None]
        positive = sum(row.up for row in rated)
        return Week(
            tuple(map(days.count, range(7))),
            len({row.asker for row in questions}),
            positive,
            len(rated) - positive,
            median(times) if times else None,
            sum(row.tokens for row in asked),
        )


def _midnights(space: Space, first_day: date) -> list[float]:
    zone = ZoneInfo(space.spec.timezone)
    return [datetime.combine(first_day + timedelta(days), time(), zone).timestamp() for days in range(8)]
