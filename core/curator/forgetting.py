"""Works out what is left of the curator's work when a conversation is deleted or made private. Pure."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from core.curator.evidence import EvidenceItem
from core.curator.proposal import ProposedChange
from core.curator.report import AnalysisReport
from core.words import COMMON_WORDS, words


@dataclass(frozen=True)
class Forgotten:
    """A conversation whose evidence may no longer be shown."""

    conversation: str
    questions_too: bool  # Else only its SQL, and what people said of it.

    def rest_of_report(self, report: AnalysisReport) -> AnalysisReport:
        """The report with only the claims that stand on other evidence, and no links to this conversation."""
        standing = []
        for claim in report.claims:
            other_items = self._others(claim.items)
            if other_items and (claim.by_code or not self._is_source_of(claim.text, claim.items)):
                standing.append(replace(claim, items=other_items))
        return replace(report, items=self._others(report.items), claims=tuple(standing))

    def rest_of_change(self, change: ProposedChange) -> ProposedChange | None:
        """The change with no word of this conversation. None if the change itself came from it."""
        if self._is_source_of(change.text, change.items):
            return None
        questions = {item.question for item in change.items if self._covers(item)}
        effect = change.effect.without(questions) if change.effect else None
        return replace(change, items=self._others(change.items), effect=effect)

    def _is_source_of(self, text: str, cited: Sequence[EvidenceItem]) -> bool:
        """Whether a text came from the conversation: it cites nothing else, or has a word that only this one has."""
        forgotten = [item for item in cited if self._covers(item)]
        if not forgotten:
            return False
        others = self._others(cited)
        if not others:
            return True
        telltale_words = _words_of(forgotten) - _words_of(others) - COMMON_WORDS
        return not telltale_words.isdisjoint(words(text))

    def _others(self, items: Sequence[EvidenceItem]) -> tuple[EvidenceItem, ...]:
        return tuple(item for item in items if not self._covers(item))

    def _covers(self, item: EvidenceItem) -> bool:
        return item.conversation == self.conversation and (self.questions_too or bool(item.details))


def _words_of(items: Sequence[EvidenceItem]) -> set[str]:
    return {word for item in items for word in words(f"{item.question} {item.details}")}
