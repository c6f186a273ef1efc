"""Truth SQL, which may call a saved query: SELECT * FROM verified('How many orders came from North?')."""

import re

from core.answers.verified import bind, match_example
from core.errors import QueryRefused
from core.spaces.dataset import Dataset
from core.sql.grant import Checked

_VERIFIED_CALL = re.compile(r"\bverified\s*\(\s*'(?P<question>(?:[^']|'')*)'\s*\)", re.IGNORECASE)


async def read_truth(sql: str, dataset: Dataset) -> Checked:
    """Put the saved query in place of each `verified(...)`, and pass the whole through the guard."""
    for call in list(_VERIFIED_CALL.finditer(sql)):
        question = call["question"].replace("''", "'")
        saved = await match_example(question, dataset)
        if saved is None:
            raise QueryRefused(f"No verified query matches: {question}")
        checked = dataset.check(saved.sql, bind(saved, dataset))
        if call.group() == sql.strip().rstrip(";"):
            return checked
        sql = sql.replace(call.group(), f"(\n{checked.display}\n)")
    return dataset.check(sql)


async def try_truth(sql: str, dataset: Dataset) -> None:
    """Raise if truth SQL would not run."""
    if _VERIFIED_CALL.search(sql):
        sql = (await read_truth(sql, dataset)).display
    await dataset.try_out(sql)
