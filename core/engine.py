"""What Slack, the command line and MCP can ask of Askwell."""

import time
from collections.abc import Callable
from dataclasses import dataclass
from typing import Self

from core.audit import Audit
from core.benchmarks.evaluations import Evaluations
from core.benchmarks.questions import BenchmarkQuestions
from core.benchmarks.runs import Runs
from core.conversations.adjusting import Adjusting
from core.conversations.answer_access import AnswerAccess
from core.conversations.buttons import Buttons
from core.conversations.choices import Choices
from core.conversations.intake import Intake
from core.conversations.overview import Overviews
from core.conversations.privacy import Privacy
from core.curator.analyses import Curator
from core.curator.checkup import Checkup
from core.curator.proposals import Proposals
from core.errors import BadInput
from core.feedback.comments import Comments
from core.feedback.corrections import Corrections
from core.feedback.ratings import Ratings
from core.feedback.reviews import Reviews
from core.importers.files import SpaceFiles
from core.monitoring.activity import Activity
from core.monitoring.digest import Digests
from core.operations import Operations
from core.settings import Settings
from core.spaces.audience import Audience
from core.spaces.redaction import Redaction
from core.spaces.teaching import Teaching
from core.wiring import Chat, Parts

__all__ = ["Chat", "Engine"]


@dataclass(frozen=True)
class ConversationServices:
    """Asking in Slack, and what can be done with an answer."""

    intake: Intake
    choices: Choices
    overviews: Overviews
    access: AnswerAccess
    buttons: Buttons
    adjusting: Adjusting
    privacy: Privacy


@dataclass(frozen=True)
class FeedbackServices:
    """Saying whether an answer is right, and putting it right."""

    ratings: Ratings
    comments: Comments
    reviews: Reviews
    corrections: Corrections


@dataclass(frozen=True)
class EditingServices:
    """Making a space and changing it."""

    files: SpaceFiles
    teaching: Teaching
    audience: Audience


@dataclass(frozen=True)
class BenchmarkServices:
    """Testing a space."""

    questions: BenchmarkQuestions
    runs: Runs
    evaluations: Evaluations


@dataclass(frozen=True)
class MonitoringServices:
    """Seeing how a space is used."""

    activity: Activity
    digests: Digests
    audit: Audit
    redaction: Redaction


@dataclass(frozen=True)
class CuratorServices:
    """Finding ways to improve a space."""

    analyses: Curator
    proposals: Proposals
    checkup: Checkup


class Engine:
    """The entry point that Slack, the command line and MCP share.

        async with Engine(Settings()) as engine:
            answer, budget = await engine.questions.ask(OPERATOR, "sales", "Revenue last month?")

    `operations.serving` runs the queued jobs. They post messages, so it needs a `Chat` with every field set.
    """

    def __init__(self, settings: Settings, chat: Chat | None = None, clock: Callable[[], float] = time.time) -> None:
        parts = Parts(settings, chat or Chat(), clock)
        self.parts = parts  # Public only for tests. A front end uses the services below.
        self.settings = settings
        self.now = clock

        self.questions = parts.questions
        self.spaces = parts.spaces
        self.schedules = parts.scheduled
        self.conversations = ConversationServices(
            parts.intake,
            parts.choices,
            parts.overviews,
            parts.answer_access,
            parts.buttons,
            parts.adjusting,
            parts.privacy,
        )
        self.feedback = FeedbackServices(parts.ratings, parts.comments, parts.reviews, parts.corrections)
        self.editing = EditingServices(SpaceFiles(parts.datasets), parts.teaching, parts.audience)
        self.benchmarks = BenchmarkServices(parts.benchmark_questions, parts.runs, parts.evaluations)
        self.monitoring = MonitoringServices(parts.activity, parts.digests, parts.audit, parts.redaction)
        self.curator = CuratorServices(parts.curator, parts.proposals, parts.checkup)
        self.operations = Operations(parts)

    async def __aenter__(self) -> Self:
        try:
            self.settings.home.mkdir(mode=0o700, parents=True, exist_ok=True)
        except OSError as error:
            raise BadInput(f"ASKWELL_HOME ({self.settings.home}) cannot be used: {error.strerror}.") from None
        try:
            await self.parts.store.open()
        except BaseException:
            await self.parts.store.close()
            raise
        return self

    async def __aexit__(self, *_: object) -> None:
        await self.parts.close()
