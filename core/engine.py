"""Opens the parts and wires them together. The rules live in the parts."""

import asyncio
import time
from collections.abc import Callable
from typing import Self

from core.access import Directory, Gate
from core.answers.agent.research import Researcher
from core.answers.analyst import Analyst
from core.audit import Audit
from core.benchmarks.evaluations import Evaluations
from core.benchmarks.questions import Questions
from core.benchmarks.runs import Runs
from core.benchmarks.scheduled import ScheduledRuns
from core.benchmarks.trials import Examiner
from core.benchmarks.truth import read_truth
from core.conversations.answer_access import AnswerAccess
from core.conversations.answering import Answering
from core.conversations.asking import QuestionService
from core.conversations.attachments import Attachments, FileHost
from core.conversations.buttons import Buttons
from core.conversations.choices import Choices
from core.conversations.exports import Exports
from core.conversations.intake import Intake
from core.conversations.overview import Overviews
from core.conversations.privacy import Privacy
from core.conversations.records import Records
from core.conversations.retention import Retention
from core.conversations.stopping import Stops
from core.conversations.upload_reader import UploadReader
from core.conversations.uploads import Uploads
from core.conversations.withholding import Withholding
from core.curator.analyses import Curator
from core.curator.checkup import Checkup
from core.curator.evidence import Evidence
from core.curator.proposals import Proposals
from core.curator.testing import Tester
from core.errors import BadInput
from core.feedback.corrections import Corrections
from core.feedback.ratings import Ratings
from core.feedback.remarks import Remarks
from core.feedback.reviews import Reviews
from core.jobs.outbox import REMOVED, Outbox, Sender
from core.jobs.queue import Queue
from core.jobs.schedule import Schedule
from core.jobs.slots import slot_lent
from core.jobs.worker import Worker
from core.llm import Model
from core.monitoring.activity import Activity
from core.monitoring.digest import Digests
from core.quotas import Quotas
from core.scratch import sweep
from core.settings import Settings
from core.spaces.audience import Audience
from core.spaces.channel_names import ChannelNames
from core.spaces.datasets import Datasets
from core.spaces.managers import Managers
from core.spaces.profile import Profiles
from core.spaces.provenance import ResultAccess
from core.spaces.redaction import Redaction
from core.spaces.revisions import Spaces
from core.spaces.samples import Samples
from core.spaces.teaching import Teaching
from core.store.database import Store
from core.watching.questions import ScheduledQuestions
from core.watching.sending import ScheduledSender


