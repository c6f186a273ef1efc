"""Evaluation sets on disk: a folder for each database, with its data, its notes and its questions."""

import json
from dataclasses import dataclass
from pathlib import Path

from core.spaces.file import SpaceFile, dump


@dataclass(frozen=True)
class Database:
    folder: Path

    @property
    def set_name(self):
        return self.folder.parent.name

    @property
    def data(self):
        return next(self.folder.glob("data.*"))

    @property
    def notes(self):
        path = self.folder / "notes.json"
        return json.loads(path.read_text()) if path.exists() else {"glossary": "", "columns": {}}

    def items(self, kind):
        path = self.folder / f"{kind}.jsonl"
        return [json.loads(line) for line in path.read_text().splitlines()] if path.exists() else []

    def questions(self):
        return [item for item in self.items("questions") if is_strict(item)]

    def described(self, table):
        """The notes on a table's columns, as a space file holds them."""
        notes = {path.lower(): text for path, text in self.notes["columns"].items()}
        found = {column.name: notes.get(f"{table.key}.{column.name}".lower()) for column in table.columns}
        return {"columns": {name: {"description": text} for name, text in found.items() if text}}

    async def apply(self, engine, examples=()):
        """Makes the space that a user would: every table, the notes, and nothing tuned."""
        catalog = await engine.parts.datasets.warehouse(str(self.data), "UTC").describe()
        space = {
            "name": f"{self.set_name}-{self.folder.name}",
            "data": str(self.data),
            "tables": {table.key: self.described(table) for table in catalog},
            "instructions": self.notes["glossary"],
            "examples": list(examples),
        }
        return await apply_space(engine, space)


async def apply_space(engine, space):
    path = engine.settings.home / "space.yaml"
    path.write_text(dump(space))
    return (await engine.spaces.apply_file(SpaceFile(path), force=True))[0]


def databases(folders):
    """Each folder may be one database, one set, or a folder of sets."""
    found = (data for folder in folders for data in sorted(folder.resolve().rglob("data.*")))
    return [Database(data.parent) for data in found if data.suffix in (".duckdb", ".sqlite")]


def is_strict(item):
    """Whether comparing rows is a fair test of the answer, on any day."""
    return not item.get("caveat") and not item.get("today")


def asked(item, wording=None):
    return "\n".join(filter(None, [wording or item["question"], item.get("hint")]))


def gold_queries(item):
    return [item["sql"], *item.get("also_correct", ())]
