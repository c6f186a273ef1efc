"""Forgetting old conversations and results, when the operator has set a term for them."""

from dataclasses import dataclass, replace

from sqlalchemy import delete, exists, func, select

from core.answers.outcome import Outcome, Status
from core.conversations.privacy import Privacy
from core.conversations.records import Answer, Conversation, Records, ReviewState
from core.conversations.uploads import Uploads
from core.errors import NotFound
from core.jobs.outbox import Outbox
from core.settings import Settings
from core.store.database import Store
from core.store.tables import answers, citations, conversations, evidence, inbox, messages, proposals

DAY = 86400
# For each tick, so that a first sweep of years does not hold up the other chores.
BATCH = 500
EXPIRED = "This result is no longer stored."


@dataclass
class Retention:
    settings: Settings
    store: Store
    outbox: Outbox
    records: Records
    privacy: Privacy
    uploads: Uploads

    async def expire(self) -> None:
        expired = 0
        if days := self.settings.askwell_conversation_days:
            expired += await self._expire_conversations(self.store.now() - days * DAY)
        if days := self.settings.askwell_result_days:
            expired += await self._expire_results(self.store.now() - days * DAY)
        if expired:
            await self.store.scrub()

    async def _expire_conversations(self, before: float) -> int:
        """What was posted in the thread stays, under Slack's own retention. Review cards go."""
        in_use = (answers.c.created_at >= before) | (answers.c.verdict == ReviewState.REQUESTED)
        cited = citations.c.conversation == conversations.c.id, proposals.c.analysis == citations.c.analysis
        idle = (
            conversations.c.created_at < before,
            ~exists().where(answers.c.conversation == conversations.c.id, in_use),
            # Such as a verdict, which must reach the asker first.
            ~exists().where(messages.c.conversation == conversations.c.id, messages.c.created_at >= before),
            ~exists().where(*cited, proposals.c.state.in_(["testing", "open"])),
        )
        rows = await self.store.all(select(conversations).where(*idle).limit(BATCH))
        for row in rows:
            async with self.store.write() as transaction:
                still_idle = select(conversations.c.id).filter_by(id=row.id).where(*idle).with_for_update()
                if (await transaction.execute(still_idle)).first():
                    await self.privacy.erase(transaction, Conversation(*row))
                    await self.outbox.touch_cards(transaction, row.id)
                    others = messages.c.conversation == row.id, messages.c.kind != "card"
                    await transaction.execute(delete(messages).where(*others))
        async with self.store.write() as transaction:
            await transaction.execute(delete(inbox).where(inbox.c.chooser.is_not(None), inbox.c.created_at < before))
        return len(rows)

    async def _expire_results(self, before: float) -> int:
        old = answers.c.expired.is_(False), func.coalesce(answers.c.ran_at, answers.c.created_at) < before
        rows = await self.store.all(select(answers.c.id).where(*old).limit(BATCH))
        for row in rows:
            try:
                answer = await self.records.answer(row.id)
            except NotFound:
                continue
            async with self.store.write() as transaction:
                if not await self.records.update_answer(transaction, answer.id, *old, expired=True):
                    continue  # It was refreshed just now.
                await self.records.save_outcome(transaction, answer.id, _emptied(answer), expired=True)
                if research := answer.research:
                    findings = tuple(replace(each, outcome=_without_data(each.outcome)) for each in research.findings)
                    await self.records.save_research(transaction, answer.id, replace(research, findings=findings))
        async with self.store.write() as transaction:
            await transaction.execute(delete(evidence).where(evidence.c.created_at < before))
        return len(rows) + await self.uploads.expire(before)


def _emptied(answer: Answer) -> Outcome:
    outcome = answer.outcome
    if outcome.result:
        return replace(_without_data(outcome), text=f"{EXPIRED} Refresh data runs its query again.")
    quotes_data = outcome.status is Status.FAILED or (answer.research and outcome.status is Status.ANSWERED)
    return _without_data(outcome) if quotes_data else outcome


def _without_data(outcome: Outcome) -> Outcome:
    """The words go too, since they quote the figures."""
    return replace(outcome, text=EXPIRED, result=None, chart=None, notes=())
