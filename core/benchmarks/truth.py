"""Truth SQL, which may call a saved query: SELECT * FROM verified('How many orders came from North?')."""

import re

from core.answers.verified import bind, match_example
from core.errors import QueryRefused
from core.spaces.dataset import Dataset
from core.sql.grant import Checked

_CALL = re.compile(r"\bverified\s*\(\s*'((?:[^']|'')*)'\s*\)", re.IGNORECASE)


async def read_truth(sql: str, dataset: Dataset) -> Checked:
    for call in list(_CALL.finditer(sql)):
        question = call[1].replace("''", "'")
        saved = await match_example(question, dataset)
        if saved is None:
            raise QueryRefused(f"No verified query matches: {question}")
        checked = dataset.check(saved.sql, bind(saved, dataset))
        if call[0] == sql.strip().rstrip(";"):
            return checked
        sql = sql.replace(call[0], f"(\n{checked.display}\n)")
    return dataset.check(sql)


async def try_truth(sql: str, dataset: Dataset) -> None:
    await dataset.try_out((await read_truth(sql, dataset)).display if _CALL.search(sql) else sql)
