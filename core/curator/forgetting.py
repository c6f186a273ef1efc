"""Which parts of the curator's work came from one conversation, and so must go when it is deleted or made private."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from core.curator.evidence import Item
from core.curator.suggesting import Claim
from core.words import COMMON_WORDS, words


@dataclass(frozen=True)
class Forgotten:
    """A conversation whose evidence may no longer be shown."""

    conversation: str
    questions_too: bool  # else only its SQL and what people said of it

    def others(self, items: Sequence[Item]) -> tuple[Item, ...]:
        """The evidence that stays."""
        return tuple(item for item in items if not self._holds(item))

    def questions_in(self, items: Sequence[Item]) -> set[str]:
        return {item.question for item in items if self._holds(item)}

    def gave(self, text: str, cited: Sequence[Item]) -> bool:
        """Whether a text came from the conversation: it cites nothing else, or has a word that only this one has."""
        gone = [item for item in cited if self._holds(item)]
        if not gone:
            return False
        others = self.others(cited)
        only_there = _words_of(gone) - _words_of(others) - COMMON_WORDS
        return not others or not only_there.isdisjoint(words(text))

    def without(self, claims: Sequence[Claim]) -> tuple[Claim, ...]:
        """The claims that stand on other evidence, with their links to this conversation taken out."""
        standing = []
        for claim in claims:
            others = self.others(claim.items)
            if others and (claim.by_code or not self.gave(claim.text, claim.items)):
                standing.append(replace(claim, items=others))
        return tuple(standing)

    def _holds(self, item: Item) -> bool:
        return item.conversation == self.conversation and (self.questions_too or bool(item.details))


def _words_of(items: Sequence[Item]) -> set[str]:
    return {word for item in items for word in words(f"{item.question} {item.details}")}
