"""What sources that live in files share. Their paths may be secrets, so no message holds one."""

from pathlib import Path

from core.errors import Unavailable
from core.warehouse.digest import digest

LOCK_WAIT_SECONDS = 3.0

MISSING = "I cannot find this space's data. Ask a manager to check its `data` setting."
LOCKED = "Another program is writing to this space's data. Try again when it has finished."
UNREADABLE = "I cannot read this space's data: the file is damaged, of another kind, or closed to me. Tell a manager."


def unreachable(error: OSError) -> Unavailable:
    """The error to show when a space's file or folder cannot be opened."""
    return Unavailable(UNREADABLE if isinstance(error, PermissionError) else MISSING)


def file_version(path: Path) -> str:
    """A token that changes whenever the file is written or replaced."""
    try:
        status = path.stat()
    except OSError as error:
        raise unreachable(error) from error
    return digest(status.st_ino, status.st_size, status.st_mtime_ns, status.st_ctime_ns)


def database_version(path: Path, log_suffix: str) -> str:
    """The version of a database file and its write-ahead log, where commits may sit for a while."""
    version = file_version(path)
    try:
        log = Path(f"{path.resolve()}{log_suffix}").stat()
    except OSError:
        return version
    # A reader may create an empty log, which is no change.
    return digest(version, log.st_size, log.st_mtime_ns) if log.st_size else version
