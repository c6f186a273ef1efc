"""The check-up: what is wrong with a space, or worth adding to it, as far as code can tell."""

import asyncio
import hashlib
from dataclasses import dataclass, replace
from datetime import UTC, datetime

from core.access import OPERATOR, Action, Actor
from core.answers.prompting.contexts import Contexts
from core.curator.faults import CheckupFinding, Level, broken_sql, clashing_examples, missing_data
from core.curator.worth_saving import worth_saving
from core.errors import OverLimit, Unavailable
from core.jobs.once import Once
from core.jobs.queue import Job, Priority, Queue
from core.spaces.dataset import Space
from core.spaces.datasets import Datasets
from core.spaces.managers import Managers, ManagersNotice
from core.spaces.provenance import ResultAccess
from core.spaces.revisions import CheckSpace, Spaces
from core.store.database import Store, Transaction
from core.store.tables import periods

MOST_TOLD_FAULTS = 12
LONGEST_TOLD_FAULT = 140
FAULT_HASH_LENGTH = 16
# A check that meets a limit or an outage is repeated after 5 minutes, then 10, and so on for about ten hours.
FIRST_RETRY_SECONDS = 300
MOST_RETRIES = 7


@dataclass
class Checkup:
    """Checks a space on request and once a day, and tells its managers of new faults."""

    store: Store
    queue: Queue
    once: Once
    spaces: Spaces
    datasets: Datasets
    managers: Managers
    contexts: Contexts
    results: ResultAccess

    async def check(self, actor: Actor, name: str) -> list[CheckupFinding]:
        """Check a space now. This also suspends the verified queries that do not run, and refreshes the profile."""
        space = await self.spaces.open(actor, Action.GOVERN, name)
        dataset = await self.datasets.of(replace(space, suspended=frozenset()))
        findings = list(missing_data(dataset))
        findings += [finding async for finding in broken_sql(dataset)]
        findings += await asyncio.to_thread(clashing_examples, dataset)
        await self.spaces.suspend(name, _examples_to_suspend(space, findings))

        space_now = await self.spaces.open(actor, Action.GOVERN, name)
        await self.contexts.of(await self.datasets.of(space_now))
        return findings + await worth_saving(self.store, self.results, dataset)

    async def check_daily(self) -> None:
        """Queue a check of each space that has had none today."""
        today = datetime.fromtimestamp(self.store.now(), UTC).date()
        for space in await self.spaces.all():
            key = f"checkup:{space.name}:{today}"
            if await self.once.is_taken(key):
                continue
            async with self.store.write() as transaction:
                if await self.once.take(transaction, key):
                    await self.queue.add(transaction, CheckSpace(space=space.name), priority=Priority.BACKGROUND)

    async def run_check(self, job: Job[CheckSpace]) -> None:
        """Check a space, and tell its managers of each fault once. The causes, which could quote data, are left out."""
        name = job.payload.space
        try:
            findings = await self.check(OPERATOR, name)
        except (Unavailable, OverLimit):
            await self._retry_later(job.payload)  # Data that is out of reach says nothing about the space.
            return
        tried_everything = all(finding.level is not Level.UNTRIED for finding in findings)
        if not tried_everything:
            await self._retry_later(job.payload)

        faults = {_fault_key(name, each.text): each.text for each in findings if each.level is Level.FAULT}
        async with self.store.write() as transaction:
            if tried_everything:
                await self._forget_mended(transaction, name, still_at_fault=list(faults))
            new_faults = [text for key, text in faults.items() if await self.once.take(transaction, key)]
            if new_faults:
                notice = ManagersNotice(space=name, key=f"faults:{job.id}", text=_notice_text(name, new_faults))
                await self.managers.tell(transaction, notice)

    async def _forget_mended(self, transaction: Transaction, name: str, still_at_fault: list[str]) -> None:
        """Forget that mended faults were told, so that they are told again if they come back."""
        was_told = periods.c.key.startswith(f"fault:{name}:", autoescape=True)
        await transaction.execute(periods.delete().where(was_told, periods.c.key.not_in(still_at_fault)))

    async def _retry_later(self, check: CheckSpace) -> None:
        if check.retries >= MOST_RETRIES:
            return
        retry = CheckSpace(space=check.space, retries=check.retries + 1)
        async with self.store.write() as transaction:
            await self.queue.add(
                transaction,
                retry,
                key=f"checkup:{retry.space}:retry:{retry.retries}",
                priority=Priority.BACKGROUND,
                delay=FIRST_RETRY_SECONDS * 2**check.retries,
            )


def _examples_to_suspend(space: Space, findings: list[CheckupFinding]) -> frozenset[str]:
    """The keys of the verified queries that failed, and of the suspended ones that could not be tried."""
    broken = {finding.example for finding in findings if finding.example and finding.level is Level.FAULT}
    untried = {finding.example for finding in findings if finding.level is Level.UNTRIED}
    return frozenset(broken | (space.suspended & untried))


def _fault_key(space: str, fault: str) -> str:
    """The key under which it is noted that a fault has been told."""
    return f"fault:{space}:{hashlib.sha256(fault.encode()).hexdigest()[:FAULT_HASH_LENGTH]}"


def _notice_text(space: str, faults: list[str]) -> str:
    lines = [f"{space} needs mending:"]
    lines += [f"• {fault[:LONGEST_TOLD_FAULT]}" for fault in faults[:MOST_TOLD_FAULTS]]
    if len(faults) > MOST_TOLD_FAULTS:
        lines.append("• and more")
    lines.append(f"askwell space check {space} says more.")
    return "\n".join(lines)
