"""Which encoding turns a file's bytes into text."""

import chardet

from core.files.notes import Misread

NOT_TEXT = "it holds bytes that are not text, such as control characters. Save it as 'CSV UTF-8'."

# What spreadsheets write. Windows-1250 is left out, since a price list in £ is easily taken for Polish.
_ENCODINGS = (
    *("ascii", "utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32"),
    *("cp1252", "cp1251", "cp932", "gb18030", "cp949", "big5hkscs"),
)


def encoding_of(content: bytes) -> str:
    """The name of the encoding, judged by all of `content`."""
    found = chardet.detect(content, max_bytes=len(content) + 1, include_encodings=_ENCODINGS, no_match_encoding=None)
    encoding = found["encoding"]
    if encoding is None:
        raise Misread(NOT_TEXT)
    return encoding
