"""Who ran which SQL, and when. It holds no results, and outlives conversations."""

from collections.abc import AsyncIterator
from dataclasses import dataclass

from sqlalchemy import select

from core.access import acting
from core.store.database import Store
from core.store.tables import audit

PAGE_ROWS = 1000
DAY_SECONDS = 86400

_ADD = audit.insert()


@dataclass(frozen=True)
class AuditEntry:
    """One query that someone ran."""

    created_at: float
    person: str
    purpose: str
    sql: str


@dataclass
class Audit:
    """Writes and reads the audit trail."""

    store: Store

    async def record(self, space: str, purpose: str, sql: str) -> None:
        """Record a query for whoever is acting. Call it first, so that one which fails is on record too."""
        if actor := acting.get():
            async with self.store.write() as transaction:
                row = {"space": space, "person": actor.id, "purpose": purpose, "sql": sql}
                await transaction.execute(_ADD, **row, created_at=self.store.now())

    async def entries(self, space: str, days: int | None, person: str | None) -> AsyncIterator[AuditEntry]:
        """A space's trail, the newest first. Show it to the operator alone: SQL can name hidden values."""
        since = self.store.now() - days * DAY_SECONDS if days else 0
        query = select(audit).filter_by(space=space).where(audit.c.created_at >= since)
        if person:
            query = query.filter_by(person=person)
        query = query.order_by(audit.c.id.desc()).limit(PAGE_ROWS)
        page = query
        while rows := await self.store.all(page):
            page = query.where(audit.c.id < rows[-1].id)
            for row in rows:
                yield AuditEntry(row.created_at, row.person, row.purpose, row.sql)
