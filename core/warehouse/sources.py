"""From a space's `data` setting to its warehouse."""

from pathlib import Path

from core.errors import BadInput
from core.warehouse.base import Limits, Warehouse
from core.warehouse.duckdb.file import DuckFile
from core.warehouse.duckdb.folder import Folder
from core.warehouse.local_files import unreachable
from core.warehouse.servers.urls import open_server, read_url
from core.warehouse.sqlite_file import SqliteFile

_SUPPORTED = "a DuckDB file (.duckdb), a SQLite file (.sqlite, .sqlite3, .db) or a folder of data files"


def open_warehouse(data: str, timezone: str, limits: Limits, scratch: Path) -> Warehouse:
    """Nothing is held open until the first call. `data` may be a secret, so no message repeats it."""
    if "://" in data:
        url = read_url(data)
        if url.get_backend_name() not in ("duckdb", "sqlite"):
            return open_server(url, timezone, limits)
        data = url.database or ""
    path = Path(data)
    if not path.is_absolute():
        raise BadInput(f"`data` must be a warehouse's URL, or the full path of {_SUPPORTED}.")
    scratch = scratch.absolute()
    (scratch / "exports").mkdir(parents=True, exist_ok=True)
    try:
        if path.is_dir():
            return Folder(path, timezone, limits, scratch)
        is_sqlite = _is_sqlite(path)
    except OSError as error:
        raise unreachable(error) from error
    return SqliteFile(path, limits) if is_sqlite else DuckFile(path, timezone, limits, scratch)


def _is_sqlite(path: Path) -> bool:
    suffix = path.suffix.lower()
    if suffix in (".sqlite", ".sqlite3", ".duckdb", ".ddb"):
        return suffix.startswith(".sqlite")
    with path.open("rb") as file:
        start = file.read(16)
    if start[8:12] == b"DUCK":
        return False
    if suffix == ".db" or start == b"SQLite format 3\0":
        return True
    raise BadInput(f"`data` must be {_SUPPORTED}. For one CSV, Excel or Parquet file, name the folder that holds it.")
