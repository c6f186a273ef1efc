"""When a space's rules change, takes from Slack the results that they no longer allow, and puts back those they do."""

from dataclasses import dataclass

from sqlalchemy import select

from core.access import Actor, Gate
from core.conversations.records import PROVENANCE_COLUMNS, Records, message_key, message_key_of, provenance_of
from core.errors import Unavailable
from core.jobs.outbox import Outbox
from core.jobs.queue import Job, Priority
from core.spaces.dataset import Space
from core.spaces.provenance import ResultAccess
from core.spaces.revisions import ReviewResults, Spaces
from core.store.database import Record, Store
from core.store.tables import answers, messages

ANSWERS_PER_JOB = 200


@dataclass
class AnswerWithholder:
    store: Store
    outbox: Outbox
    gate: Gate
    spaces: Spaces
    records: Records
    results: ResultAccess

    async def audience_of(self, space: Space, asker: str, channel: str) -> Space:
        """The space as those who read an answer's message may see it: in a DM the asker, and elsewhere anyone."""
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
                audience = await self.audience_of(space, row.asker, row.channel)
                withheld = not await self.results.decide(audience, provenance_of(row))
            except Unavailable as error:
                outage = error  # The others need not wait for this one.
                continue
            if withheld != row.withheld:
                await self._rewrite(row, withheld)
        if job.attempt == 1 or not outage:
            await self._go_on(space, rows)
        if outage:
            raise outage

    async def _go_on(self, space: Space, rows: list[Record]) -> None:
        """Queue the next page. After the last, the messages that carry their own provenance are looked at again."""
        async with self.store.write() as transaction:
            if len(rows) == ANSWERS_PER_JOB:
                await self.spaces.review_results(transaction, space.name, before=rows[-1].id)
                return
            others = messages.c.space == space.name, messages.c.kind.in_(["file", "analysis", "proposal"])
            await self.outbox.touch_all(transaction, *others, messages.c.version > 0)

    async def _page(self, space: Space, before: int | None) -> list[Record]:
        listed = answers.c.id, answers.c.conversation, answers.c.asker, answers.c.withheld, messages.c.channel
        query = (
            select(*listed, *PROVENANCE_COLUMNS)
            .join_from(answers, messages, messages.c.key == message_key_of(answers.c.id))
            .where(answers.c.space == space.name, answers.c.revision.is_not(None))
        )
        if before:
            query = query.where(answers.c.id < before)
        return list(await self.store.all(query.order_by(answers.c.id.desc()).limit(ANSWERS_PER_JOB)))

    async def _rewrite(self, row: Record, withheld: bool) -> None:
        async with self.store.write() as transaction:
            # A refresh may have stored a new result meanwhile.
            if not await self.records.mark(transaction, row.id, answers.c.revision == row.revision, withheld=withheld):
                return
            await self.outbox.touch(transaction, message_key(row.id), Priority.BACKGROUND)
            await self.outbox.touch_cards(transaction, row.conversation)
            if withheld:
                # A CSV that was stored with no provenance of its own goes with any answer of its conversation.
                files = messages.c.conversation == row.conversation, messages.c.kind == "file"
                await self.outbox.touch_all(transaction, *files, messages.c.space.is_(None), subject={})
