"""Conversations and their answers, as stored."""

import hashlib
import secrets
from dataclasses import dataclass, fields, replace
from enum import StrEnum
from typing import Any

from pydantic import TypeAdapter
from sqlalchemy import ColumnElement, Text, bindparam, exists, func, insert, select, update

from core.access import Visibility
from core.answers.agent.findings import Research
from core.answers.outcome import Outcome, Status
from core.errors import NotFound
from core.spaces.dataset import Space
from core.spaces.provenance import Provenance
from core.sql.reads import ANYTHING, NOTHING, Reads
from core.store.database import Record, Store, Transaction
from core.store.tables import answers, conversations, messages, scheduled

RECALLED_ANSWERS = 8  # How far back the model is reminded of a conversation.
HIGHEST_ID = 2**63 - 1
PROVENANCE_COLUMNS = answers.c.revision, answers.c.visibility, answers.c.reads, answers.c.status, answers.c.sql


class AnswerOrigin(StrEnum):
    """How an answer came about. The values are stored."""

    ASKED = "asked"
    CORRECTION = "correction"  # A manager replaced an answer's SQL.
    EDIT = "edit"  # An editor did.
    FILE = "file"  # It answers no question, but says what was read from shared files.
    SCHEDULED = "scheduled"  # Its note says how often it is sent.


class ReviewState(StrEnum):
    """What a manager has made of an answer. It is stored in the column `verdict`."""

    NONE = "none"
    REQUESTED = "requested"
    CONFIRMED = "confirmed"
    CORRECTED = "corrected"


@dataclass(frozen=True)
class Conversation:
    """A question and its follow-ups. In Slack, that is a thread."""

    id: str
    space: str
    owner: str  # Who started it.
    title: str
    private: bool  # Managers may read its questions alone.
    crowded: bool  # A colleague has spoken since the last answer.
    created_at: float


@dataclass(frozen=True)
class Answer:
    """A stored question, with what came of it and what people made of that."""

    id: int
    conversation: str
    space: str
    asker: str
    question: str
    regenerates: int | None  # The first answer to the same question, if this is a later version.
    finished: bool  # False while the outcome, or only its sentence, is still to come.
    created_at: float
    ran_at: float | None
    tokens: int
    outcome: Outcome
    provenance: Provenance
    origin: AnswerOrigin = AnswerOrigin.ASKED
    author: str | None = None  # Who wrote the SQL of a correction or an edit.
    note: str = ""  # That author's note, how often a schedule sends it, or its `first_question`.
    review_state: ReviewState = ReviewState.NONE
    reviewer: str | None = None
    ups: int = 0
    downs: int = 0
    flagged: bool = False  # It has a rating, a comment or a review request, so editors may read it.
    research: Research | None = None  # Set in agent mode.
    scheduled: int | None = None  # The scheduled question that sent it.
    withheld: bool = False  # Its message no longer shows it, since the space's rules changed.

    @property
    def first_version(self) -> int:
        """The id that all versions of this answer have in common."""
        return self.regenerates or self.id

    @property
    def reads_upload(self) -> bool:
        """Whether it rests on a shared file, so that it means nothing outside its conversation."""
        return self.origin is AnswerOrigin.FILE or bool(self.outcome.uploads)

    @property
    def is_from_measures(self) -> bool:
        """Whether it shows the result of a request for the space's measures, so that menus can change it."""
        return self.outcome.is_from_measures and not self.reads_upload

    @property
    def first_question(self) -> str:
        """What was asked, if the menus have since changed this answer in place. Otherwise it is empty."""
        return self.note if self.origin is AnswerOrigin.ASKED else ""

    @property
    def stamp(self) -> str:
        """Its id and a digest of its query, such as "7:3fa81c09". It changes when the menus change the answer."""
        text = self.outcome.query.sql if self.outcome.query else ""
        return f"{self.id}:{hashlib.sha256(text.encode()).hexdigest()[:8]}"

    @property
    def message_key(self) -> str:
        return message_key(self.id)


def provenance_of(row: Record) -> Provenance:
    """The provenance of an answer whose row has the PROVENANCE_COLUMNS, without loading its result."""
    reads = _READS.validate_json(row.reads) if row.reads else None
    sql_that_ran = row.sql if row.status == Status.ANSWERED else None
    return Provenance(row.revision, Visibility.load(row.visibility), reads, sql_that_ran)


def message_key(answer_id: int) -> str:
    """The outbox's key for an answer's message."""
    return f"answer:{answer_id}"


def message_key_of(answer_id: ColumnElement[int]) -> ColumnElement[str]:
    """`message_key` in SQL, for joining answers to their messages."""
    return "answer:" + answer_id.cast(Text)


_OUTCOME = TypeAdapter(Outcome)
_RESEARCH = TypeAdapter(Research)
_READS = TypeAdapter(Reads)

