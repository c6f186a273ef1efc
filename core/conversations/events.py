"""What happens to conversations that other parts of the engine must act on, in the same transaction."""

from collections.abc import Awaitable, Callable
from dataclasses import dataclass, field
from typing import Generic, TypeVar

from core.conversations.records import Answer, Conversation
from core.store.database import Transaction

T = TypeVar("T")


class Event(Generic[T]):
    """Lets a part tell those above it what has happened, without importing them."""

    def __init__(self) -> None:
        self._listeners: list[Callable[[Transaction, T], Awaitable[None]]] = []

    def subscribe(self, *listeners: Callable[[Transaction, T], Awaitable[None]]) -> None:
        self._listeners += listeners

    async def announce(self, transaction: Transaction, subject: T) -> None:
        for listener in self._listeners:
            await listener(transaction, subject)


@dataclass(frozen=True)
class Events:
    """Every event. core/wiring.py lists who listens to each."""

    made_private: Event[Conversation] = field(default_factory=Event)
    deleted: Event[Conversation] = field(default_factory=Event)
    corrected: Event[Answer] = field(default_factory=Event)