class Engine:
    """Without a directory and a sender it serves the operator alone, and its worker must not be started."""

    def __init__(
        self,
        settings: Settings,
        directory: Directory | None = None,
        sender: Sender | None = None,
        clock: Callable[[], float] = time.time,
        files: FileHost | None = None,
    ) -> None:
        self.settings = settings
        self.store = store = Store(settings, clock)
        self.channel_names = ChannelNames(store)
        self.gate = gate = Gate(directory, self.channel_names)
        self.usage = usage = Quotas(settings, store)
        self.model = Model(settings, usage, while_waiting=slot_lent)
        self.queue = queue = Queue(store)
        self.outbox = outbox = Outbox(store, queue, sender)
        self.audit = Audit(store)
        self.datasets = datasets = Datasets(settings, self.audit)
        self.profiles = Profiles(store)
        self.spaces = spaces = Spaces(store, queue, gate, datasets)
        results = ResultAccess(spaces, datasets)
        self.samples = samples = Samples(datasets)
        self.analyst = analyst = Analyst(
            self.model, datasets, self.profiles, samples, settings.askwell_prompt_tokens, clock
        )
        researcher = Researcher(settings, datasets, analyst, clock)
        self.schedule = schedule = Schedule(store, queue)
        self.managers = managers = Managers(store, queue, outbox, gate, spaces)
        self.redaction = redaction = Redaction(store, queue, outbox, gate, spaces)
        self.teaching = teaching = Teaching(spaces, datasets, read_truth)
        self.audience = Audience(gate, spaces, managers, self.channel_names)

        self.records = records = Records(store)
        self.answer_access = answer_access = AnswerAccess(outbox, gate, spaces, records, results)
        self.stops = stops = Stops(store)
        self.withholding = Withholding(store, outbox, gate, spaces, records, results)
        self.choices = choices = Choices(store, gate, spaces)
        self.uploads = uploads = Uploads(store, outbox, datasets)
        attachments, upload_reader = (
            Attachments(store, files),
            UploadReader(settings.askwell_upload_mb, datasets, uploads),
        )
        self.exports = exports = Exports(
            store, queue, outbox, gate, spaces, datasets, records, uploads, stops, self.withholding
        )
        self.asking = asking = QuestionService(
            store,
            queue,
            outbox,
            gate,
            spaces,
            datasets,
            analyst,
            researcher,
            records,
            usage,
            upload_reader,
            answer_access,
            stops,
        )
        self.answering = Answering(
            store,
            outbox,
            gate,
            spaces,
            datasets,
            samples,
            analyst,
            researcher,
            records,
            asking,
            exports,
            attachments,
            upload_reader,
            answer_access,
            stops,
            self.withholding,
        )
        self.buttons = Buttons(
            store, queue, outbox, gate, answer_access, datasets, analyst, records, asking, exports, uploads, stops
        )
        self.intake = Intake(store, queue, outbox, gate, spaces, samples, choices, records, asking, attachments)
        self.overviews = Overviews(store, gate, spaces, samples, choices)
        self.privacy = privacy = Privacy(store, outbox, gate, records, answer_access)
        self.retention = Retention(settings, store, outbox, records, privacy, uploads)

        self.scheduled = scheduled = ScheduledQuestions(
            store, outbox, gate, spaces, datasets, records, answer_access, privacy
        )
        self.sending = ScheduledSender(
            store, queue, outbox, spaces, datasets, analyst, records, exports, scheduled, results
        )

        self.questions = Questions(spaces, datasets, analyst)
        self.evaluations = evaluations = Evaluations(store, outbox, spaces, teaching, results)
        examiner = Examiner(settings, datasets, analyst, researcher)
        self.runs = Runs(store, queue, outbox, gate, spaces, managers, examiner, evaluations)
        self.scheduled_runs = ScheduledRuns(store, schedule, spaces, managers, self.runs, evaluations)

        self.ratings = Ratings(store, outbox, records, answer_access)
        self.remarks = remarks = Remarks(store, outbox, gate, records, answer_access)
        self.reviews = reviews = Reviews(
            store, outbox, gate, spaces, managers, records, answer_access, privacy, remarks
        )
        self.corrections = Corrections(
            store, gate, datasets, teaching, analyst, records, answer_access, asking, remarks, reviews, uploads
        )
        self.activity = activity = Activity(store, gate, spaces, records, answer_access, remarks)
        self.digests = Digests(store, outbox, gate, schedule, spaces, managers, evaluations, activity)

        self.proposals = Proposals(store, queue, outbox, spaces, teaching, Tester(examiner), results)
        evidence = Evidence(store, gate, records, answer_access, remarks, evaluations)
        self.curator = Curator(
            settings, store, queue, outbox, gate, spaces, datasets, analyst, evidence, self.proposals
        )
        self.checkup = Checkup(store, queue, schedule, spaces, datasets, managers, analyst)

        self.worker = Worker(queue)
        self._register_messages()
        self._register_jobs()
        outbox.on_thread_found.append(self.intake.catch_up_soon)
        self.intake.relay = remarks.relay
        self.answering.report_unsent = self.sending.report_unposted
        privacy.on_private += [reviews.withdraw, self.curator.forget_answers, scheduled.make_private]
        reviews.on_corrected.append(scheduled.end_corrected)
        privacy.on_delete += [self.digests.forget, self.curator.forget, uploads.forget]
        schedule.chores += [redaction.check_changed_spaces, redaction.sweep]
        schedule.chores += [reviews.tend, self.digests.send_due, self.sending.queue_due]
        schedule.chores += [self.scheduled_runs.tend, self.runs.pause_abandoned, evaluations.expire]
        schedule.chores += [self.checkup.check_daily, self.retention.expire, usage.forget_past]
        schedule.local_chores += [lambda: asyncio.to_thread(sweep, settings), uploads.sweep]
        schedule.local_chores.append(self.audience.pin_channel_names)

    def _register_messages(self) -> None:
        register, by_dm = self.outbox.register, self.managers.fall_back_to_dms
        register("answer", self.answering.show, self.answering.report_undeliverable)
        register("file", self.exports.show_file, self.exports.report_unshared)
        register("welcome", self.intake.show_welcome)
        register("choice", self.intake.show_choice)
        register(REMOVED, self.privacy.show_removed, self.privacy.report_unremoved)
        register("remark", self.remarks.show)
        register("card", self.reviews.show_card, by_dm)
        register("digest", self.digests.show, by_dm)
        register("run", self.evaluations.show_run)
        register("analysis", self.curator.show)
        register("proposal", self.proposals.show)
        register("drop", self.evaluations.show_drop, by_dm)

    def _register_jobs(self) -> None:
        # Twice the model's slots, so that it stays busy while others run their queries.
        register, around_the_model = self.worker.register, 2 * self.settings.askwell_model_concurrency
        register("route", self.intake.route, slots=32)
        register("catch_up", self.intake.catch_up, slots=2)
        register(
            "answer", self.answering.answer, slots=around_the_model, last_resort=self.answering.give_up, lends=True
        )
        register("research", self.answering.answer, slots=4, last_resort=self.answering.give_up)
        register("read_files", self.answering.read_files, slots=2, last_resort=self.answering.give_up)
        register("refresh", self.buttons.run_refresh, slots=8, lends=True)
        register("scheduled", self.sending.send, slots=4, lends=True)
        register("withhold", self.withholding.review_answers, slots=1)
        register("export", self.exports.export, slots=2)
        register("deliver", self.outbox.deliver, slots=32, last_resort=self.outbox.apologise, lends=True)
        register("tell_managers", self.managers.deliver, slots=4, lends=True)
        register("redact", self.redaction.redact_opened, slots=4)
        register("trial", self.runs.run_trial, slots=around_the_model)
        register("run_progress", self.runs.show_progress, slots=2)
        register("run_drop", self.scheduled_runs.report_drop, slots=2)
        register("analyse", self.curator.analyse, slots=2)
        register("test_proposal", self.proposals.run_test, slots=2)
        register("checkup", self.checkup.run_check, slots=1)
        register("chores", self.schedule.run_chore, slots=1, lends=True)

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
        await self.stops.close()
        await self.profiles.close()
        await self.datasets.close()
        await self.model.close()
        await self.store.close()
