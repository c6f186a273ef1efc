"""What sources that live in files share. Their paths may be secrets, so no message holds one."""

import hashlib
import re
from pathlib import Path

from core.errors import Unavailable
from core.phrases import shortened

LOCK_WAIT_SECONDS = 3.0

MISSING = "I cannot find this space's data. Ask a manager to check its `data` setting."
LOCKED = "Another program is writing to this space's data. Try again when it has finished."
UNREADABLE = "I cannot read this space's data: the file is damaged, of another kind, or closed to me. Tell a manager."

_PATH = re.compile(r"""(["'])(?:\w+://|[A-Za-z]:\\|/)[^\n]*?[/\\][^\n]*?\1""")
_MESSAGE_LENGTH = 500


def digest(*parts: object) -> str:
    return hashlib.sha256(repr(parts).encode()).hexdigest()[:20]


def unreachable(error: OSError) -> Unavailable:
    return Unavailable(UNREADABLE if isinstance(error, PermissionError) else MISSING)


def file_version(path: Path) -> str:
    try:
        status = path.stat()
    except OSError as error:
        raise unreachable(error) from error
    return digest(status.st_ino, status.st_size, status.st_mtime_ns, status.st_ctime_ns)


def database_version(path: Path, log_suffix: str) -> str:
    """Commits may sit in the write-ahead log without touching the file itself."""
    version = file_version(path)
    try:
        log = Path(f"{path.resolve()}{log_suffix}").stat()
    except OSError:
        return version
    # A reader may create an empty log, which is no change.
    return digest(version, log.st_size, log.st_mtime_ns) if log.st_size else version


def short_message(error: BaseException, *secrets: Path) -> str:
    """A driver's complaint without paths, or its echo of SQL that the person never wrote."""
    text = _PATH.sub("(a file)", re.split(r"\n+LINE \d+:", str(error))[0])
    for path in secrets:
        text = text.replace(str(path), "(a file)")
    return shortened(" ".join(text.split()), _MESSAGE_LENGTH)
