"""What differs between two versions of a space."""

import hashlib
from dataclasses import dataclass
from typing import Any

from core.errors import Conflict
from core.spaces.spec import SpaceSpec

# Entries of these lists are known by a title, so that an edit is not a removal and an addition.
TITLES = {"definitions": "name", "functions": "name", "examples": "question", "benchmarks": "question"}
NO_TEXT = ""  # The value of what is either there or not, such as a table or a line of the instructions.


@dataclass(frozen=True)
class SpecChange:
    """One difference, such as "definitions: revenue". `before` is None if it was added, and `after` if removed."""

    what: str
    before: str | None
    after: str | None

    def __str__(self) -> str:
        if self.before is None:
            return f"added {self.what}"
        if self.after is None:
            return f"removed {self.what}"
        return f"changed {self.what}"


@dataclass(frozen=True)
class Revision:
    """One step in a space's history."""

    number: int
    author: str
    note: str
    created_at: float
    changes: tuple[SpecChange, ...]
    spec_digest: str


def spec_digest(spec: SpaceSpec) -> str:
    """What a form carries beside a revision's number, since a restore lets that number be used again."""
    return hashlib.sha256(spec.model_dump_json().encode()).hexdigest()[:12]


def require_as_seen(spec: SpaceSpec, seen_digest: str | None) -> None:
    """Raise Conflict unless this is the spec that a form showed. Forms from version 0.2 have no digest."""
    if seen_digest and seen_digest != spec_digest(spec):
        raise Conflict("The revision that this showed no longer exists. Open it again.")


def changes(before: SpaceSpec, after: SpaceSpec) -> list[SpecChange]:
    """Every difference between two specs."""
    old = _facts(before.plain())
    new = _facts(after.plain())
    return [SpecChange(what, old.get(what), new.get(what)) for what in old | new if old.get(what) != new.get(what)]


def _field_line(name: str, value: object) -> str:
    """Such as "synonyms: sales, turnover"."""
    text = ", ".join(value) if isinstance(value, list) else str(value)
    return f"{name}: {text}"


def _facts(document: dict[str, Any], prefix: str = "") -> dict[str, str]:
    """Flatten a spec into texts by name, such as {"tables.orders": NO_TEXT, "timezone": "UTC"}."""
    facts: dict[str, str] = {}
    for key, value in document.items():
        what = f"{prefix}{key}"
        if isinstance(value, dict):
            if prefix == "tables.":
                facts[what] = NO_TEXT  # A table may be listed with no keys of its own.
            facts |= _facts(value, f"{what}.")
        elif what == "instructions":
            facts |= {f"{what}: {line}": NO_TEXT for line in value.splitlines() if line.strip()}
        elif what == "row_access":
            facts |= {f"{what}: {_rule_name(rule)}": NO_TEXT for rule in value}
        elif what in TITLES:
            for entry in value:
                title = entry.pop(TITLES[what])
                facts[f"{what}: {title}"] = "\n".join(_field_line(name, text) for name, text in entry.items())
        elif isinstance(value, list):
            facts |= {f"{what}: {_item_name(item)}": NO_TEXT for item in value}
        else:
            facts[what] = str(value)
    return facts


def _rule_name(rule: dict[str, Any]) -> str:
    """Name a row rule by a hash. Editors read the history, and a filter can name values that they may not see."""
    digest = hashlib.sha256(repr(rule).encode()).hexdigest()[:6]
    return f"rule {digest}, for {', '.join(rule['who'])}"


def _item_name(item: dict[str, str] | str) -> str:
    """Such as "#sales", or for a join "orders.customer_id → customers.id"."""
    return " → ".join(item.values()) if isinstance(item, dict) else item
