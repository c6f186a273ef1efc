"""When a space's rules change, takes from Slack the results that they no longer allow, and puts back those they do."""

from dataclasses import dataclass

from sqlalchemy import select

from core.access import Actor, Gate
from core.conversations.records import PROVENANCE_COLUMNS, Records, message_key, message_key_of, provenance_of
from core.errors import Unavailable
from core.jobs.outbox import Outbox
from core.jobs.queue import Job, Priority
from core.spaces.dataset import Space
from core.spaces.provenance import Provenance, ResultAccess
from core.spaces.revisions import ReviewResults, Spaces
from core.store.database import Record, Store
from core.store.tables import answers, messages

ANSWERS_PER_JOB = 200
KINDS_WITH_OWN_PROVENANCE = ("file", "analysis", "proposal")


@dataclass
class AnswerWithholder:
    """Decides whether a message may show a result, and goes through the posted answers when the rules change."""

    store: Store
    outbox: Outbox
    gate: Gate
    spaces: Spaces
    records: Records
    results: ResultAccess

    async def readers_may_see(self, space: Space, asker: str, channel: str, provenance: Provenance) -> bool:
        """Whether those who read a message may see its result: in a DM the asker, and elsewhere anyone.

        Raises Unavailable when only the data can tell, and it is out of reach.
        """
        return await self.results.decide(await self.as_readers_see(space, asker, channel), provenance)

    async def as_readers_see(self, space: Space, asker: str, channel: str) -> Space:
        """The space as those who read a message may see it."""
        if not self.gate.is_dm(channel):
            return space
        return space.restricted_to(await self.gate.visibility(Actor(asker), space.spec))

    async def review_answers(self, job: Job[ReviewResults]) -> None:
        """Look at one page of a space's answers, the newest first, and queue a job for the next page."""
        space = await self.spaces.get(job.payload.space)
        rows = await self._page(space, job.payload.before)
        outage = None
        for row in rows:
            try:
                withheld = not await self.readers_may_see(space, row.asker, row.channel, provenance_of(row))
            except Unavailable as error:
                outage = error  # The others need not wait for this one.
                continue
            if withheld != row.withheld:
                await self._set_withheld(row, withheld)
        if job.attempt == 1 or not outage:
            await self._queue_what_follows(space, rows)
        if outage:
            raise outage

    async def _queue_what_follows(self, space: Space, rows: list[Record]) -> None:
        """Queue the next page. After the last, the messages that carry their own provenance are looked at again."""
        async with self.store.write() as transaction:
            if len(rows) == ANSWERS_PER_JOB:
                await self.spaces.review_results(transaction, space.name, before=rows[-1].id)
                return
            await self.outbox.touch_all(
                transaction,
                messages.c.space == space.name,
                messages.c.kind.in_(KINDS_WITH_OWN_PROVENANCE),
                messages.c.version > 0,
            )

    async def _page(self, space: Space, before: int | None) -> list[Record]:
        columns = answers.c.id, answers.c.conversation, answers.c.asker, answers.c.withheld, messages.c.channel
        query = (
            select(*columns, *PROVENANCE_COLUMNS)
            .join_from(answers, messages, messages.c.key == message_key_of(answers.c.id))
            .where(answers.c.space == space.name, answers.c.revision.is_not(None))
        )
        if before:
            query = query.where(answers.c.id < before)
        return list(await self.store.all(query.order_by(answers.c.id.desc()).limit(ANSWERS_PER_JOB)))

    async def _set_withheld(self, row: Record, withheld: bool) -> None:
        not_refreshed_meanwhile = answers.c.revision == row.revision
        async with self.store.write() as transaction:
            if not await self.records.update_answer(transaction, row.id, not_refreshed_meanwhile, withheld=withheld):
                return
            await self.outbox.touch(transaction, message_key(row.id), Priority.BACKGROUND)
            await self.outbox.touch_cards(transaction, row.conversation)
            if withheld:
                # A CSV that was stored with no provenance of its own goes with any answer of its conversation.
                await self.outbox.touch_all(
                    transaction,
                    messages.c.conversation == row.conversation,
                    messages.c.kind == "file",
                    messages.c.space.is_(None),
                    subject={},
                )
