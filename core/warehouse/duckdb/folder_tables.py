"""Which file or sheet is which table of a folder, and what its columns are called.

People edit these files after a space has listed them. A table keeps its name and its columns' names through edits
that change no meaning, such as a new sheet of notes or a header in capitals.
"""

import re
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from core.files.notes import Note
from core.files.reader import FoundTable, is_workbook, place_of
from core.phrases import listed

KnownColumns = Mapping[str, Collection[str]]  # the names that a space has for each table's columns, by its key


@dataclass(frozen=True)
class FolderTable:
    """A table of a folder, and where it comes from."""

    name: str
    path: Path
    sheet: FoundTable
    place: str  # as a message names it

    @property
    def problem(self) -> str:
        return f"I cannot read {self.place}: {self.sheet.problem}" if self.sheet.problem else ""


def may_hold(path: Path, table: str) -> bool:
    """Whether a file may give the table with this name, which is in lower case."""
    stem = path.stem.lower()
    return table == stem or (is_workbook(path) and table.startswith(f"{stem}_"))


def tables_in(files: Mapping[Path, Sequence[FoundTable]], known: KnownColumns) -> list[FolderTable]:
    """The tables that these files give, under the names that the space has for them."""
    keys = {key.lower(): key for key in known}
    claims = defaultdict(list)  # by name in lower case, as DuckDB compares them
    for path, sheets in files.items():
        for source in _tables_of_file(path, sheets, keys, known):
            claims[source.name.lower()].append(source)

    sources = []
    for name, rivals in claims.items():
        # A workbook is often kept beside its export.
        exports = [rival for rival in rivals if not is_workbook(rival.path)]
        source, *others = exports or rivals
        if others:
            clash = f"{others[0].place} would be the same table. Rename or remove one of them."
            source = replace(source, sheet=replace(source.sheet, problem=clash))
        sources.append(replace(source, name=keys.get(name, source.name)))
    return sources


def as_known(names: Sequence[str], known: Collection[str]) -> list[str]:
    """Spell a file's column names as the space does: `Order Id` is its `order_id`.

    A name that could stand for two columns is left as it is. It then counts as new, and so stays hidden.
    """
    in_file = Counter(_plain(name) for name in names)
    in_space = defaultdict(list)
    for name in known:
        in_space[_plain(name)].append(name)

    spelled = []
    for name in names:
        matches = in_space[_plain(name)]
        is_certain = len(matches) == 1 and in_file[_plain(name)] == 1
        spelled.append(matches[0] if is_certain else name)
    return spelled


def _plain(name: str) -> str:
    return re.sub(r"[\s_-]+", "", unicodedata.normalize("NFC", name).casefold())


def _tables_of_file(
    path: Path, sheets: Sequence[FoundTable], keys: Mapping[str, str], known: KnownColumns
) -> Iterator[FolderTable]:
    has_several = len(sheets) > 1
    for sheet in sheets:
        name = "_".join([path.stem, *re.findall(r"\w+", sheet.name.lower())])
        # A space may have listed the sheet while it still had others beside it.
        if has_several or (sheet.name and name.lower() in keys and name != path.stem):
            yield FolderTable(name, path, sheet, place_of(path.name, sheet.name))

    if not has_several:
        yield FolderTable(path.stem, path, sheets[0], path.name)
    elif key := keys.get(path.stem.lower()):
        yield _sheet_listed_by_stem(path, sheets, known[key])


def _sheet_listed_by_stem(path: Path, sheets: Sequence[FoundTable], known: Collection[str]) -> FolderTable:
    """Of a workbook that was listed when it had one sheet, the only sheet that still has most of those columns."""

    def has_the_columns(sheet: FoundTable) -> bool:
        return len(set(as_known(sheet.columns, known)) & set(known)) > len(known) / 2

    fitting = [sheet for sheet in sheets if has_the_columns(sheet)]
    broken = [sheet for sheet in sheets if sheet.problem]
    if len(fitting) == 1:
        [sheet] = fitting
        note = Note(f"only the sheet {sheet.name} is read, and not the workbook's others")
        return FolderTable(path.stem, path, replace(sheet, notes=(*sheet.notes, note)), path.name)
    if known and broken and not fitting:
        return FolderTable(path.stem, path, broken[0], place_of(path.name, broken[0].name))

    names = [source.name for source in _tables_of_file(path, fitting or sheets, {}, {})]
    problem = f"it has several sheets that may be this table. A manager must list those to use: {listed(names, 10)}."
    return FolderTable(path.stem, path, FoundTable(path, problem=problem), path.name)
