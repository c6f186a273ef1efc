"""Conversations and their answers, as stored."""

import secrets
from dataclasses import dataclass
from typing import Any

from pydantic import TypeAdapter
from sqlalchemy import bindparam, insert, select, update

from core.answers.outcome import Exchange, Outcome, Status
from core.errors import NotFound
from core.store.database import Record, Store, Transaction
from core.store.tables import answers, conversations, messages

RECALLED_ANSWERS = 8

_OUTCOME = TypeAdapter(Outcome)
_THIS = answers.c.id == bindparam("answer")
_LOAD = select(answers).where(_THIS)
_SAVE = update(answers).where(_THIS)
_ADD = insert(answers).returning(answers.c.id)
_EARLIER = (
    select(answers)
    .where(
        answers.c.conversation == bindparam("conversation"),
        answers.c.id < bindparam("before"),
        answers.c.status.not_in([Status.PENDING, Status.IGNORED]),
    )
    .order_by(answers.c.id.desc())
    .limit(RECALLED_ANSWERS)
)
_IN_THREAD = (
    select(conversations)
    .join(messages, messages.c.conversation == conversations.c.id)
    .where(messages.c.channel == bindparam("channel"), messages.c.thread == bindparam("thread"))
    .order_by((conversations.c.owner == bindparam("person")).desc(), conversations.c.created_at.desc())
    .limit(1)
)
_CHANGE = update(conversations).where(conversations.c.id == bindparam("conversation"))


@dataclass(frozen=True)
class Conversation:
    id: str
    space: str
    owner: str
    title: str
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

    @property
    def message_key(self) -> str:
        return message_key(self.id)


def message_key(answer_id: int) -> str:
    return f"answer:{answer_id}"


class Records:
    def __init__(self, store: Store) -> None:
        self._store = store

    async def start(self, transaction: Transaction, space: str, owner: str, title: str) -> Conversation:
        conversation = Conversation(secrets.token_hex(8), space, owner, title, False, self._store.now())
        await transaction.execute(insert(conversations), **vars(conversation))
        return conversation

    async def change(self, transaction: Transaction, conversation: str, **values: Any) -> None:
        await transaction.execute(_CHANGE, conversation=conversation, **values)

    async def conversation(self, id: str) -> Conversation:
        if row := await self._store.first(select(conversations).where(conversations.c.id == id)):
            return Conversation(*row)
        raise NotFound(f"There is no conversation {id}.")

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
            created_at=self._store.now(),
            **values,
        )
        return int(added.scalar_one())

    async def save(self, transaction: Transaction, id: int, outcome: Outcome, **values: Any) -> None:
        stored = _OUTCOME.dump_json(outcome).decode()
        await transaction.execute(_SAVE, answer=id, status=outcome.status, outcome=stored, **values)

    async def answer(self, id: int) -> Answer:
        if row := await self._store.first(_LOAD, answer=id):
            return _answer(row)
        raise NotFound("That answer no longer exists.")

    async def latest(self, conversation: str) -> Answer | None:
        row = await self._store.first(_EARLIER.limit(1), conversation=conversation, before=2**31 - 1)
        return _answer(row) if row else None

    async def is_regenerating(self, transaction: Transaction, answer: Answer) -> bool:
        query = select(answers.c.id).where(
            answers.c.conversation == answer.conversation,
            answers.c.regenerates == (answer.regenerates or answer.id),
            answers.c.status == Status.PENDING,
        )
        return (await transaction.execute(query)).first() is not None

    async def history(self, answer: Answer) -> tuple[Exchange, ...]:
        """What came before the question. Of a regenerated answer, only the latest counts."""
        rows = await self._store.all(_EARLIER, conversation=answer.conversation, before=answer.regenerates or answer.id)
        latest = {row.regenerates or row.id: row for row in reversed(rows)}
        earlier = [_answer(row) for row in sorted(latest.values(), key=lambda row: row.id)]
        return tuple(Exchange(each.question, each.outcome) for each in earlier)


def _answer(row: Record) -> Answer:
    outcome = _OUTCOME.validate_json(row.outcome) if row.outcome else Outcome(Status.PENDING)
    fields = row.id, row.conversation, row.space, row.asker, row.question, row.regenerates, row.finished
    return Answer(*fields, row.created_at, row.ran_at, row.tokens, outcome)
