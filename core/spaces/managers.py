"""Getting a message to a space's managers: in its review channel, or else by DM."""

import logging
from dataclasses import dataclass
from typing import Any

from core.access import EVERYONE, Action, Actor, Channel, Gate, NoDirectMessages, Role, is_dm, is_group
from core.jobs.outbox import Destination, Outbox, Undeliverable
from core.jobs.queue import Job, Priority, Queue
from core.jobs.slots import in_background
from core.spaces.revisions import Spaces
from core.spaces.spec import SpaceSpec
from core.store.database import Store, Transaction

log = logging.getLogger(__name__)

MOST_DMS = 20


@dataclass
class Managers:
    store: Store
    queue: Queue
    outbox: Outbox
    gate: Gate
    spaces: Spaces

    async def tell(
        self,
        transaction: Transaction,
        space: str,
        key: str,
        kind: str,
        subject: dict[str, Any],
        *,
        conversation: str | None = None,
        channels: list[str] | None = None,
    ) -> None:
        """Telling the same key again adds nothing."""
        envelope = {"space": space, "key": key, "kind": kind, "conversation": conversation}
        payload = {"subject": subject | envelope, "channels": channels}
        # Every space's digest may fall due at the same moment.
        priority = Priority.BACKGROUND if in_background() else Priority.ANSWER
        await self.queue.add(transaction, "tell_managers", payload, priority=priority)

    async def deliver(self, job: Job) -> None:
        subject = job.payload["subject"]
        spec = (await self.spaces.get(subject["space"])).spec
        channels = job.payload["channels"] or await self.review_channel(spec) or await self.dms(spec)
        if not channels:
            log.warning("%s has no review channel that I can post in, and no manager to send a DM to.", spec.name)
        for channel in channels:
            confidential = await self.gate.only_managers_read(spec, channel)
            async with self.store.write() as transaction:
                await self.outbox.add(
                    transaction,
                    f"{subject['key']}:{channel}",
                    Destination(channel),
                    subject["kind"],
                    subject,
                    priority=job.priority,
                    conversation=subject["conversation"],
                    space=spec.name,
                    confidential=confidential,
                )

    async def fall_back_to_dms(self, subject: dict[str, Any], _: Undeliverable) -> None:
        if subject["sent_version"] or is_dm(subject["channel"]):
            return  # They have had it, or this was the fallback.
        if dms := await self.dms((await self.spaces.get(subject["space"])).spec):
            async with self.store.write() as transaction:
                await self.queue.add(transaction, "tell_managers", {"subject": subject, "channels": dms})

    async def in_confidence(self, subject: dict[str, Any]) -> bool:
        """Whether a message that was meant for managers alone still reaches nobody else."""
        spec = (await self.spaces.get(subject["space"])).spec
        return bool(subject["confidential"]) and await self.gate.only_managers_read(spec, subject["channel"])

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
