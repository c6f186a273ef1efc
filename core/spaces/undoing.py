"""Which changes to a space a file would undo, although its writer never saw them."""

import hashlib
import re
from collections.abc import Sequence

from core.spaces.changes import Revision, SpecChange

_STAMP = re.compile(rb"# Exported from revision (\d+) \((\w+)\)")


def stamp(revision: Revision) -> str:
    """The comment that opens an exported file. It tells `apply` which changes the file's writer has seen."""
    return f"# Exported from revision {revision.number} ({_fingerprint(revision)}). Keep this line as you edit.\n"


def undone_changes(
    content: bytes, differences: Sequence[SpecChange], history: Sequence[Revision], last_exported: int
) -> list[tuple[Revision, SpecChange]]:
    """The changes in `history` that a file with these differences from the stored space would undo unasked.

    `history` holds the revisions since a file was last applied, the oldest first.
    """
    in_file = {difference.what: difference.after for difference in differences}
    stamped = _stamped_revision(content, history)
    undone = []
    for revision in history:
        if stamped and revision.number <= stamped:
            continue
        # A file with no stamp may come from the last export, so it may edit a change but not put the old value back.
        may_have_seen = not stamped and revision.number <= last_exported
        for change in revision.changes:
            if change.what in in_file and (not may_have_seen or in_file[change.what] == change.before):
                undone.append((revision, change))
    return undone


def _stamped_revision(content: bytes, history: Sequence[Revision]) -> int | None:
    """None when the file has no stamp, or one from another installation or an earlier apply."""
    found = _STAMP.search(content)
    for revision in history:
        if found and found.groups() == (str(revision.number).encode(), _fingerprint(revision).encode()):
            return revision.number
    return None


def _fingerprint(revision: Revision) -> str:
    return hashlib.sha256(f"{revision.author} {revision.created_at}".encode()).hexdigest()[:8]