# Every question runs these statements, so they are built once.
_LOAD_ANSWER = select(answers).where(answers.c.id == bindparam("answer"))
_UPDATE_ANSWER = update(answers).where(answers.c.id == bindparam("answer"))
_ADD_ANSWER = insert(answers).returning(answers.c.id)
_UPDATE_CONVERSATION = update(conversations).where(conversations.c.id == bindparam("conversation"))
_CONVERSATION_IN_THREAD = (
    select(conversations)
    .join(messages, messages.c.conversation == conversations.c.id)
    .where(messages.c.channel == bindparam("channel"), messages.c.thread == bindparam("thread"))
    .where(messages.c.kind.in_(["answer", "welcome"]))
    .order_by((conversations.c.owner == bindparam("person")).desc(), conversations.c.created_at.desc())
    .limit(1)
)
_EARLIER_ANSWERS = (
    select(answers)
    .where(
        answers.c.conversation == bindparam("conversation"),
        func.coalesce(answers.c.regenerates, answers.c.id) < bindparam("before"),
        answers.c.status.not_in([Status.PENDING, Status.IGNORED]),
        answers.c.origin != AnswerOrigin.FILE,
    )
    .order_by(answers.c.id.desc())
    .limit(RECALLED_ANSWERS)
)
# A conversation can move from a channel to a DM and back. What was said by DM stays there.
_own_message = messages.alias("own")
_OWN_CHANNEL = select(_own_message.c.channel).where(_own_message.c.key == bindparam("message")).scalar_subquery()
_IS_IN_ANOTHER_DM = exists().where(
    messages.c.key == message_key_of(answers.c.id), messages.c.is_dm, messages.c.channel != _OWN_CHANNEL
)
_RECALLABLE_ANSWERS = _EARLIER_ANSWERS.where(~_IS_IN_ANOTHER_DM)


