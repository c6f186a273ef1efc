"""The weekly digest: a space's week, set against the week before."""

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
from core.monitoring.activity import DAY_SECONDS, Activity
from core.spaces.dataset import Space
from core.spaces.managers import Managers, ManagersSubject
from core.spaces.revisions import Spaces
from core.store.database import Store, Transaction
from core.store.tables import answers, messages, ratings

MOST_TROUBLES = 8
CAUGHT_UP_WEEKS = 8  # After a long stop, the digests of up to so many weeks are still sent.
WEEK_DAYS = 7


@dataclass(frozen=True)
class Week:
    """The figures of seven days. The field names are stored."""

    by_day: tuple[int, ...]  # How many questions were asked.
    users: int
    positive: int
    negative: int
    seconds: float | None  # The median time of an answer.
    tokens: int

    @property
    def messages(self) -> int:
        return sum(self.by_day)


@dataclass(frozen=True)
class Trouble:
    """An answer that failed, or was rated wrong. The field names are stored."""

    answer: int
    question: str | None  # None where it may not be repeated
    failed: bool


@dataclass(frozen=True)
class Digest:
    """All that a digest shows. The field names are stored."""

    space: str
    first_day: date
    week: Week
    week_before: Week
    open_reviews: int
    oldest_review_seconds: float
    troubles: tuple[Trouble, ...]
    more_troubles: int  # How many are not listed.
    run: Run | None  # The latest full benchmark run.


class DigestSubject(ManagersSubject):
    """A digest, with its figures as they were when it was sent."""

    kind = "digest"
    digest: Digest


