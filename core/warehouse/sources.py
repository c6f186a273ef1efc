"""From a space's `data` setting to its warehouse."""

from pathlib import Path

from core.errors import BadInput
from core.warehouse.base import Limits, Warehouse
from core.warehouse.duckdb.file import DuckFile
from core.warehouse.duckdb.folder import Folder
from core.warehouse.local_files import unreachable
from core.warehouse.servers.urls import open_server, read_url
from core.warehouse.sqlite_file import SqliteFile

_SQLITE_START = b"SQLite format 3\0"
_DUCKDB_CHECKSUM_BYTES = 8  # They come before its signature.
_SUPPORTED = "a DuckDB file (.duckdb), a SQLite file (.sqlite, .sqlite3, .db) or a folder of data files"


def open_warehouse(data: str, timezone: str, limits: Limits, scratch: Path) -> Warehouse:
    """Choose the warehouse for a URL or a path. Nothing is held open until its first call.

    `data` may be a secret, so no message repeats it.
    """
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
    """Tell a SQLite file from a DuckDB file, by its suffix or else by its first bytes."""
    suffix = path.suffix.lower()
    if suffix in (".sqlite", ".sqlite3"):
        return True
    if suffix in (".duckdb", ".ddb"):
        return False
    with path.open("rb") as file:
        start = file.read(len(_SQLITE_START))
    if start[_DUCKDB_CHECKSUM_BYTES:].startswith(b"DUCK"):
        return False
    if suffix == ".db" or start == _SQLITE_START:
        return True
    raise BadInput(f"`data` must be {_SUPPORTED}. For one CSV, Excel or Parquet file, name the folder that holds it.")
