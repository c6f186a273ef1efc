"""DuckDB instances: how one is set up and locked down, and how long it stays open."""

import glob
import secrets
import threading
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

import duckdb
from duckdb import DuckDBPyConnection

from core.sql.duckdb_text import literal

_LINGER_SECONDS = 0.5
_MAX_SPILL = "20GB"


def new_instance(timezone: str, memory_mb: int, scratch: Path) -> DuckDBPyConnection:
    """Open an empty DuckDB instance that loads no extensions.

    It is in memory, because connections straight to one file share their settings across the whole process.
    """
    (scratch / "spill").mkdir(parents=True, exist_ok=True)
    connection = duckdb.connect(
        config={
            "autoinstall_known_extensions": False,
            "autoload_known_extensions": False,
            "allow_community_extensions": False,
            "python_enable_replacements": False,
            "memory_limit": f"{memory_mb}MB",
            "temp_directory": str(scratch / "spill" / secrets.token_hex(8)),
            "max_temp_directory_size": _MAX_SPILL,
        }
    )
    return connection.execute(f"SET enable_progress_bar = false; SET GLOBAL TimeZone = {literal(timezone)}")


class AllowedPaths(NamedTuple):
    """What an instance may still open once it is locked down."""

    folders: Sequence[Path] = ()
    files: Sequence[Path] = ()


def lock_down(connection: DuckDBPyConnection, allowed: AllowedPaths) -> None:
    """Forbid every other file and all changes of settings, for as long as the instance lives."""
    connection.execute(
        f"SET allowed_directories = {_path_list(allowed.folders)}; SET allowed_paths = {_path_list(allowed.files)};"
        "SET enable_external_access = false; SET lock_configuration = true"
    )


def _path_list(paths: Sequence[Path]) -> str:
    """A SQL list of the paths. DuckDB checks the pattern that names a file as well as the file, so it has both."""
    literals = []
    for path in paths:
        literals += [literal(path), literal(glob.escape(str(path)))]
    return f"[{', '.join(literals)}]"


@dataclass
class _Readers:
    """The instances, one per space, that have one version of some data open.

    They close together, because closing any handle on a file gives up every lock that the process has on it.
    """

    instances: dict["SharedInstance", DuckDBPyConnection] = field(default_factory=dict)
    opening: threading.Lock = field(default_factory=threading.Lock)
    users: int = 0
    timer: threading.Timer | None = None


_lock = threading.Lock()
_readers: dict[str, _Readers] = {}


class SharedInstance:
    """One instance for a space's queries on the same version of its data, closed when idle so loaders can write."""

    def __init__(self, connect: Callable[[], DuckDBPyConnection]) -> None:
        self._connect = connect

    @contextmanager
    def cursor(self, version: str) -> Iterator[DuckDBPyConnection]:
        """A cursor on the instance for this version of the data, which is opened if need be."""
        with _reading(version) as readers:
            with readers.opening:
                instance = readers.instances.get(self) or self._connect()
                readers.instances[self] = instance
            try:
                with instance.cursor() as cursor:
                    yield cursor
            except (duckdb.FatalException, duckdb.InternalException):
                readers.instances.pop(self, None)  # After these, an instance refuses all work.
                raise

    def close(self) -> None:
        for version, readers in list(_readers.items()):
            if self in readers.instances:
                _close_if_idle(version)


@contextmanager
def _reading(version: str) -> Iterator[_Readers]:
    """Count the block as a user of this version. A moment after the last user leaves, its instances close."""
    with _lock:
        readers = _readers.setdefault(version, _Readers())
        readers.users += 1
        if readers.timer:
            readers.timer.cancel()
    try:
        yield readers
    finally:
        with _lock:
            readers.users -= 1
            if not readers.users:
                readers.timer = threading.Timer(_LINGER_SECONDS, _close_if_idle, [version])
                readers.timer.start()


def _close_if_idle(version: str) -> None:
    with _lock:
        readers = _readers.get(version)
        if readers and readers.timer and not readers.users:
            readers.timer.cancel()
            for instance in _readers.pop(version).instances.values():
                instance.close()