@dataclass
class Digests:
    """Makes digests, and sends them to a space's managers each week or on request."""

    store: Store
    outbox: Outbox
    gate: Gate
    once: Once
    spaces: Spaces
    managers: Managers
    evaluations: Evaluations
    activity: Activity

    async def now(self, actor: Actor, name: str) -> Digest:
        """The digest of the last seven days, today included."""
        space = await self.spaces.open(actor, Action.MONITOR, name)
        return await self._with_questions(await self._digest_to_today(space), exposed_in=None)

    async def send(self, actor: Actor, name: str, channel: str, key: str) -> bool:
        """Send the digest of the last seven days. Returns True if it goes to this channel, and False if by DM."""
        space = await self.spaces.open(actor, Action.MONITOR, name)
        is_review_channel = channel in await self.managers.review_channel(space.spec)
        recipient = channel if is_review_channel else await self.gate.directory.dm(actor.id)
        subject = DigestSubject(space=name, key=f"digest:{key}", digest=await self._digest_to_today(space))
        async with self.store.write() as transaction:
            await self.managers.tell(transaction, subject, [recipient])
        return is_review_channel

    async def send_due(self) -> None:
        """Send each weekly digest that is due and has not been sent."""
        for space in await self.spaces.all():
            with carrying_on(f"The digest of {space.name}"):
                await self._send_due(space)

    async def show(self, subject: DigestSubject, delivery: Delivery) -> Digest:
        """Load a digest, for the outbox. Its figures are as they were sent, and its questions are looked up afresh."""
        exposed_in = None if await self.managers.in_confidence(subject, delivery) else delivery.channel
        return await self._with_questions(subject.digest, exposed_in)

    async def forget(self, transaction: Transaction, conversation: Conversation) -> None:
        """Update the digests that may quote a deleted conversation."""
        may_be_listed = (answers.c.rating != "none") | (answers.c.status == Status.FAILED)
        earliest = select(func.min(answers.c.created_at)).filter_by(conversation=conversation.id).where(may_be_listed)
        if asked_at := (await transaction.execute(earliest)).scalar():
            await self.outbox.touch_all(
                transaction,
                messages.c.space == conversation.space,
                messages.c.kind == DigestSubject.kind,
                messages.c.created_at >= asked_at,
            )

    async def _send_due(self, space: Space) -> None:
        spec = space.spec
        created_at = await self.spaces.created_at(space.name)
        latest = last_due(self.store.now(), spec.timezone, spec.digest.day, spec.digest.time)
        for weeks_ago in reversed(range(CAUGHT_UP_WEEKS)):
            due = latest - timedelta(weeks=weeks_ago)
            # By calendar week, so that changing the day or the zone does not bring a second one.
            key = f"digest:{space.name}:{due:%G-%V}"
            if due.timestamp() < created_at or await self.once.is_taken(key):
                continue
            digest = await self._digest(space, first_day=due.date() - timedelta(weeks=1))
            # Of the weeks missed during a long stop, those in which nothing happened are not news.
            is_news = weeks_ago == 0 or digest.week.messages > 0
            async with self.store.write() as transaction:
                if await self.once.take(transaction, key) and is_news:
                    await self.managers.tell(transaction, DigestSubject(space=space.name, key=key, digest=digest))

    async def _digest_to_today(self, space: Space) -> Digest:
        today = datetime.fromtimestamp(self.store.now(), ZoneInfo(space.spec.timezone)).date()
        return await self._digest(space, first_day=today - timedelta(days=WEEK_DAYS - 1))

    async def _digest(self, space: Space, first_day: date) -> Digest:
        """Make a digest. Its troubles have no questions, since it is stored and a question may be deleted."""
        start, *_, end = _midnights(space, first_day)
        troubles = await self._troubles(space, start, end)
        listed = tuple(troubles[:MOST_TROUBLES])
        open_reviews = await self.activity.open_reviews(space.name)
        return Digest(
            space=space.name,
            first_day=first_day,
            week=await self._week(space, first_day),
            week_before=await self._week(space, first_day - timedelta(weeks=1)),
            open_reviews=len(open_reviews),
            oldest_review_seconds=self.store.now() - open_reviews[0].created_at if open_reviews else 0,
            troubles=listed,
            more_troubles=len(troubles) - len(listed),
            run=await self.evaluations.latest_full_run(space.name, before=end + DAY_SECONDS),
        )

    async def _troubles(self, space: Space, start: float, end: float) -> list[Trouble]:
        """The answers that were rated wrong in a period, then those that failed in it. Each once, the newest first."""
        # By when it was rated, or a complaint about last week's answer would never be listed.
        rated_wrong = (
            select(ratings.c.answer)
            .filter_by(space=space.name, up=False)
            .where(ratings.c.created_at.between(start, end))
            .order_by(ratings.c.created_at.desc())
        )
        failed = (
            select(answers.c.id)
            .filter_by(space=space.name, status=Status.FAILED)
            .where(answers.c.created_at.between(start, end), answers.c.origin != AnswerOrigin.FILE)
            .order_by(answers.c.created_at.desc())
        )
        troubles = {}
        for rating in await self.store.all(rated_wrong):
            troubles[rating.answer] = Trouble(rating.answer, question=None, failed=False)
        for answer in await self.store.all(failed):
            troubles[answer.id] = Trouble(answer.id, question=None, failed=True)
        return list(troubles.values())

    async def _with_questions(self, digest: Digest, exposed_in: str | None) -> Digest:
        """Fill in the troubles' questions, and drop the deleted. `exposed_in` is a channel not for managers alone."""
        ids = [trouble.answer for trouble in digest.troubles]
        rows = await self.store.all(select(answers.c.id, answers.c.question).where(answers.c.id.in_(ids)))
        questions = {row.id: row.question for row in rows}
        troubles = []
        for trouble in digest.troubles:
            if trouble.answer in questions:
                may_quote = await self._may_quote(trouble.answer, exposed_in)
                troubles.append(replace(trouble, question=questions[trouble.answer] if may_quote else None))
        return replace(digest, troubles=tuple(troubles))

    async def _may_quote(self, answer: int, exposed_in: str | None) -> bool:
        if exposed_in is None:
            return True
        destination = await self.outbox.destination_of(message_key(answer))
        if destination is None:
            return False
        asked_in = await self.gate.directory.channel(destination.channel)
        return await self.managers.may_repeat(asked_in, exposed_in)

    async def _week(self, space: Space, first_day: date) -> Week:
        midnights = _midnights(space, first_day)
        start, *_, end = midnights
        heard = await self.store.all(
            select(answers.c.created_at, answers.c.asker, answers.c.seconds, answers.c.tokens, answers.c.status)
            .where(answers.c.space == space.name, answers.c.origin == AnswerOrigin.ASKED)
            .where(answers.c.created_at >= start, answers.c.created_at < end)
        )
        rated = await self.store.all(
            select(ratings.c.up)
            .where(ratings.c.space == space.name)
            .where(ratings.c.created_at >= start, ratings.c.created_at < end)
        )
        questions = [row for row in heard if row.status != Status.IGNORED]
        day_numbers = [bisect_right(midnights, row.created_at) - 1 for row in questions]
        times = [row.seconds for row in questions if row.seconds is not None]
        positive = sum(rating.up for rating in rated)
        return Week(
            by_day=tuple(day_numbers.count(day) for day in range(WEEK_DAYS)),
            users=len({row.asker for row in questions}),
            positive=positive,
            negative=len(rated) - positive,
            seconds=median(times) if times else None,
            tokens=sum(row.tokens for row in heard),  # A message that was ignored cost tokens too.
        )


def _midnights(space: Space, first_day: date) -> list[float]:
    """The eight midnights that bound seven days in the space's time zone, where a day may have 23 or 25 hours."""
    zone = ZoneInfo(space.spec.timezone)
    days = [first_day + timedelta(days=number) for number in range(WEEK_DAYS + 1)]
    return [datetime.combine(day, time(), zone).timestamp() for day in days]
