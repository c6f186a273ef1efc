"""Evaluation sets on disk: a folder for each database, with its data, its notes and its questions."""

import atexit
import json
import shutil
import tempfile
from dataclasses import dataclass
from functools import cache
from pathlib import Path

import duckdb
import yaml

from core.spaces.file import SpaceFile, dump

DATA_FILES = ("data.duckdb", "data.sqlite", "build.sql")


@dataclass(frozen=True)
class Database:
    """One folder of a set. It holds either a data file, or a build.sql and a space.yaml."""

    folder: Path

    @property
    def is_built(self):
        return (self.folder / "build.sql").exists()

    @property
    def set_name(self):
        return self.folder.name if self.is_built else self.folder.parent.name

    @property
    def data(self):
        return _built(self.folder) if self.is_built else next(self.folder.glob("data.*"))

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
        """Applies the set's own space, or else the one a user would make: every table, the notes, nothing tuned."""
        if self.is_built:
            space = yaml.safe_load((self.folder / "space.yaml").read_text())
            examples = [*space.get("examples", ()), *examples]
            return await apply_space(engine, space | {"data": str(self.data), "examples": examples})
        catalog = await engine.parts.datasets.warehouse(str(self.data), "UTC").describe()
        space = {
            "name": f"{self.set_name}-{self.folder.name}",
            "data": str(self.data),
            "tables": {table.key: self.described(table) for table in catalog},
            "instructions": self.notes["glossary"],
            "examples": list(examples),
        }
        return await apply_space(engine, space)


@cache
def _built(folder):
    """Runs a set's build.sql, whose data ends today, into a file that lasts as long as this process."""
    scratch = tempfile.mkdtemp()
    atexit.register(shutil.rmtree, scratch)
    data = Path(scratch, "data.duckdb")
    with duckdb.connect(data) as connection:
        connection.execute((folder / "build.sql").read_text())
    return data


async def apply_space(engine, space):
    path = engine.settings.home / "space.yaml"
    path.write_text(dump(space))
    return (await engine.spaces.apply_file(SpaceFile(path), force=True))[0]


def databases(folders):
    """Each folder may be one database, one set, or a folder of sets."""
    files = (file for folder in folders for file in sorted(folder.resolve().rglob("*")))
    return [Database(folder) for folder in dict.fromkeys(file.parent for file in files if file.name in DATA_FILES)]


def is_strict(item):
    """Whether comparing rows is a fair test of the answer, on any day."""
    return not item.get("caveat") and not item.get("today")


def asked(item, wording=None):
    return "\n".join(filter(None, [wording or item["question"], item.get("hint")]))


def gold_queries(item):
    return [item["sql"], *item.get("also_correct", ())]
