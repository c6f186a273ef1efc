"""What the reader tells people: why it refuses a file, or what it assumed and left out.

Neither quotes a value from the file, because the value may be hidden from whoever reads the message.
"""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from core.phrases import listed

_MOST_LISTED = 5


class Misread(Exception):
    """A file cannot be read with certainty. The message says why, and how to mend the file."""

    def __init__(self, message: str, column: str = "") -> None:
        super().__init__(message)
        self.column = column  # the one that the message names, if any


@dataclass(frozen=True)
class Note:
    """One thing that was assumed or left out."""

    clause: str  # a sentence without its capital and its full stop
    column: str = ""  # empty when it is about the whole table
    place: str = ""  # such as "data row 13"


def data_rows(numbers: Sequence[int]) -> str:
    """Name rows by their numbers, which count from the header and skip empty lines."""
    noun = "data row" if len(numbers) == 1 else "data rows"
    return f"{noun} {listed([str(number) for number in numbers], _MOST_LISTED)}"


def sentences(notes: Iterable[Note]) -> str:
    """Write notes out. Those that say the same of several columns share a sentence."""
    columns_by_clause: defaultdict[str, list[str]] = defaultdict(list)
    for note in notes:
        clause = f"{note.clause} ({note.place})" if note.place else note.clause
        columns_by_clause[clause].append(note.column)

    written = []
    for clause, columns in columns_by_clause.items():
        if any(columns):
            written.append(f"In {listed(columns, _MOST_LISTED)}, {clause}.")
        else:
            written.append(f"{clause[0].upper()}{clause[1:]}.")
    return " ".join(written)
