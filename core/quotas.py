"""How much a person may ask in an hour, and a space may spend in a day. All replicas share the counts."""

import math
from datetime import datetime, time, timedelta
from typing import Protocol
from zoneinfo import ZoneInfo

from sqlalchemy import bindparam, delete, select

from core import metrics
from core.errors import OverLimit, Unavailable
from core.phrases import counted
from core.settings import Settings
from core.store.database import Store, Transaction
from core.store.tables import usage

HOUR = 3600

_SPENT = select(usage.c.amount).where(usage.c.key == bindparam("key"), usage.c.until == bindparam("until"))


class Payer(Protocol):
    """The space on whose behalf the model is called."""

    @property
    def name(self) -> str: ...
    @property
    def timezone(self) -> str: ...
    @property
    def daily_tokens(self) -> int | None: ...


class Quotas:
    """Counts questions and tokens, and refuses work that is over a limit."""

    def __init__(self, settings: Settings, store: Store) -> None:
        self._settings, self._store = settings, store
        add = store.insert(usage)
        more = {"amount": usage.c.amount + add.excluded.amount}
        self._add = add.on_conflict_do_update(index_elements=list(usage.primary_key), set_=more)

    async def count_question(self, transaction: Transaction, person: str) -> None:
        """Count a question, or raise OverLimit. That rolls the transaction back, so a refusal does not count."""
        now, most = self._store.now(), self._settings.askwell_questions_per_hour
        until = (now // HOUR + 1) * HOUR
        adding = self._add.returning(usage.c.amount)
        if (await transaction.execute(adding, key=f"questions:{person}", until=until, amount=1)).scalar_one() > most:
            metrics.REFUSALS.labels("questions").inc()
            minutes = math.ceil((until - now) / 60)
            raise OverLimit(
                f"You have reached the limit of {counted(most, 'question')} an hour. "
                f"Ask again in {counted(minutes, 'minute')}."
            )

    async def require_tokens(self, space: Payer) -> None:
        """Raise Unavailable if today's tokens are spent. As an outage, it pauses a benchmark run."""
        most = space.daily_tokens or self._settings.askwell_daily_tokens
        spent = await self._store.first(_SPENT, **self._today(space))
        if spent and spent.amount >= most:
            metrics.REFUSALS.labels("tokens").inc()
            raise Unavailable(
                f"{space.name} has used its budget of {most:,} tokens for today. It starts afresh at midnight "
                f"({space.timezone}), and verified questions work meanwhile. "
                "Whoever runs Askwell can set a higher daily_tokens in the space's file."
            )

    async def count_tokens(self, space: Payer, tokens: int) -> None:
        metrics.TOKENS.labels(space.name).inc(tokens)
        async with self._store.write() as transaction:
            await transaction.execute(self._add, **self._today(space), amount=tokens)

    async def forget_past(self) -> None:
        async with self._store.write() as transaction:
            await transaction.execute(delete(usage).where(usage.c.until < self._store.now()))

    def _today(self, space: Payer) -> dict[str, object]:
        zone = ZoneInfo(space.timezone)
        tomorrow = datetime.fromtimestamp(self._store.now(), zone).date() + timedelta(1)
        return {"key": f"tokens:{space.name}", "until": datetime.combine(tomorrow, time(), zone).timestamp()}
