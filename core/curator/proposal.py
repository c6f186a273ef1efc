"""A proposed change to a space, as it is stored and shown. Pure."""

import re
from dataclasses import dataclass
from enum import StrEnum
from typing import Any

from pydantic import TypeAdapter

from core.access import Visibility
from core.curator.effect import Effect
from core.curator.evidence import EvidenceItem
from core.spaces.entries import Entry, Topic, noun
from core.spaces.provenance import Provenance
from core.sql.reads import ANYTHING
from core.words import gist

# A rejected change does not come back with these added or taken away.
EMPHASIS = {"always", "an", "be", "ever", "just", "must", "should", "to"}
_ARITHMETIC = re.compile(r"[*/]| - ")  # The operators that a gist leaves out.


class ProposalState(StrEnum):
    """Where a proposal stands. The values are stored."""

    TESTING = "testing"
    OPEN = "open"
    ACCEPTED = "accepted"
    REJECTED = "rejected"


@dataclass(frozen=True)
class ProposedChange:
    """An entry to add (no `old`), remove (no `new`) or replace, with its evidence. The field names are stored."""

    old: Entry | None
    new: Entry | None
    items: tuple[EvidenceItem, ...] = ()
    effect: Effect | None = None
    problem: str = ""  # Why it could not be tested.

    @property
    def text(self) -> str:
        """All that the change says."""
        if self.new:
            return " ".join(self.new.fields.values())
        return f"remove {self.old.title if self.old else ''}"

    @property
    def essence(self) -> list[str]:
        """What makes two changes the same. Any other word, number or operator can turn a wrong change right."""
        words = [word for word in gist(self.text) if word not in EMPHASIS]
        return words + _ARITHMETIC.findall(self.text)

    def stored(self) -> str:
        return _CHANGE_JSON.dump_json(self).decode()

    @staticmethod
    def load(stored: str) -> "ProposedChange":
        return _CHANGE_JSON.validate_json(stored)


_CHANGE_JSON = TypeAdapter(ProposedChange)


@dataclass(frozen=True)
class Proposal:
    """A change that was put to an editor."""

    id: int
    button_id: int
    space: str
    author: str
    state: ProposalState
    revision: int | None  # The one that it was tested on, or that accepting it made.
    provenance: Provenance
    change: ProposedChange

    @property
    def entry(self) -> Entry:
        """The entry that it adds, or else the one that it removes."""
        entry = self.change.new or self.change.old
        assert entry
        return entry

    @property
    def title(self) -> str:
        """Such as "Add instruction"."""
        is_synonym = self.entry.topic is Topic.DESCRIPTIONS and not self.entry.fields["description"]
        what = "synonym" if is_synonym else noun(self.entry.topic)
        if self.change.new is None:
            return f"Remove {what}"
        return f"Change {what}" if self.change.old else f"Add {what}"

    @property
    def verdict(self) -> str:
        """What its test showed, in words."""
        effect = self.change.effect
        if effect is None:
            return f"Not tested. {self.change.problem}"
        return f"Not recommended. {effect}" if effect.is_harmful else str(effect)

    @property
    def diff(self) -> str:
        """The change, field by field, with "-" before old lines and "+" before new ones."""
        old = dict(self.change.old.fields) if self.change.old else {}
        new = dict(self.change.new.fields) if self.change.new else {}
        lines = []
        for name in old | new:
            if old.get(name) == new.get(name):
                lines += _diff_lines(" ", name, old.get(name))
            else:
                lines += _diff_lines("-", name, old.get(name))
                lines += _diff_lines("+", name, new.get(name))
        return "\n".join(lines)


def evidence_provenance(revision: int | None, visibility: dict[str, Any] | None) -> Provenance:
    """What the curator's work may quote: anything, since its model is shown every table's stored values."""
    return Provenance(revision, Visibility.load(visibility), ANYTHING)


def _diff_lines(sign: str, field: str, value: str | None) -> list[str]:
    if not value:
        return []
    labelled = value if field == "text" else f"{field}: {value}"
    return [f"{sign} {line}" for line in labelled.splitlines()]
