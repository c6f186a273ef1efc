"""What is wrong with a space, or worth adding to it, as far as code can tell."""

import asyncio
import hashlib
from collections import Counter, defaultdict
from collections.abc import AsyncIterator, Awaitable, Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass, replace
from datetime import UTC, datetime
from enum import Enum, auto
from functools import partial

from sqlalchemy import select
from sqlglot import exp

from core.access import OPERATOR, Action, Actor
from core.answers.prompting.contexts import Contexts
from core.answers.verified import match_example
from core.benchmarks.spelling import canonical
from core.benchmarks.truth import try_truth
from core.conversations.records import PROVENANCE_COLUMNS, ReviewState, provenance_of
from core.errors import BadInput, OverLimit, QueryError, Unavailable
from core.jobs.once import Once
from core.jobs.queue import Job, Priority, Queue
from core.spaces.dataset import Dataset
from core.spaces.datasets import Datasets
from core.spaces.managers import Managers, ManagersNotice
from core.spaces.provenance import ResultAccess
from core.spaces.revisions import CheckSpace, Spaces
from core.spaces.spec import Example
from core.spaces.validation import check_definition, check_example
from core.sql.scopes import Scopes
from core.store.database import Store
from core.store.tables import answers, conversations, periods
from core.words import gist

APPROVED_DAYS = 90
OFTEN = 3
MOST_APPROVED = 2000
MOST_TOLD = 12
# A check that meets a limit or an outage is repeated after 5 minutes, then 10, and so on for about ten hours.
FIRST_RETRY_SECONDS = 300
MOST_RETRIES = 7


class Level(Enum):
    FAULT = auto()
    UNTRIED = auto()  # A limit of time or memory stopped the check, which says nothing about the SQL.
    SUGGESTION = auto()


@dataclass(frozen=True)
class Finding:
    text: str
    level: Level = Level.FAULT
    detail: str = ""
    example: str | None = None  # the key of the verified query that it is about


@dataclass(frozen=True)
class _SavedSql:
    title: str
    fault: str  # what is said when it fails
    try_out: Callable[[], Awaitable[None]]
    example: str | None = None


@dataclass
class Checkup:
    store: Store
    queue: Queue
    once: Once
    spaces: Spaces
    datasets: Datasets
    managers: Managers
    contexts: Contexts
    results: ResultAccess

    async def check(self, actor: Actor, name: str) -> list[Finding]:
        """Also refreshes the profile, and suspends the verified queries that do not run, until they do."""
        space = await self.spaces.open(actor, Action.GOVERN, name)
        dataset = await self.datasets.of(replace(space, suspended=frozenset()))
        found = [*_missing(dataset), *[each async for each in _broken(dataset)]]
        found += await asyncio.to_thread(list, _duplicates(dataset))
        broken = {each.example for each in found if each.example and each.level is Level.FAULT}
        untried = {each.example for each in found if each.level is Level.UNTRIED}
        await self.spaces.suspend(name, frozenset(broken | (space.suspended & untried)))
        await self.contexts.of(await self.datasets.of(await self.spaces.open(actor, Action.GOVERN, name)))
        return found + await self._worth_saving(dataset)

    async def check_daily(self) -> None:
        for space in await self.spaces.all():
            key = f"checkup:{space.name}:{datetime.fromtimestamp(self.store.now(), UTC).date()}"
            if not await self.once.is_taken(key):
                async with self.store.write() as transaction:
                    if await self.once.take(transaction, key):
                        await self.queue.add(transaction, CheckSpace(space=space.name), priority=Priority.BACKGROUND)

    async def run_check(self, job: Job[CheckSpace]) -> None:
        """Each fault is told once. Its cause, which could quote the data, is left to `askwell space check`."""
        name = job.payload.space
        try:
            found = await self.check(OPERATOR, name)
        except (Unavailable, OverLimit):
            await self._try_again(job)  # Data that is out of reach says nothing about the space.
            return
        faults = [each.text for each in found if each.level is Level.FAULT]
        is_whole = all(each.level is not Level.UNTRIED for each in found)
        if not is_whole:
            await self._try_again(job)
        async with self.store.write() as transaction:
            keys = {text: f"fault:{name}:{hashlib.sha256(text.encode()).hexdigest()[:16]}" for text in faults}
            if is_whole:
                told = periods.c.key.startswith(f"fault:{name}:", autoescape=True)
                await transaction.execute(periods.delete().where(told, periods.c.key.not_in(keys.values())))
            new = [text for text, key in keys.items() if await self.once.take(transaction, key)]
            if new:
                lines = [f"• {text[:140]}" for text in new[:MOST_TOLD]] + ["• and more"] * (len(new) > MOST_TOLD)
                text = "\n".join([f"{name} needs mending:", *lines, f"askwell space check {name} says more."])
                await self.managers.tell(transaction, ManagersNotice(space=name, key=f"faults:{job.id}", text=text))

    async def _try_again(self, job: Job[CheckSpace]) -> None:
        name = job.payload.space
        retries = job.payload.retries
        if retries >= MOST_RETRIES:
            return
        async with self.store.write() as transaction:
            await self.queue.add(
                transaction,
                CheckSpace(space=name, retries=retries + 1),
                key=f"checkup:{name}:retry:{retries + 1}",
                priority=Priority.BACKGROUND,
                delay=FIRST_RETRY_SECONDS * 2**retries,
            )

    async def _worth_saving(self, dataset: Dataset) -> list[Finding]:
        query = select(answers.c.question, answers.c.ups, answers.c.verdict, *PROVENANCE_COLUMNS)
        query = query.join_from(answers, conversations).where(
            answers.c.space == dataset.space.name,
            answers.c.flagged.is_(True),
            answers.c.created_at > self.store.now() - APPROVED_DAYS * 86400,
            answers.c.sql.is_not(None),
            (answers.c.rating == "up") & (answers.c.verdict == ReviewState.NONE)
            | (answers.c.verdict == ReviewState.CONFIRMED),
            ~conversations.c.private,
        )
        approvals, questions = Counter[str](), {}
        for row in await self.store.all(query.order_by(answers.c.id.desc()).limit(MOST_APPROVED)):
            if await self.results.allows(dataset.space, provenance_of(row)):
                approvals[row.sql] += row.ups + (row.verdict == ReviewState.CONFIRMED)
                questions[row.sql] = row.question
        joins = await asyncio.to_thread(_approved_joins, approvals, dataset)
        often = {sql: n for sql, n in approvals.most_common(10) if n >= OFTEN}
        unsaved = [sql for sql in often if not await match_example(questions[sql], dataset)]
        return [
            *(
                Finding(f"A join worth saving, from approved answers: {join}", Level.SUGGESTION)
                for join, n in joins.items()
                if n >= OFTEN
            ),
            *(
                Finding(f"A query worth saving, approved {often[sql]} times: {questions[sql]}", Level.SUGGESTION, sql)
                for sql in unsaved
            ),
        ]


