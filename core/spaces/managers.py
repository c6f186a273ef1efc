"""Getting a message to a space's managers: in its review channel, or else by DM."""

import logging
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from core.access import EVERYONE, Action, Actor, Channel, Gate, NoDirectMessages, Role, is_group
from core.jobs.outbox import Delivery, Destination, Notice, Outbox, Undeliverable
from core.jobs.payloads import JobPayload, MessageSubject
from core.jobs.queue import Job, Priority, Queue
from core.jobs.slots import in_background
from core.spaces.revisions import Spaces
from core.spaces.spec import SpaceSpec
from core.store.database import Store, Transaction

log = logging.getLogger(__name__)

# Each DM takes calls that Slack limits to about 50 a minute, and a group of managers may have hundreds.
MOST_DMS = 20


class ManagersSubject(MessageSubject):
    """A message for a space's managers. It can be sent again by DM, so it keeps its own address."""

    space: str
    key: str  # Telling the same key again adds nothing.
    conversation: str | None = None


class TellManagers(JobPayload):
    """Find where a space's managers can be reached, and add a message there."""

    kind = "tell_managers"
    subject: dict[str, Any]  # A ManagersSubject as it is stored, and its kind.
    channels: tuple[str, ...] | None  # None leaves the choice to the job.


class ManagersNotice(ManagersSubject):
    """A plain text for the managers."""

    kind = Notice.kind
    text: str


@dataclass
class Managers:
    """Finds a space's managers, and sends them messages."""

    store: Store
    queue: Queue
    outbox: Outbox
    gate: Gate
    spaces: Spaces

    async def tell(
        self, transaction: Transaction, subject: ManagersSubject, channels: Sequence[str] | None = None
    ) -> None:
        """Send a message to these channels, or else to the review channel, or else to each manager by DM."""
        stored = {**subject.stored(), "kind": subject.kind}
        job = TellManagers(subject=stored, channels=tuple(channels) if channels else None)
        # Every space's digest may fall due at the same moment.
        priority = Priority.BACKGROUND if in_background() else Priority.ANSWER
        await self.queue.add(transaction, job, priority=priority)

    async def deliver(self, job: Job[TellManagers]) -> None:
        """Add the message to the outbox, once for each channel that is to get it."""
        stored = job.payload.subject
        address = ManagersSubject.model_validate(stored)
        subject = self.outbox.read_subject(stored["kind"], stored)
        spec = (await self.spaces.get(address.space)).spec
        channels = job.payload.channels or await self.review_channel(spec) or await self._dms_instead(spec)
        if not channels:
            log.warning("%s has no review channel that I can post in, and no manager to send a DM to.", spec.name)
        for channel in channels:
            confidential = await self.gate.only_managers_read(spec, channel)
            async with self.store.write() as transaction:
                await self.outbox.add(
                    transaction,
                    f"{address.key}:{channel}",
                    Destination(channel),
                    subject,
                    priority=job.priority,
                    conversation=address.conversation,
                    space=spec.name,
                    confidential=confidential,
                )

    async def fall_back_to_dms(self, subject: ManagersSubject, delivery: Delivery, _: Undeliverable) -> None:
        """Send by DM what the review channel would not take."""
        if delivery.sent_version or self.gate.is_dm(delivery.channel):
            return  # They have had it, or this was the fallback.
        spec = (await self.spaces.get(subject.space)).spec
        if dms := await self._dms_instead(spec):
            async with self.store.write() as transaction:
                await self.tell(transaction, subject, dms)

    async def in_confidence(self, subject: ManagersSubject, delivery: Delivery) -> bool:
        """Whether a message that was meant for managers alone still reaches nobody else."""
        spec = (await self.spaces.get(subject.space)).spec
        return delivery.confidential and await self.gate.only_managers_read(spec, delivery.channel)

    async def may_repeat(self, source: Channel, channel: str) -> bool:
        """Whether all who read the channel could also have read a question where it was asked."""
        return source.public and not (await self.gate.directory.channel(channel)).external

    async def review_channel(self, spec: SpaceSpec) -> list[str]:
        """The review channel's id, in a list that is empty if the bot may not post there."""
        if spec.review_channel is None:
            return []
        if spec.review_channel.startswith("#"):
            joined = await self.gate.directory.joined_channels()
            found = [each for each in joined if await self.gate.refers_to(spec, spec.review_channel, each)]
        else:
            found = [await self.gate.directory.channel(spec.review_channel)]
        return [each.id for each in found if each.joined and (spec.allow_shared_channels or not each.external)]

    async def people(self, spec: SpaceSpec) -> list[str]:
        """The managers who get DMs."""
        return await self._first_active(spec, MOST_DMS)

    async def _first_active(self, spec: SpaceSpec, most: int) -> list[str]:
        """The first active managers, in the order in which the space names them."""
        active: list[str] = []
        for person in await self._named_as_managers(spec):
            if len(active) == most:
                break
            if await self.gate.allows(Actor(person), Action.REVIEW, spec):
                active.append(person)
        return active

    async def dms(self, spec: SpaceSpec) -> list[str]:
        """The DM channel of each of `people`."""
        channels = []
        for person in await self.people(spec):
            try:
                channels.append(await self.gate.directory.dm(person))
            except NoDirectMessages:
                log.warning("Slack opens no DM with %s, a manager of %s.", person, spec.name)
        return channels

    async def _named_as_managers(self, spec: SpaceSpec) -> list[str]:
        """The id of everyone whom the space makes a manager: by id, by email or through a group."""
        directory = self.gate.directory
        named = []
        for holder in spec.access.holders(Role.MANAGE):
            if is_group(holder):
                named += sorted(await directory.group(holder))
            elif "@" in holder:
                if person := await directory.with_email(holder):
                    named.append(person)
            elif holder != EVERYONE:
                named.append(holder)
        return list(dict.fromkeys(named))

    async def _dms_instead(self, spec: SpaceSpec) -> list[str]:
        """The DMs that stand in for a review channel. If they leave managers out, those who get them are told."""
        channels = await self.dms(spec)
        if len(await self._first_active(spec, MOST_DMS + 1)) <= MOST_DMS:
            return channels
        text = (
            f"{spec.name} has more than {MOST_DMS} managers, and only the first {MOST_DMS} get my direct messages. "
            "To reach them all, choose a review channel with /askwell access, and invite me to it."
        )
        log.warning(text)
        revision = (await self.spaces.get(spec.name)).revision  # Said once, and again when the space changes.
        async with self.store.write() as transaction:
            for channel in channels:
                key = f"managers-left-out:{spec.name}:{revision}:{channel}"
                await self.outbox.tell(transaction, key, Destination(channel), Notice(text))
        return channels
