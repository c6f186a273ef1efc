"""What an import could not carry over, and what it carried over in another form."""

from collections.abc import Iterator
from contextlib import contextmanager

from pydantic import ValidationError

from core.errors import BadInput, OverLimit, QueryError
from core.phrases import shortened
from core.spaces.file import mistakes_in

LONGEST_TITLE = 200


class ImportReport:
    """Collects what the person who imports must be told."""

    def __init__(self) -> None:
        self._left_out: list[str] = []
        self._to_check: list[str] = []

    def leave_out(self, what: str, reason: str) -> None:
        """Note that something was not imported, and why."""
        self._left_out.append(_line("Left out", what, reason))

    def check(self, what: str, advice: str) -> None:
        """Note that something was imported in a form that a person should check."""
        self._to_check.append(_line("Check", what, advice))

    @contextmanager
    def carrying(self, what: str) -> Iterator[None]:
        """Import one entry in the block. If that fails, it is reported as left out and the import goes on.

        Data that is out of reach still stops the import.
        """
        try:
            yield
        except (QueryError, BadInput, OverLimit) as error:
            self.leave_out(what, str(error))
        except ValidationError as error:
            self.leave_out(what, str(mistakes_in(error)[0]))

    @property
    def lines(self) -> list[str]:
        return list(dict.fromkeys([*self._left_out, *self._to_check]))


def _line(verb: str, what: str, text: str) -> str:
    return " ".join(f"{verb} {shortened(what, LONGEST_TITLE)}: {text}".split())
