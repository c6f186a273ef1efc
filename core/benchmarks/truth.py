"""Truth SQL, which may call a saved query: SELECT * FROM verified('How many orders came from North?')."""

import re
from dataclasses import replace

from core.answers.verified import bind, match_example
from core.errors import QueryRefused
from core.spaces.dataset import Dataset
from core.spaces.measure_catalog import MeasureQuery
from core.sql.grant import Checked
from core.sql.schema import JoinKey

_VERIFIED_CALL = re.compile(r"\bverified\s*\(\s*'(?P<question>(?:[^']|'')*)'\s*\)", re.IGNORECASE)


async def read_truth(sql: str, dataset: Dataset) -> Checked:
    """Put the saved query in place of each `verified(...)`, and pass the whole through the guard."""
    joins: set[JoinKey] = set()  # Those that the saved queries' measures count on.
    for call in list(_VERIFIED_CALL.finditer(sql)):
        question = call["question"].replace("''", "'")
        saved = await match_example(question, dataset)
        if saved is None:
            raise QueryRefused(f"No verified query matches: {question}")
        checked = dataset.check(saved.sql, bind(saved, dataset))
        if call.group() == sql.strip().rstrip(";"):
            return checked
        sql = sql.replace(call.group(), f"(\n{checked.display}\n)")
        if isinstance(checked, MeasureQuery):
            joins |= checked.joins
    whole = dataset.check(sql)
    if not joins:
        return whole
    if isinstance(whole, MeasureQuery):
        return replace(whole, joins=whole.joins | joins)
    return MeasureQuery(**vars(whole), compiled=None, joins=frozenset(joins))


async def try_truth(sql: str, dataset: Dataset) -> None:
    """Raise if truth SQL would not run."""
    if _VERIFIED_CALL.search(sql):
        sql = (await read_truth(sql, dataset)).display
    await dataset.try_out(sql)