class Records:
    """Reads and writes conversations and answers. It checks no rights: `AnswerAccess` does."""

    def __init__(self, store: Store) -> None:
        self._store = store

    # Conversations

    async def start_conversation(self, transaction: Transaction, space: Space, owner: str, title: str) -> Conversation:
        conversation = Conversation(
            id=secrets.token_hex(8),
            space=space.name,
            owner=owner,
            title=title,
            private=space.spec.private_conversations,
            crowded=False,
            created_at=self._store.now(),
        )
        await transaction.execute(insert(conversations), **vars(conversation))
        return conversation

    async def update_conversation(self, transaction: Transaction, id: str, **columns: Any) -> None:
        await transaction.execute(_UPDATE_CONVERSATION, conversation=id, **columns)

    async def lock_conversation(self, transaction: Transaction, id: str) -> Conversation:
        """Keep others from changing a conversation until the commit, and return it as it is now."""
        change_nothing = _UPDATE_CONVERSATION.values(private=conversations.c.private).returning(*conversations.c)
        locked = await transaction.execute(change_nothing, conversation=id)
        row = locked.first()
        if row is None:
            raise NotFound("That conversation has been deleted.")
        return Conversation(*row)

    async def conversation(self, id: str) -> Conversation:
        row = await self._store.first(select(conversations).where(conversations.c.id == id))
        if row is None:
            raise NotFound(f"There is no conversation {id}. It may have been deleted.")
        return Conversation(*row)

    async def in_thread(self, channel: str, thread: str, person: str) -> Conversation | None:
        """The conversation in a thread. Of several, it is this person's own, or else the latest."""
        row = await self._store.first(_CONVERSATION_IN_THREAD, channel=channel, thread=thread, person=person)
        return Conversation(*row) if row else None

    # Writing answers

    async def add_answer(
        self, transaction: Transaction, conversation: Conversation, asker: str, question: str, **columns: Any
    ) -> int:
        """Store a question with a pending answer, and return that answer's id."""
        added = await transaction.execute(
            _ADD_ANSWER,
            conversation=conversation.id,
            space=conversation.space,
            asker=asker,
            question=question,
            status=Status.PENDING,
            reads=_READS.dump_json(ANYTHING).decode(),
            created_at=self._store.now(),
            **columns,
        )
        return int(added.scalar_one())

    async def save_outcome(self, transaction: Transaction, id: int, outcome: Outcome, **columns: Any) -> None:
        """Store an outcome, with copies of the parts that queries filter on."""
        values = {
            "outcome": _OUTCOME.dump_json(outcome).decode(),
            "status": outcome.status,
            "text": outcome.text,
            "sql": outcome.sql,
            "reads": _READS.dump_json(outcome.reads).decode(),
            "expired": False,
            **columns,
        }
        await transaction.execute(_UPDATE_ANSWER, answer=id, **values)

    async def save_worked_out(
        self, transaction: Transaction, id: int, space: Space, outcome: Outcome, **columns: Any
    ) -> None:
        """Save an outcome that has just been worked out, with the revision and the rows that it came from."""
        await self.save_outcome(
            transaction,
            id,
            outcome,
            revision=space.revision,
            visibility=space.visibility.stored(),
            ran_at=self._store.now(),
            withheld=False,
            **columns,
        )

    async def finish(self, transaction: Transaction, id: int, otherwise: Outcome) -> None:
        """Mark an answer as finished. If it is still pending, it gets this outcome, which must quote no data."""
        if await self.update_answer(transaction, id, answers.c.status == Status.PENDING, finished=True):
            await self.save_outcome(transaction, id, replace(otherwise, reads=NOTHING))
            await self.clear_research(transaction, id)
        else:
            await self.update_answer(transaction, id, finished=True)

    async def save_research(self, transaction: Transaction, id: int, research: Research) -> None:
        await transaction.execute(_UPDATE_ANSWER, answer=id, research=_RESEARCH.dump_json(research).decode())

    async def clear_research(self, transaction: Transaction, id: int) -> None:
        """Drop what agent mode has found, before the answer gets a provenance that does not cover it."""
        blank = _RESEARCH.dump_json(Research()).decode()
        await self.update_answer(transaction, id, answers.c.research.is_not(None), research=blank)

    async def update_answer(
        self, transaction: Transaction, id: int, *conditions: ColumnElement[bool], **columns: Any
    ) -> bool:
        """Set columns of an answer, whose row then stays locked until the commit.

        Returns False, and changes nothing, if the answer is gone or does not meet the conditions.
        """
        statement = _UPDATE_ANSWER.where(*conditions).values(columns).returning(answers.c.id)
        updated = await transaction.execute(statement, answer=id)
        return updated.first() is not None

    async def flag(self, transaction: Transaction, id: int) -> None:
        """Note that an answer has feedback, and lock its row until the commit."""
        if not await self.update_answer(transaction, id, flagged=True):
            raise NotFound("That answer no longer exists.")

    # Reading answers

    async def answer(self, id: int) -> Answer:
        row = await self._store.first(_LOAD_ANSWER, answer=id)
        if row is None:
            raise NotFound("That answer no longer exists.")
        return _answer_from(row)

    async def answers_in(self, conversation: str, limit: int, offset: int = 0) -> list[Answer]:
        """One page of a conversation's answers, the oldest first."""
        query = select(answers).where(answers.c.conversation == conversation, answers.c.status != Status.IGNORED)
        rows = await self._store.all(query.order_by(answers.c.id).limit(limit).offset(offset))
        return [_answer_from(row) for row in rows]

    async def answers_where(self, transaction: Transaction, condition: ColumnElement[bool]) -> list[Answer]:
        """The answers that meet a condition, as this transaction sees them."""
        found = await transaction.execute(select(answers).where(condition))
        return [_answer_from(row) for row in found]

    async def latest_answer(self, conversation: str) -> Answer | None:
        """The last question of a conversation that has an outcome."""
        row = await self._store.first(_EARLIER_ANSWERS.limit(1), conversation=conversation, before=HIGHEST_ID)
        return _answer_from(row) if row else None

    async def answers_before(self, answer: Answer) -> list[Answer]:
        """The answers that came before the question, the oldest first. Of an answer's versions, the latest counts."""
        rows = await self._store.all(
            _RECALLABLE_ANSWERS,
            conversation=answer.conversation,
            before=answer.first_version,
            message=answer.message_key,
        )
        latest_versions = {row.regenerates or row.id: row for row in reversed(rows)}
        return [_answer_from(latest_versions[first_version]) for first_version in sorted(latest_versions)]

    async def correction_of(self, answer: Answer) -> Answer | None:
        """The latest version of an answer that a manager wrote."""
        corrections = select(answers).filter_by(
            conversation=answer.conversation, regenerates=answer.first_version, origin=AnswerOrigin.CORRECTION
        )
        row = await self._store.first(corrections.order_by(answers.c.id.desc()).limit(1))
        return _answer_from(row) if row else None

    async def first_asked_at(self, answer: Answer) -> float:
        """The earliest time at which any of an answer's SQL may have been written, or 0 if that is not known.

        A correction starts from the SQL of an earlier version, and a schedule copies that of another answer.
        """
        if answer.origin is AnswerOrigin.SCHEDULED:
            schedule = await self._store.first(select(scheduled.c.answer).filter_by(id=answer.scheduled))
            source_id = schedule.answer if schedule else None
        elif answer.origin in (AnswerOrigin.CORRECTION, AnswerOrigin.EDIT):
            source_id = answer.regenerates
        else:
            return answer.created_at
        source = await self._store.first(_LOAD_ANSWER, answer=source_id)
        return await self.first_asked_at(_answer_from(source)) if source else 0

    async def has_pending(self, transaction: Transaction, conversation: str, **columns: Any) -> bool:
        """Whether a conversation has a pending answer with these values."""
        # The two halves of a double click can reach two replicas.
        await self.lock_conversation(transaction, conversation)
        query = select(answers.c.id).filter_by(conversation=conversation, status=Status.PENDING, **columns)
        found = await transaction.execute(query)
        return found.first() is not None


def _answer_from(row: Record) -> Answer:
    parsed: dict[str, Any] = {
        "outcome": _OUTCOME.validate_json(row.outcome) if row.outcome else Outcome(Status.PENDING),
        "research": _RESEARCH.validate_json(row.research) if row.research else None,
        "provenance": provenance_of(row),
        "origin": AnswerOrigin(row.origin),
        "review_state": ReviewState(row.verdict),
    }
    as_stored = {field.name: getattr(row, field.name) for field in fields(Answer) if field.name not in parsed}
    return Answer(**as_stored, **parsed)
