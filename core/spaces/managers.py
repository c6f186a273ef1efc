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
        stored = job.payload.subject
        address = ManagersSubject.model_validate(stored)
        subject = self.outbox.read_subject(stored["kind"], stored)
        spec = (await self.spaces.get(address.space)).spec
        channels = job.payload.channels or await self.review_channel(spec) or await self.dms(spec)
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
        if dms := await self.dms((await self.spaces.get(subject.space)).spec):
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
        """Its id, if the bot may post there."""
        if spec.review_channel is None:
            return []
        if spec.review_channel.startswith("#"):
            joined = await self.gate.directory.joined_channels()
            found = [each for each in joined if await self.gate.refers_to(spec, spec.review_channel, each)]
        else:
            found = [await self.gate.directory.channel(spec.review_channel)]
        return [each.id for each in found if each.joined and (spec.allow_shared_channels or not each.external)]

    async def people(self, spec: SpaceSpec) -> list[str]:
        directory, named = self.gate.directory, []
        for holder in spec.access.holders(Role.MANAGE):
            if is_group(holder):
                named += sorted(await directory.group(holder))
            elif holder != EVERYONE:
                named += filter(None, [await directory.with_email(holder) if "@" in holder else holder])
        return [
            id for id in list(dict.fromkeys(named))[:MOST_DMS] if await self.gate.allows(Actor(id), Action.REVIEW, spec)
        ]

    async def dms(self, spec: SpaceSpec) -> list[str]:
        channels = []
        for person in await self.people(spec):
            try:
                channels.append(await self.gate.directory.dm(person))
            except NoDirectMessages:
                log.warning("Slack opens no DM with %s, a manager of %s.", person, spec.name)
        return channels
