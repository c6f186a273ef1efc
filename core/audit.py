"""Who ran which SQL, and when. It holds no results, and outlives conversations."""

from collections.abc import AsyncIterator
from dataclasses import dataclass

from sqlalchemy import select

from core.access import acting
from core.store.database import Store
from core.store.tables import audit

_ADD = audit.insert()


@dataclass(frozen=True)
class AuditEntry:
    created_at: float
    person: str
    purpose: str
    sql: str


@dataclass
class Audit:
    store: Store

    async def record(self, space: str, purpose: str, sql: str) -> None:
        """Before the query runs, so that one which fails or is killed is on record too."""
        if actor := acting.get():
            async with self.store.write() as transaction:
                row = {"space": space, "person": actor.id, "purpose": purpose, "sql": sql}
                await transaction.execute(_ADD, **row, created_at=self.store.now())

    async def entries(self, space: str, days: int | None, person: str | None) -> AsyncIterator[AuditEntry]:
        """For the operator alone, since SQL can name values that a manager may not see. The newest first."""
        query = select(audit).filter_by(space=space, **({"person": person} if person else {}))
        query = query.where(audit.c.created_at >= (self.store.now() - days * 86400 if days else 0))
        page = query = query.order_by(audit.c.id.desc()).limit(1000)
        while rows := await self.store.all(page):
            page = query.where(audit.c.id < rows[-1].id)
            for row in rows:
                yield AuditEntry(row.created_at, row.person, row.purpose, row.sql)