def _missing(dataset: Dataset) -> Iterator[Finding]:
    for join in dataset.spec.joins:
        if any(key in dataset.tables and not dataset.column(key, name) for key, name in join.key):
            yield Finding(f"The join from {join.many} to {join.one} has lost a column.")
    for key, cause in dataset.unreadable.items():
        yield Finding(f"The table {key} cannot be read.", detail=cause)
    for note in dataset.withheld_notes():
        yield Finding(note, Level.SUGGESTION)
    for key in dataset.tables:
        present = {column.name for column in dataset.catalog[key].columns}
        for name in sorted(set(dataset.space.accepted_columns.get(key, ())) - present):
            hidden = (key, name) in dataset.spec.hidden_columns
            yield Finding(
                f"A hidden column of {key} has disappeared." if hidden else f"The column {key}.{name} has disappeared."
            )


async def _broken(dataset: Dataset) -> AsyncIterator[Finding]:
    for saved in _saved_sql(dataset):
        try:
            await saved.try_out()
        except (QueryError, BadInput) as error:
            yield Finding(f"{saved.title} {saved.fault}.", Level.FAULT, str(error), saved.example)
        except OverLimit as error:
            yield Finding(f"{saved.title} could not be tried.", Level.UNTRIED, str(error), saved.example)


def _saved_sql(dataset: Dataset) -> Iterator[_SavedSql]:
    for example in dataset.spec.examples:
        title = f"The verified query “{example.question}”"
        yield _SavedSql(
            title, "no longer runs, and is suspended", partial(check_example, example, dataset), example.key
        )
    for definition in dataset.spec.definitions:
        title = f"The definition of {definition.name}"
        yield _SavedSql(title, "no longer runs", partial(check_definition, definition, dataset))
    for benchmark in dataset.spec.benchmarks:
        if benchmark.sql:
            title = f"The truth SQL of “{benchmark.question}”"
            yield _SavedSql(title, "does not run", partial(try_truth, benchmark.sql, dataset))


def _duplicates(dataset: Dataset) -> Iterator[Finding]:
    by_question, by_sql = defaultdict(list), defaultdict(list)
    for example in dataset.spec.examples:
        by_question[gist(example.question)].append(example)
        by_sql[canonical(example.sql, dataset.grant.dialect)].append(example)
    for alike in by_question.values():
        if len(alike) > 1 and alike not in by_sql.values():
            yield Finding(f"These examples ask the same and differ in their SQL: {_titles(alike)}")
    yield from (
        Finding(f"These examples have the same SQL: {_titles(same)}", Level.SUGGESTION)
        for same in by_sql.values()
        if len(same) > 1
    )


def _titles(examples: list[Example]) -> str:
    return " and ".join(f"“{example.question}”" for example in examples)


def _approved_joins(approvals: Counter[str], dataset: Dataset) -> Counter[str]:
    joins = Counter[str]()
    for sql, count in approvals.items():
        with suppress(QueryError):
            joins.update(dict.fromkeys(_unlisted_joins(sql, dataset), count))
    return joins


def _unlisted_joins(sql: str, dataset: Dataset) -> Iterator[str]:
    scopes = Scopes(dataset.grant)
    known = {frozenset(join) for join in dataset.joins}
    for equality in dataset.check(sql).tree.find_all(exp.EQ):
        left, right = scopes.stored(equality.left), scopes.stored(equality.right)
        if left and right and left.table != right.table and frozenset([left, right]) not in known:
            yield " = ".join(sorted([str(left), str(right)]))
