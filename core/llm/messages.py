"""What is sent to a model, and what comes back."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Literal, TypedDict

BYTES_PER_TOKEN = 3  # On the high side for English and SQL, which average about 4.


class Turn(TypedDict):
    """One message of a prompt."""

    role: Literal["system", "user", "assistant"]
    content: str


@dataclass(frozen=True)
class Reply:
    """A model's reply, without its thinking."""

    text: str
    cut_off: bool


def estimate_tokens(text: str) -> int:
    """Estimate the tokens in a text. Counting bytes keeps it fair to other scripts."""
    return len(text.encode(errors="replace")) // BYTES_PER_TOKEN + 1


def estimate_prompt(turns: Iterable[Turn]) -> int:
    """Estimate the tokens in a whole prompt."""
    return sum(estimate_tokens(turn["content"]) for turn in turns)
