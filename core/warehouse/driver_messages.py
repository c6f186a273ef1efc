"""Makes a database driver's error message fit to show."""

import re
from pathlib import Path

from core.phrases import shortened

_QUOTED_PATH = re.compile(r"""(["'])(?:\w+://|[A-Za-z]:\\|/)[^\n]*?[/\\][^\n]*?\1""")
_ECHOED_SQL = re.compile(r"\n+LINE \d+:.*", re.DOTALL)
_LONGEST_MESSAGE = 500


def short_message(error: BaseException, *secrets: Path) -> str:
    """The error on one line, without paths, and without its echo of SQL that the person never wrote."""
    text = _ECHOED_SQL.sub("", str(error))
    text = _QUOTED_PATH.sub("(a file)", text)
    for path in secrets:
        text = text.replace(str(path), "(a file)")
    return shortened(" ".join(text.split()), _LONGEST_MESSAGE)
