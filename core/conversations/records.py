"""Conversations and their answers, as stored."""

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
from core.store.tables import answers, conversations, messages

RECALLED_ANSWERS = 8
HIGHEST_ID = 2**63 - 1
PROVENANCE_COLUMNS = answers.c.revision, answers.c.visibility, answers.c.reads, answers.c.status, answers.c.sql


class AnswerOrigin(StrEnum):
    ASKED = "asked"
    CORRECTION = "correction"  # by a manager
    EDIT = "edit"  # by an editor
    FILE = "file"  # no answer to a question, but what was read from shared files
    SCHEDULED = "scheduled"  # sent again; its note says how often


_OUTCOME = TypeAdapter(Outcome)
_RESEARCH = TypeAdapter(Research)
_READS = TypeAdapter(Reads)
_THIS = answers.c.id == bindparam("answer")
_LOAD = select(answers).where(_THIS)
_SAVE = update(answers).where(_THIS)
_ADD = insert(answers).returning(answers.c.id)
_EARLIER = (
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
_IN_THREAD = (
    select(conversations)
    .join(messages, messages.c.conversation == conversations.c.id)
    .where(messages.c.channel == bindparam("channel"), messages.c.thread == bindparam("thread"))
    .where(messages.c.kind.in_(["answer", "welcome"]))
    .order_by((conversations.c.owner == bindparam("person")).desc(), conversations.c.created_at.desc())
    .limit(1)
)
_own = messages.alias("own")
_CHANGE = update(conversations).where(conversations.c.id == bindparam("conversation"))


class ReviewState(StrEnum):
    NONE = "none"
    REQUESTED = "requested"
    CONFIRMED = "confirmed"
    CORRECTED = "corrected"


@dataclass(frozen=True)
class Conversation:
    id: str
    space: str
    owner: str
    title: str
    private: bool
    crowded: bool
    created_at: float


@dataclass(frozen=True)
class Answer:
    id: int
    conversation: str
    space: str
    asker: str
    question: str
    regenerates: int | None
    finished: bool
    created_at: float
    ran_at: float | None
    tokens: int
    outcome: Outcome
    provenance: Provenance
    origin: AnswerOrigin = AnswerOrigin.ASKED
    author: str | None = None
    note: str = ""
    review_state: ReviewState = ReviewState.NONE
    reviewer: str | None = None
    ups: int = 0
    downs: int = 0
    flagged: bool = False
    research: Research | None = None
    scheduled: int | None = None  # the scheduled question that sent it
    withheld: bool = False  # its message no longer shows it, since the space's rules changed

    @property
    def first_version(self) -> int:
        return self.regenerates or self.id

    @property
    def reads_upload(self) -> bool:
        """Whether it rests on a shared file, so that it means nothing outside its conversation."""
        return self.origin is AnswerOrigin.FILE or bool(self.outcome.uploads)

    @property
    def message_key(self) -> str:
        return message_key(self.id)


def provenance_of(row: Record) -> Provenance:
    """The provenance of an answer whose row has the PROVENANCE_COLUMNS, without loading its result."""
    reads = _READS.validate_json(row.reads) if row.reads else None
    sql_that_ran = row.sql if row.status == Status.ANSWERED else None
    return Provenance(row.revision, Visibility.load(row.visibility), reads, sql_that_ran)


def message_key(answer_id: int) -> str:
    return f"answer:{answer_id}"


def message_key_of(answer_id: ColumnElement[int]) -> ColumnElement[str]:
    return "answer:" + answer_id.cast(Text)


# A conversation can move from a channel to a DM and back. What was said by DM stays there.
_HEARD = _EARLIER.where(
    ~exists().where(
        messages.c.key == message_key_of(answers.c.id),
        messages.c.is_dm,
        messages.c.channel != select(_own.c.channel).where(_own.c.key == bindparam("message")).scalar_subquery(),
    )
)


class Records:
    def __init__(self, store: Store) -> None:
        self._store = store

    async def start(self, transaction: Transaction, space: Space, owner: str, title: str) -> Conversation:
        private, now = space.spec.private_conversations, self._store.now()
        conversation = Conversation(secrets.token_hex(8), space.name, owner, title, private, False, now)
        await transaction.execute(insert(conversations), **vars(conversation))
        return conversation

    async def change(self, transaction: Transaction, conversation: str, **values: Any) -> None:
        await transaction.execute(_CHANGE, conversation=conversation, **values)

    async def lock(self, transaction: Transaction, id: str) -> Conversation:
        """As it is now, and unchanged by others until the commit."""
        unchanged = _CHANGE.values(private=conversations.c.private).returning(*conversations.c)
        if row := (await transaction.execute(unchanged, conversation=id)).first():
            return Conversation(*row)
        raise NotFound("That conversation has been deleted.")

    async def correction_of(self, answer: Answer) -> Answer | None:
        query = select(answers).filter_by(conversation=answer.conversation, regenerates=answer.first_version)
        row = await self._store.first(
            query.filter_by(origin=AnswerOrigin.CORRECTION).order_by(answers.c.id.desc()).limit(1)
        )
        return _answer(row) if row else None

    async def conversation(self, id: str) -> Conversation:
        if row := await self._store.first(select(conversations).where(conversations.c.id == id)):
            return Conversation(*row)
        raise NotFound(f"There is no conversation {id}. It may have been deleted.")

    async def in_thread(self, channel: str, thread: str, person: str) -> Conversation | None:
        row = await self._store.first(_IN_THREAD, channel=channel, thread=thread, person=person)
        return Conversation(*row) if row else None

    async def add(
        self, transaction: Transaction, conversation: Conversation, asker: str, question: str, **values: Any
    ) -> int:
        added = await transaction.execute(
            _ADD,
            conversation=conversation.id,
            space=conversation.space,
            asker=asker,
            question=question,
            status=Status.PENDING,
            reads=_READS.dump_json(ANYTHING).decode(),
            created_at=self._store.now(),
            **values,
        )
        return int(added.scalar_one())

    async def save(self, transaction: Transaction, id: int, outcome: Outcome, **values: Any) -> None:
        stored = _OUTCOME.dump_json(outcome).decode()
        reads = _READS.dump_json(outcome.reads).decode()
        copies = {"text": outcome.text, "sql": outcome.sql, "reads": reads, "expired": False}
        await transaction.execute(_SAVE, answer=id, status=outcome.status, outcome=stored, **copies | values)

    async def save_worked_out(
        self, transaction: Transaction, id: int, space: Space, outcome: Outcome, **values: Any
    ) -> None:
        """Save an outcome that has just been worked out, with the revision and the rows that it came from."""
        basis = {"revision": space.revision, "visibility": space.visibility.stored(), "ran_at": self._store.now()}
        await self.save(transaction, id, outcome, **basis, **values)

    async def finish(self, transaction: Transaction, id: int, otherwise: Outcome) -> None:
        """Mark an answer as finished. If it is still pending, it gets this outcome, which must quote no data."""
        if await self.mark(transaction, id, answers.c.status == Status.PENDING, finished=True):
            await self.save(transaction, id, replace(otherwise, reads=NOTHING))
        else:
            await self.mark(transaction, id, finished=True)

    async def save_research(self, transaction: Transaction, id: int, research: Research) -> None:
        await transaction.execute(_SAVE, answer=id, research=_RESEARCH.dump_json(research).decode())

    async def mark(self, transaction: Transaction, id: int, *conditions: ColumnElement[bool], **values: Any) -> bool:
        """False when the answer is gone or no longer meets the conditions. Its row stays locked until the commit."""
        marked = await transaction.execute(_SAVE.where(*conditions).values(values).returning(answers.c.id), answer=id)
        return marked.first() is not None

    async def answers_in(self, conversation: str, limit: int, offset: int = 0) -> list[Answer]:
        query = select(answers).where(answers.c.conversation == conversation, answers.c.status != Status.IGNORED)
        return [_answer(row) for row in await self._store.all(query.order_by(answers.c.id).limit(limit).offset(offset))]

    async def answer(self, id: int) -> Answer:
        if row := await self._store.first(_LOAD, answer=id):
            return _answer(row)
        raise NotFound("That answer no longer exists.")

    async def latest(self, conversation: str) -> Answer | None:
        row = await self._store.first(_EARLIER.limit(1), conversation=conversation, before=HIGHEST_ID)
        return _answer(row) if row else None

    async def is_pending(self, transaction: Transaction, beside: Answer, **columns: Any) -> bool:
        await self.lock(transaction, beside.conversation)  # The two halves of a double click can reach two replicas.
        query = select(answers.c.id).filter_by(conversation=beside.conversation, status=Status.PENDING, **columns)
        return (await transaction.execute(query)).first() is not None

    async def before(self, answer: Answer) -> list[Answer]:
        """The answers that came before the question, the oldest first. Of an answer's versions, the latest counts."""
        rows = await self._store.all(
            _HEARD, conversation=answer.conversation, before=answer.first_version, message=answer.message_key
        )
        latest = {row.regenerates or row.id: row for row in reversed(rows)}
        return [_answer(latest[first]) for first in sorted(latest)]


def _answer(row: Record) -> Answer:
    parsed: dict[str, Any] = {
        "outcome": _OUTCOME.validate_json(row.outcome) if row.outcome else Outcome(Status.PENDING),
        "research": _RESEARCH.validate_json(row.research) if row.research else None,
        "provenance": provenance_of(row),
        "origin": AnswerOrigin(row.origin),
        "review_state": ReviewState(row.verdict),
    }
    as_stored = {each.name: getattr(row, each.name) for each in fields(Answer) if each.name not in parsed}
    return Answer(**as_stored, **parsed)
