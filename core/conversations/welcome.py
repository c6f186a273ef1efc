"""The greeting that introduces a space."""

from dataclasses import dataclass

from core.spaces.samples import SampleQuestion


@dataclass(frozen=True)
class Welcome:
    space: str
    description: str
    samples: tuple[SampleQuestion, ...]
