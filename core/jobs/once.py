"""Keeps recurring work from being done twice, whichever replica does it."""

from dataclasses import dataclass

from core.store.database import Store, Transaction
from core.store.tables import periods


@dataclass
class Once:
    """Keys that can each be taken once, such as "digest:sales:2027-01"."""

    store: Store

    async def is_taken(self, key: str) -> bool:
        return await self.store.first(periods.select().where(periods.c.key == key)) is not None

    async def take(self, transaction: Transaction, key: str) -> bool:
        """Take the key. Returns True the first time only."""
        adding = self.store.insert(periods).values(key=key).on_conflict_do_nothing().returning(periods.c.key)
        return (await transaction.execute(adding)).first() is not None
