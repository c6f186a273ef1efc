"""Limits on the size of what a query returns, the same for every warehouse."""

from collections.abc import Callable, Iterable, Sequence
from pathlib import Path

from core.errors import OverLimit, Unavailable
from core.warehouse.base import Limits
from core.warehouse.threads import Stop, in_thread

RESULT_BYTES = 20_000_000
# A caller that asks for very many rows, as grading does, gets room for them.
BYTES_PER_ROW = 250
MOST_RESULT_BYTES = 250_000_000
_BYTES_PER_NUMBER = 8
_SHARES_OF_MEMORY = 8


def take_rows(rows: Iterable[Sequence[object]], max_rows: int) -> tuple[list[Sequence[object]], bool]:
    """The first rows that fit, and whether any were left."""
    taken: list[Sequence[object]] = []
    room = min(max(RESULT_BYTES, max_rows * BYTES_PER_ROW), MOST_RESULT_BYTES)
    size = 0
    for row in rows:
        size += sum(map(_size, row))
        if size > room and not taken:
            raise OverLimit(f"One row of the result is over {_readable(room)}. Ask for less in each row.")
        if size > room or len(taken) == max_rows:
            return taken, True
        taken.append(row)
    return taken, False


def _size(value: object) -> int:
    if isinstance(value, str):
        return len(value if value.isascii() else value.encode())
    if isinstance(value, bytes):
        return 2 * len(value)  # It is shown in hexadecimal.
    return _BYTES_PER_NUMBER


def memory_share(limits: Limits) -> int:
    """The most bytes for one value or result that a driver holds whole, and may copy several times."""
    return limits.memory_mb * 10**6 // _SHARES_OF_MEMORY


def out_of_memory(limits: Limits) -> OverLimit:
    return OverLimit(f"That needs more than the limit of {limits.memory_mb:,} MB of memory. Try asking for less.")


async def bounded_export(write: Callable[[Stop], int], path: Path, limits: Limits) -> int:
    """Let `write` fill `path` within the limits of time and size, or leave no file."""

    def check_size() -> None:
        if path.exists() and path.stat().st_size > limits.export_bytes:
            raise OverLimit(
                f"The CSV would be larger than the limit of {_readable(limits.export_bytes)}, so I did not make it. "
                "Ask for fewer rows or columns."
            )

    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        count = await in_thread(write, limits.export_seconds, "Ask for fewer rows or columns.", check_size)
        check_size()
    except BaseException as error:
        path.unlink(missing_ok=True)
        if isinstance(error, OSError):
            raise Unavailable(f"I could not write the CSV: {error.strerror}.") from error
        raise
    return count


def _readable(size: int) -> str:
    for unit, name in ((10**9, "GB"), (10**6, "MB"), (10**3, "kB")):
        if size >= unit:
            return f"{size / unit:g} {name}"
    return f"{size} bytes"
