"""The greeting that introduces a space."""

from dataclasses import dataclass

from core.jobs.outbox import Delivery
from core.jobs.payloads import MessageSubject
from core.spaces.revisions import Spaces
from core.spaces.samples import SampleQuestion, Samples


class WelcomeSubject(MessageSubject):
    """The reply to a message that only says hello."""

    kind = "welcome"
    space: str


@dataclass(frozen=True)
class Welcome:
    """What the greeting shows."""

    space: str
    description: str
    samples: tuple[SampleQuestion, ...]


@dataclass
class WelcomeMessages:
    """Loads greetings for the outbox."""

    spaces: Spaces
    samples: Samples

    async def load(self, subject: WelcomeSubject, _: Delivery) -> Welcome:
        space = await self.spaces.get(subject.space)
        return Welcome(space.name, space.spec.description, await self.samples.of(space))
