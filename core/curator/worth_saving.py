"""Finds the joins and queries that people keep approving, and that the space does not have yet."""

import asyncio
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import suppress
from datetime import timedelta

from sqlalchemy import select
from sqlglot import exp

from core.answers.verified import match_example
from core.conversations.records import PROVENANCE_COLUMNS, Records, ReviewState, provenance_of
from core.curator.faults import CheckupFinding, Level
from core.errors import QueryError
from core.spaces.dataset import Dataset
from core.spaces.provenance import ResultAccess
from core.sql.scopes import Scopes
from core.store.database import Record, Store
from core.store.tables import answers, conversations

APPROVED_DAYS = 90
FEWEST_APPROVALS = 3
MOST_ANSWERS_READ = 2000
MOST_QUERIES = 10


async def worth_saving(store: Store, results: ResultAccess, dataset: Dataset) -> list[CheckupFinding]:
    """Suggest joins and queries to save. A rating of correct counts as one approval, and so does a confirmation."""
    approvals = Counter[str]()  # By SQL.
    example_of = {}
    for answer in await _approved_answers(store, dataset.space.name):
        if not await results.allows(dataset.space, provenance_of(answer)):
            continue
        approvals[answer.sql] += answer.ups
        if answer.verdict == ReviewState.CONFIRMED:
            approvals[answer.sql] += 1
        example_of[answer.sql] = answer

    suggestions = []
    join_approvals = await asyncio.to_thread(_approvals_by_join, approvals, dataset)
    for join, count in join_approvals.items():
        if count >= FEWEST_APPROVALS:
            suggestions.append(CheckupFinding(f"A join worth saving, from approved answers: {join}", Level.SUGGESTION))
    for sql, count in approvals.most_common(MOST_QUERIES):
        answer = example_of[sql]
        if count >= FEWEST_APPROVALS and not await match_example(answer.question, dataset):
            text = f"A query worth saving, approved {count} times: {answer.question}"
            # A request's SQL has the dates of its day, so it is the request that should be saved.
            to_save = (await Records(store).answer(answer.id)).outcome.sql_to_save
            suggestions.append(CheckupFinding(text, Level.SUGGESTION, detail=to_save or sql))
    return suggestions


async def _approved_answers(store: Store, space: str) -> Sequence[Record]:
    is_liked = (answers.c.rating == "up") & (answers.c.verdict == ReviewState.NONE)
    is_confirmed = answers.c.verdict == ReviewState.CONFIRMED
    return await store.all(
        select(answers.c.id, answers.c.question, answers.c.ups, answers.c.verdict, *PROVENANCE_COLUMNS)
        .join_from(answers, conversations)
        .where(
            answers.c.space == space,
            answers.c.flagged.is_(True),
            answers.c.created_at > store.now() - timedelta(days=APPROVED_DAYS).total_seconds(),
            answers.c.sql.is_not(None),
            is_liked | is_confirmed,
            ~conversations.c.private,
        )
        .order_by(answers.c.id.desc())
        .limit(MOST_ANSWERS_READ)
    )


def _approvals_by_join(approvals_by_sql: Counter[str], dataset: Dataset) -> Counter[str]:
    approvals = Counter[str]()
    for sql, count in approvals_by_sql.items():
        with suppress(QueryError):
            for join in dict.fromkeys(_unlisted_joins(sql, dataset)):
                approvals[join] += count
    return approvals


def _unlisted_joins(sql: str, dataset: Dataset) -> Iterator[str]:
    """The joins of a query that the space does not know, such as "customers.id = deals.buyer"."""
    scopes = Scopes(dataset.grant)
    known = {frozenset(join) for join in dataset.joins}
    for equality in dataset.check(sql).tree.find_all(exp.EQ):
        left, right = scopes.stored(equality.left), scopes.stored(equality.right)
        if left and right and left.table != right.table and frozenset([left, right]) not in known:
            yield " = ".join(sorted([str(left), str(right)]))
