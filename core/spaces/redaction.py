"""Takes the results out of review cards and digests once someone who is no manager can read them."""

from collections.abc import Sequence
from dataclasses import dataclass

from sqlalchemy import ColumnElement, select

from core.access import Gate
from core.jobs.chores import TICK_SECONDS, carrying_on
from core.jobs.outbox import Outbox
from core.jobs.payloads import JobPayload
from core.jobs.queue import Job, Priority, Queue
from core.spaces.revisions import Spaces
from core.store.database import Record, Store
from core.store.tables import messages, revisions, spaces

# Long enough that a late tick still sees the change.
JUST_CHANGED_SECONDS = 4 * TICK_SECONDS

_CONFIDENTIAL = messages.c.confidential.is_(True)


class RedactChannel(JobPayload):
    """Look again at the cards in a channel that someone has joined, or that was opened to all."""

    kind = "redact"
    channel: str
    person: str | None


@dataclass
class Redaction:
    """Redacts what was sent for managers alone, once someone joins its channel or stops being a manager.

    Slack's events and changes to a space are acted on first. The sweep finds what no event announces, such as a
    manager leaving a user group.
    """

    store: Store
    queue: Queue
    outbox: Outbox
    gate: Gate
    spaces: Spaces

    async def channel_opened(self, channel: str, to: str | None = None) -> None:
        """The person has joined the channel. With nobody named, it was made public or shared."""
        if await self._confidential_channels(messages.c.channel == channel):
            async with self.store.write() as transaction:
                await self.queue.add(transaction, RedactChannel(channel=channel, person=to))

    async def redact_opened(self, job: Job[RedactChannel]) -> None:
        """It goes by the event, since this replica's list of the members may be older."""
        person = job.payload.person
        for destination in await self._confidential_channels(messages.c.channel == job.payload.channel):
            spec = (await self.spaces.get(destination.space)).spec
            if person is None or await self.gate.is_other_than_manager(person, spec):
                await self._redact(destination)

    async def check_changed_spaces(self) -> None:
        """A space that has just changed may have lost a manager, and need not wait for its turn in the sweep."""
        latest = (revisions.c.space == spaces.c.name) & (revisions.c.number == spaces.c.revision)
        is_recent = revisions.c.created_at > self.store.now() - JUST_CHANGED_SECONDS
        changed = select(spaces.c.name).join(revisions, latest).where(is_recent)
        await self._check(await self._confidential_channels(messages.c.space.in_(changed)))

    async def sweep(self) -> None:
        await self._check(await self._confidential_channels())

    async def _check(self, destinations: Sequence[Record]) -> None:
        for destination in destinations:
            with carrying_on(f"Checking who reads the cards of {destination.space}"):
                if not self.gate.is_dm(destination.channel):
                    await self.gate.directory.joined_channels()  # One call, instead of one for each channel.
                spec = (await self.spaces.get(destination.space)).spec
                if not await self.gate.only_managers_read(spec, destination.channel):
                    await self._redact(destination)

    async def _confidential_channels(self, *conditions: ColumnElement[bool]) -> Sequence[Record]:
        """Each space and channel that has a message for managers alone."""
        destinations = select(messages.c.space, messages.c.channel).where(_CONFIDENTIAL, *conditions)
        return await self.store.all(destinations.distinct().order_by(messages.c.space, messages.c.channel))

    async def _redact(self, destination: Record) -> None:
        there = messages.c.space == destination.space, messages.c.channel == destination.channel
        async with self.store.write() as transaction:
            await self.outbox.touch_all(
                transaction, _CONFIDENTIAL, *there, priority=Priority.BACKGROUND, confidential=False
            )
