"""Reasons, found by code, to distrust a query that runs."""

import re
from collections.abc import Iterator
from dataclasses import dataclass

from sqlglot import exp

from core.answers.context import literal
from core.answers.figures import NUMBER_WORDS
from core.answers.outcome import Request
from core.spaces.dataset import Dataset
from core.spaces.profile import ValueIndex, stored_spellings
from core.spaces.words import words
from core.sql.clauses import compared_text, row_limit
from core.sql.fanout import double_counted
from core.sql.grant import Checked
from core.sql.results import Kind

MOST_LOOKUPS = 5
_YEAR = re.compile(r"(?<![\d.,$€£])(?:19|20)\d\d(?![\d%]|[.,]\d)")
_SAME_AGAIN = re.compile(r"\b(again|refresh|rerun|repeat|sure|chart|graph|plot|csv|export)\b", re.IGNORECASE)


@dataclass(frozen=True)
class Doubt:
    reason: str
    remedy: str = ""  # what to tell the model, when another try could remove the doubt


async def find_doubts(query: Checked, request: Request, dataset: Dataset, values: ValueIndex | None) -> list[Doubt]:
    found = list(_unanswered(query, request))
    if reason := double_counted(query, dataset.grant, dataset.unique, dataset.joins):
        found.append(Doubt(reason, f"{reason} Aggregate each table in its own subquery before joining."))
    if not query.tree.find(exp.Table):
        found.append(Doubt("This query reads no table, so its result does not come from your data."))
    samples = values.samples if values else {}
    unseen = [
        (table, name, text)
        for table, name, text in dict.fromkeys(compared_text(query, dataset.grant))
        if (column := dataset.column(table, name)) and column.kind is Kind.TEXT and text and not _is_date(text)
        if (table, name) not in samples or text not in samples[table, name].values
    ]
    for table, name, text in unseen[:MOST_LOOKUPS]:
        spellings = await stored_spellings(dataset, table, name, text)
        if text in spellings:
            continue
        reason = f"No row of {table} has {name} {literal(text)}."
        if not spellings:
            found.append(Doubt(reason))
            continue
        reason += f" It is stored as {literal(spellings[0])}."
        found.append(Doubt(reason, reason if values else f"Compare {table}.{name} with lower() on both sides."))
    return found


def _unanswered(query: Checked, request: Request) -> Iterator[Doubt]:
    """Parts of the question that the query takes no notice of."""
    sql = query.display
    if request.history and sql == request.history[-1].outcome.sql and not _SAME_AGAIN.search(request.question):
        remedy = f"That is the previous query, unchanged. Change it as asked: {request.question}"
        yield Doubt("This is the same query as before, so it may not follow your last message.", remedy)
        return
    for year in dict.fromkeys(map(int, _YEAR.findall(request.question))):
        # "After 2025" can start in 2026, and a fiscal year in the one before.
        if not any(str(near) in sql for near in (year - 1, year, year + 1)):
            reason = f"You asked about {year}, but the query does not name it."
            yield Doubt(reason, f"The question says {year}, but the query does not filter on it.")


def unasked_limit(query: Checked, asked: str) -> int | None:
    """A limit of one answers "which is the largest". Any other must come from the asker."""
    limit = row_limit(query)
    named = {int(digits.replace(",", "")) for digits in re.findall(r"[0-9]{1,9}(?:,[0-9]{3})*", asked)}
    named |= {NUMBER_WORDS.get(word, 0) for word in words(asked)}
    if limit is None or limit in named or (limit == 1 and query.tree.find(exp.Order, exp.AggFunc)):
        return None
    return limit


def _is_date(text: str) -> bool:
    return bool(re.match(r"\d{4}-\d\d", text))
