"""What the curator reports after reading the evidence. Pure."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Annotated

from pydantic import Field, TypeAdapter

from core.curator.evidence import AnalysisKind, EvidenceItem

MOST_COMMON_QUESTIONS = 5


@dataclass(frozen=True)
class Claim:
    """One statement of a report, with the evidence for it. The field names are stored."""

    text: str
    items: tuple[EvidenceItem, ...]
    by_code: bool = False  # So its words are not taken from the evidence.


@dataclass(frozen=True)
class AnalysisReport:
    """An analysis: its evidence until it is done, and then what came of it. The field names are stored."""

    kind: Annotated[AnalysisKind, Field(alias="way")]
    space: str
    items: tuple[EvidenceItem, ...]
    done: bool = False
    claims: tuple[Claim, ...] = ()
    proposed: int = 0
    unsound: int = 0  # Changes that were malformed, or whose SQL does not run.
    repeated: int = 0  # Changes that had been proposed before.
    problem: str = ""  # Why the model could not read the evidence.

    @property
    def outcome(self) -> str:
        """How many changes were proposed and dropped, in words."""
        sentences = [self.problem or f"Changes proposed: {self.proposed or 'none'}."]
        if self.unsound:
            sentences.append(f"Dropped as malformed or not running: {self.unsound}.")
        if self.repeated:
            sentences.append(f"Left out as already proposed or rejected: {self.repeated}.")
        return " ".join(sentences)

    def finished(self) -> "AnalysisReport":
        """Add the claims that need no model, so that no miss goes ungrouped and no report is empty."""
        claims = list(self.claims)
        if self.kind is AnalysisKind.RUN:
            claims += _claims_by_cause(self.items, self.claims)
        elif self.kind is AnalysisKind.USAGE:
            claims += _claims_about_usage(self.items)
        return replace(self, done=True, claims=tuple(claims), items=())

    def stored(self) -> str:
        return _REPORT_JSON.dump_json(self, by_alias=True).decode()

    @staticmethod
    def load(stored: str) -> "AnalysisReport":
        return _REPORT_JSON.validate_json(stored)


_REPORT_JSON = TypeAdapter(AnalysisReport)


def _claims_by_cause(misses: Sequence[EvidenceItem], model_claims: Sequence[Claim]) -> list[Claim]:
    """Group the misses that the model's claims leave out."""
    by_cause = defaultdict(list)
    for miss in misses:
        if not any(miss in claim.items for claim in model_claims):
            by_cause[miss.cause].append(miss)
    return [Claim(cause, tuple(items), by_code=True) for cause, items in by_cause.items()]


def _claims_about_usage(items: Sequence[EvidenceItem]) -> list[Claim]:
    claims = []
    repeated = sorted((item for item in items if item.count > 1), key=lambda item: item.count, reverse=True)
    if repeated:
        claims.append(Claim("Asked most often", tuple(repeated[:MOST_COMMON_QUESTIONS]), by_code=True))
    troubled = tuple(replace(item, count=item.troubled) for item in items if item.troubled)
    if troubled:
        claims.append(Claim("Went wrong", troubled, by_code=True))
    return claims
