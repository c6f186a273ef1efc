"""Forgetting old conversations and results, when the operator has set a term for them."""

from dataclasses import dataclass, replace

from sqlalchemy import ColumnElement, delete, exists, func, select

from core.answers.agent.findings import Research, ResearchFinding
from core.answers.outcome import Doubt, Failure, Outcome, Query, Status
from core.conversations.privacy import Privacy
from core.conversations.records import Conversation, Records, ReviewState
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
EXPIRED_STEP = "This step's question is no longer stored."
EXPIRED_REPAIR = "I changed what the model wrote, and how is no longer stored. Regenerate asks the question afresh."
EXPIRED_DOUBT = Doubt("expired", "I had a doubt about this query, and why is no longer stored. Regenerate checks it.")


@dataclass
class Retention:
    """Applies ASKWELL_CONVERSATION_DAYS and ASKWELL_RESULT_DAYS."""

    settings: Settings
    store: Store
    outbox: Outbox
    records: Records
    privacy: Privacy
    uploads: Uploads

    async def expire(self) -> None:
        """Forget one batch of what is too old."""
        expired = 0
        if days := self.settings.askwell_conversation_days:
            expired += await self._expire_conversations(self.store.now() - days * DAY)
        if days := self.settings.askwell_result_days:
            expired += await self._expire_results(self.store.now() - days * DAY)
        if expired:
            await self.store.scrub()

    async def _expire_conversations(self, before: float) -> int:
        """Delete idle conversations. What was posted in a thread stays, under Slack's retention. Review cards go."""
        idle = _idle_since(before)
        rows = await self.store.all(select(conversations).where(*idle).limit(BATCH))
        for row in rows:
            await self._delete_if_still(idle, Conversation(*row))
        waited_too_long_for_a_space = inbox.c.chooser.is_not(None) & (inbox.c.created_at < before)
        async with self.store.write() as transaction:
            await transaction.execute(delete(inbox).where(waited_too_long_for_a_space))
        return len(rows)

    async def _delete_if_still(self, idle: list[ColumnElement[bool]], conversation: Conversation) -> None:
        still_idle = select(conversations.c.id).filter_by(id=conversation.id).where(*idle).with_for_update()
        all_but_cards = (messages.c.conversation == conversation.id) & (messages.c.kind != "card")
        async with self.store.write() as transaction:
            locked = await transaction.execute(still_idle)
            if locked.first():
                await self.privacy.erase(transaction, conversation)
                await self.outbox.touch_cards(transaction, conversation.id)
                await transaction.execute(delete(messages).where(all_but_cards))

    async def _expire_results(self, before: float) -> int:
        """Erase old results, the curator's evidence and shared files. Questions and SQL stay."""
        last_run = func.coalesce(answers.c.ran_at, answers.c.created_at)
        is_old = answers.c.expired.is_(False) & (last_run < before)
        rows = await self.store.all(select(answers.c.id).where(is_old).limit(BATCH))
        for row in rows:
            await self._empty_if_still(is_old, row.id)
        async with self.store.write() as transaction:
            await transaction.execute(delete(evidence).where(evidence.c.created_at < before))
        return len(rows) + await self.uploads.expire(before)

    async def _empty_if_still(self, is_old: ColumnElement[bool], answer_id: int) -> None:
        try:
            answer = await self.records.answer(answer_id)
        except NotFound:
            return
        async with self.store.write() as transaction:
            if not await self.records.update_answer(transaction, answer.id, is_old, expired=True):
                return  # It was refreshed just now.
            await self.records.save_outcome(transaction, answer.id, _emptied(answer.outcome), expired=True)
            if answer.research:
                await self.records.save_research(transaction, answer.id, _emptied_research(answer.research))


def _idle_since(moment: float) -> list[ColumnElement[bool]]:
    """The conditions that a conversation meets if nothing has happened in it since then, and nothing waits on it."""
    has_answer_in_use = exists().where(
        answers.c.conversation == conversations.c.id,
        (answers.c.created_at >= moment) | (answers.c.verdict == ReviewState.REQUESTED),
    )
    # Such as a manager's decision, which must reach the asker first.
    has_recent_message = exists().where(messages.c.conversation == conversations.c.id, messages.c.created_at >= moment)
    has_undecided_proposal = exists().where(
        citations.c.conversation == conversations.c.id,
        proposals.c.analysis == citations.c.analysis,
        proposals.c.state.in_(["testing", "open"]),
    )
    return [conversations.c.created_at < moment, ~has_answer_in_use, ~has_recent_message, ~has_undecided_proposal]


def _emptied(outcome: Outcome) -> Outcome:
    """The outcome without its result and without any words, since an error, a doubt or a note can quote a value.

    It names what stays, so that a field that is added to `Outcome` expires unless it is added here too.
    """
    if outcome.status in (Status.PENDING, Status.IGNORED):
        return Outcome(outcome.status, reads=outcome.reads)
    return Outcome(
        outcome.status,
        text=f"{EXPIRED} Refresh data runs its query again." if outcome.result else EXPIRED,
        query=_emptied_query(outcome.query) if outcome.query else None,
        sql=outcome.sql,
        confidence=outcome.confidence,
        uploads=outcome.uploads,
        reads=outcome.reads,
        failure=Failure(outcome.failure.code, EXPIRED) if outcome.failure else None,
    )


def _emptied_query(query: Query) -> Query:
    """The query without the words of its repairs and doubts. A refresh must still say that it had them."""
    if query.repairs:
        query = replace(query, repairs=(EXPIRED_REPAIR,))
    if query.doubts:
        query = replace(query, doubts=(EXPIRED_DOUBT,))
    # A pivot's columns are named after stored values.
    return replace(query, formats={}, chart=query.chart and replace(query.chart, columns=()))


def _emptied_research(research: Research) -> Research:
    """The SQL of each step, and no more. The model words a step's question after it has seen the earlier results."""
    findings = []
    for finding in research.findings:
        outcome = replace(_emptied(finding.outcome), text=EXPIRED)  # A step has no Refresh data.
        findings.append(ResearchFinding(EXPIRED_STEP, outcome))
    return Research(findings=tuple(findings))
