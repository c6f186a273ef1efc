"""Opens the parts and wires them together. The rules live in the parts."""

import time
from collections.abc import Callable
from typing import Self

from core.access import Directory, Gate
from core.answers.analyst import Analyst
from core.conversations.asking import Asking
from core.conversations.buttons import Buttons
from core.conversations.choices import Choices
from core.conversations.exports import Exports
from core.conversations.intake import Intake
from core.conversations.overview import Overviews
from core.conversations.records import Records
from core.errors import BadInput
from core.jobs.outbox import Outbox, Sender
from core.jobs.queue import Queue
from core.jobs.worker import Worker
from core.llm import Model
from core.settings import Settings
from core.spaces.datasets import Datasets
from core.spaces.profile import Profiles
from core.spaces.revisions import Spaces
from core.spaces.samples import Samples
from core.store.database import Store


class Engine:
    """Without a directory and a sender it serves the operator alone, and its worker must not be started."""

    def __init__(
        self,
        settings: Settings,
        directory: Directory | None = None,
        sender: Sender | None = None,
        clock: Callable[[], float] = time.time,
    ) -> None:
        self.settings = settings
        self.store = store = Store(settings, clock)
        self.gate = gate = Gate(directory)
        self.model = Model(settings)
        self.queue = queue = Queue(store)
        self.outbox = outbox = Outbox(store, queue, sender)
        self.datasets = datasets = Datasets(settings)
        self.profiles = Profiles(store)
        self.spaces = spaces = Spaces(store, gate, datasets)
        self.samples = samples = Samples(datasets)
        self.analyst = analyst = Analyst(
            self.model, datasets, self.profiles, samples, settings.askwell_prompt_tokens, clock
        )
        self.records = records = Records(store)
        self.choices = choices = Choices(store, gate, spaces)
        self.exports = exports = Exports(store, queue, outbox, gate, spaces, datasets, records)
        self.asking = asking = Asking(store, queue, outbox, gate, spaces, datasets, samples, analyst, records, exports)
        self.buttons = Buttons(store, queue, outbox, gate, spaces, datasets, analyst, records, asking, exports)
        self.intake = Intake(store, queue, outbox, gate, spaces, samples, choices, records, asking)
        self.overviews = Overviews(store, gate, spaces, samples, choices)

        outbox.register("answer", asking.show)
        outbox.register("welcome", self.intake.show_welcome)
        outbox.register("choice", self.intake.show_choice)
        outbox.undeliverable = asking.report_undeliverable

        self.worker = Worker(queue)
        self.worker.register("route", self.intake.route, slots=32)
        # Twice the model's slots, so that it stays busy while others run their queries.
        self.worker.register("answer", asking.answer, slots=2 * settings.askwell_model_concurrency)
        self.worker.register("refresh", self.buttons.run_refresh, slots=8)
        self.worker.register("export", exports.export, slots=2)
        self.worker.register("deliver", outbox.deliver, slots=32)

    async def __aenter__(self) -> Self:
        try:
            self.settings.home.mkdir(mode=0o700, parents=True, exist_ok=True)
        except OSError as error:
            raise BadInput(f"ASKWELL_HOME ({self.settings.home}) cannot be used: {error.strerror}.") from None
        try:
            await self.store.open()
        except BaseException:
            await self.store.close()
            raise
        return self

    async def __aexit__(self, *_: object) -> None:
        await self.worker.stop()
        await self.profiles.close()
        await self.datasets.close()
        await self.model.close()
        await self.store.close()
