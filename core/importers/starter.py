"""A first space file for some data, from its tables, comments and keys."""

import re
from collections.abc import Collection, Sequence
from pathlib import Path

from core.errors import BadInput
from core.importers.dbt.manifest import with_dbt
from core.importers.report import ImportReport
from core.importers.withheld import without_withheld_tables
from core.spaces.dataset import Dataset, Space
from core.spaces.datasets import Datasets
from core.spaces.file import dump, is_path
from core.spaces.links import foreign_key_joins, guessed_joins
from core.spaces.spec import SpaceSpec
from core.sql.schema import ColumnRef, JoinKey
from core.warehouse.base import Table
from core.words import spoken, words

_LONGEST_NAME = 63
SENSITIVE = re.compile(
    r"\b(pass(word|wd)|secret|api key|(access|auth|refresh) token|ssn|social security|iban|cvv|card (number|no|num))\b"
)
ZONE_ADVICE = 'timezone: UTC  # decides what "today" means\n'
TABLES_ADVICE = """\
# Only these tables can be queried, so delete those that nobody should see.
# Deleting a column here does not hide it: give it `hidden: true`.
# Describe what a name does not say. A column can also have `synonyms: [a, b]`.
"""
CONTEXT_ADVICE = """\
# What a new analyst would need to be told.
instructions:

# Named measures, filters and dimensions.
definitions:
#  - {name: revenue, sql: "sum(orders.amount)", synonyms: [sales]}

# Verified queries. A question that matches one gets its SQL, with no model call.
examples:
#  - question: How many orders came from {region}?
#    sql: SELECT count(*) FROM orders WHERE region = :region

sample_questions:
#  - What was revenue last month?
"""
ACCESS_ADVICE = """\
# Everyone in these channels sees the answers. Asked anywhere else, the bot answers by DM.
channels:
#  - "#analytics"

# Nobody in Slack can ask until this is filled in. Use member ids, emails or "@groups".
access:
#  ask: [everyone]
#  manage: [you@example.com]
"""


async def starter_file(
    datasets: Datasets, data: str, name: str | None = None, dbt: Path | None = None
) -> tuple[str, list[str]]:
    """Write a space file that lists every readable table. Returns its text, and what was left out of it."""
    data = absolute_location(data)
    report = ImportReport()
    warehouse = datasets.warehouse(data, "UTC")
    catalog = await warehouse.describe()
    tables = [table for table in catalog if not table.problem]
    for table in catalog:
        if table.problem:
            report.leave_out(table.key, table.problem)
    if not tables:
        raise BadInput("\n".join(["There is no table to read in that data.", *report.lines]))
    hidden = {
        ColumnRef(table.key, column.name) for table in tables for column in table.columns if _is_sensitive(column.name)
    }
    if dbt:
        tables, marked = with_dbt(tables, dbt, report)
        hidden |= marked
    head = {
        "name": space_name(name or Path(data).stem.lower()),
        "description": "",
        "data": data,
    }
    entries = {table.key: _entry(table, hidden) for table in tables}
    accepted = {table.key: [column.name for column in table.columns] for table in tables}
    space = Space(SpaceSpec.model_validate(head | {"tables": entries}), 1, accepted)
    dataset = await without_withheld_tables(Dataset(space, warehouse, catalog, ""), report)
    tables = [table for table in tables if table.key in dataset.spec.tables]
    sections = [
        dump(head) + ZONE_ADVICE,
        TABLES_ADVICE + dump({"tables": {table.key: entries[table.key] for table in tables}}),
        "# Each is many to one.\n" + _joins(tables, dataset, report),
        CONTEXT_ADVICE,
        ACCESS_ADVICE,
    ]
    return "\n".join(sections), report.lines


def absolute_location(data: str) -> str:
    """Make a path absolute, so that the printed file finds its data wherever it is saved. URLs are kept."""
    if not is_path(data):
        return data
    path = Path(data).expanduser().resolve()
    if not path.exists():
        raise BadInput(f"There is nothing at {path}.")
    return str(path)


def space_name(title: str) -> str:
    """Turn a title into a valid name for a space: `Sales (EU)` gives `Sales_EU`."""
    return re.sub(r"[^\w-]+", "_", title).strip("_-")[:_LONGEST_NAME] or "data"


def _is_sensitive(name: str) -> bool:
    return bool(SENSITIVE.search(" ".join(words(spoken(name)))))


def _entry(table: Table, hidden: Collection[ColumnRef]) -> dict[str, object]:
    columns: dict[str, dict[str, object]] = {}
    for column in table.columns:
        columns[column.name] = {"description": column.comment}
        if ColumnRef(table.key, column.name) in hidden:
            columns[column.name]["hidden"] = True
    return {"description": table.comment, "columns": columns}


def _joins(tables: Sequence[Table], dataset: Dataset, report: ImportReport) -> str:
    """The file's `joins`: those that keys declare, then guessed ones as comments."""
    usable = {(key, column.name) for key, table in dataset.tables.items() for column in table.columns}
    declared = []
    for join in foreign_key_joins(tables):
        if usable.issuperset(join):
            declared.append(join)
        else:
            report.leave_out(f"join {_as_yaml(join)}", "One of its columns is hidden or cannot be read.")
    lines = ["joins:\n", *(f"  - {_as_yaml(join)}\n" for join in declared)]
    keyed = {join.many for join in declared}
    guessed = [join for join in guessed_joins(tables) if join.many not in keyed and usable.issuperset(join)]
    if guessed:
        lines += ["# Guessed from their names. Uncomment those that are right.\n"]
    return "".join(lines + [f"#  - {_as_yaml(join)}\n" for join in guessed])


def _as_yaml(join: JoinKey) -> str:
    return dump({"from": str(join.many), "to": str(join.one)}, one_line=True).strip()
