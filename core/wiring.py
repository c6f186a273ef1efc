"""Builds every part of the engine and joins them together. The rules live in the parts."""

import asyncio
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

from core.access import Directory, Gate
from core.answers.pipeline import Pipeline
from core.answers.presenting.meanings import with_meanings
from core.answers.prompting.contexts import Contexts
from core.answers.running import QueryRunner
from core.audit import Audit
from core.benchmarks.evaluations import DropSubject, Evaluations, RunSubject
from core.benchmarks.questions import BenchmarkQuestions
from core.benchmarks.run_records import RunRecords
from core.benchmarks.runs import Runs
from core.benchmarks.scheduled import ScheduledRuns
from core.benchmarks.trial_runner import ReportDrop, RunTrial, ShowRunProgress, TrialRunner
from core.benchmarks.trials import Examiner
from core.benchmarks.truth import read_truth
from core.conversations.adjusting import AdjustAnswer, Adjusting
from core.conversations.answer_access import AnswerAccess
from core.conversations.answer_job import AnswerJob
from core.conversations.answer_message import AnswerMessages
from core.conversations.answering import Answering
from core.conversations.attachments import Attachments, FileHost
from core.conversations.buttons import Buttons
from core.conversations.choices import Choices
from core.conversations.dispatching import MessageDispatcher
from core.conversations.events import Events
from core.conversations.exports import ExportAnswer, Exports, FileSubject
from core.conversations.file_job import FileJob
from core.conversations.inbox import Inbox, RouteMessage
from core.conversations.intake import ChoiceSubject, Intake, ThreadReader
from core.conversations.overview import Overviews
from core.conversations.payloads import AnswerQuestion, AnswerSubject, ReadFiles, RefreshAnswer, ResearchQuestion
from core.conversations.privacy import Privacy
from core.conversations.question_queue import QuestionQueue
from core.conversations.questions import QuestionService
from core.conversations.records import Records
from core.conversations.refresh_job import RefreshJob
from core.conversations.retention import Retention
from core.conversations.routing import Router
from core.conversations.stopping import Stops
from core.conversations.upload_reader import UploadReader
from core.conversations.uploads import Uploads
from core.conversations.welcome import WelcomeMessages, WelcomeSubject
from core.conversations.withholding import AnswerWithholder
from core.curator.analyses import Analyse, AnalysisSubject, Curator
from core.curator.checkup import Checkup
from core.curator.evidence import Evidence
from core.curator.proposals import Proposals, ProposalSubject, TryProposal
from core.curator.testing import ProposalTester
from core.feedback.comments import Comments, FeedbackNotice
from core.feedback.corrections import Corrections
from core.feedback.ratings import Ratings
from core.feedback.reviews import CardSubject, Reviews
from core.jobs.chores import Chores, DoChore
from core.jobs.once import Once
from core.jobs.outbox import CatchUpOnThread, DeliverMessage, Outbox, RemovedSubject, Sender
from core.jobs.queue import Queue
from core.jobs.slots import slot_lent
from core.jobs.worker import Worker
from core.llm import Model
from core.monitoring.activity import Activity
from core.monitoring.digest import Digests, DigestSubject
from core.quotas import Quotas
from core.scratch import sweep
from core.settings import Settings
from core.spaces.audience import Audience
from core.spaces.channel_names import ChannelNames
from core.spaces.datasets import Datasets
from core.spaces.managers import Managers, TellManagers
from core.spaces.provenance import ResultAccess
from core.spaces.redaction import RedactChannel, Redaction
from core.spaces.revisions import CheckSpace, ReviewResults, Spaces
from core.spaces.samples import Samples
from core.spaces.sampling import Profiles
from core.spaces.teaching import Teaching
from core.store.database import Store
from core.watching.questions import ScheduledQuestions
from core.watching.sending import ScheduledSender, SendScheduled


@dataclass(frozen=True)
class Chat:
    """What a chat platform gives the engine. The command line gives none of it, and MCP only the directory."""

    directory: Directory | None = None
    sender: Sender | None = None
    files: FileHost | None = None
    read_thread: ThreadReader | None = None


class Parts:
    """Every part of the engine. Each `_build` method uses only the parts that those before it have made."""

    def __init__(self, settings: Settings, chat: Chat, clock: Callable[[], float]) -> None:
        self.settings = settings
        self._build_foundations(chat, clock)
        self._build_spaces()
        self._build_pipeline()
        self._build_conversations()
        self._build_feedback()
        self._build_watching()
        self._build_intake(chat)
        self._build_benchmarks()
        self._build_monitoring()
        self._build_curator()
        self._subscribe_to_events()
        self._register_messages()
        self._register_jobs()
        self._list_chores()

    def _build_foundations(self, chat: Chat, clock: Callable[[], float]) -> None:
        self.store = Store(self.settings, clock)
        self.channel_names = ChannelNames(self.store)
        self.gate = Gate(chat.directory, self.channel_names)
        self.quotas = Quotas(self.settings, self.store)
        self.model = Model(self.settings, self.quotas, while_waiting=slot_lent)
        self.audit = Audit(self.store)
        self.queue = Queue(self.store)
        self.outbox = Outbox(self.store, self.queue, self.gate, chat.sender)
        self.worker = Worker(self.queue)
        self.once = Once(self.store)
        self.events = Events()

    def _build_spaces(self) -> None:
        self.datasets = Datasets(self.settings, self.audit, self.store.now)
        self.profiles = Profiles(self.store)
        self.samples = Samples(self.datasets)
        self.spaces = Spaces(self.store, self.queue, self.gate, self.datasets)
        self.results = ResultAccess(self.spaces, self.datasets)
        self.managers = Managers(self.store, self.queue, self.outbox, self.gate, self.spaces)
        self.redaction = Redaction(self.store, self.queue, self.outbox, self.gate, self.spaces)
        self.teaching = Teaching(self.spaces, self.datasets, read_truth, partial(with_meanings, hints={}))
        self.audience = Audience(self.gate, self.spaces, self.managers, self.channel_names)

    def _build_pipeline(self) -> None:
        self.contexts = Contexts(self.profiles)
        self.pipeline = Pipeline(
            self.settings,
            self.gate,
            self.spaces,
            self.datasets,
            self.results,
            self.samples,
            self.contexts,
            QueryRunner(self.contexts),
            self.model,
        )

    def _build_conversations(self) -> None:
        store, queue, outbox, gate, pipeline = self.store, self.queue, self.outbox, self.gate, self.pipeline
        self.records = records = Records(store)
        self.stops = Stops(store)
        self.answer_access = access = AnswerAccess(outbox, gate, self.spaces, records, self.results)
        self.withholder = AnswerWithholder(store, outbox, gate, self.spaces, records, self.results)
        self.uploads = Uploads(store, outbox, gate, self.datasets)
        self.upload_reader = UploadReader(self.settings.askwell_upload_mb, self.datasets, self.uploads)
        self.exports = Exports(
            store,
            queue,
            outbox,
            self.spaces,
            self.datasets,
            pipeline,
            records,
            self.uploads,
            self.stops,
            self.withholder,
        )
        self.answering = Answering(store, queue, outbox, pipeline, records, access, self.uploads, self.stops)
        self.answer_job = AnswerJob(
            store, outbox, self.spaces, self.results, self.samples, pipeline, records, self.answering, self.exports
        )
        self.refresh_job = RefreshJob(store, outbox, pipeline, records, access, self.answering, self.stops)
        self.question_queue = QuestionQueue(store, queue, outbox, records, self.quotas)
        self.questions = QuestionService(
            store,
            self.datasets,
            pipeline,
            records,
            self.quotas,
            self.answering,
            self.uploads,
            self.upload_reader,
            self.exports,
        )
        self.buttons = Buttons(store, queue, gate, self.quotas, records, access, self.question_queue, self.exports)
        self.adjusting = Adjusting(
            store, queue, outbox, self.once, self.quotas, pipeline, records, access, self.exports, self.stops
        )
        self.privacy = Privacy(store, outbox, gate, records, access, self.events)
        self.retention = Retention(self.settings, store, outbox, records, self.privacy, self.uploads)

    def _build_feedback(self) -> None:
        store, outbox, gate, records, access = self.store, self.outbox, self.gate, self.records, self.answer_access
        self.ratings = Ratings(store, outbox, records, access)
        self.comments = Comments(store, outbox, gate, records, access)
        self.reviews = Reviews(
            store, outbox, gate, self.spaces, self.managers, records, access, self.privacy, self.comments, self.events
        )
        self.corrections = Corrections(
            store,
            gate,
            self.datasets,
            self.results,
            self.teaching,
            self.pipeline,
            records,
            access,
            self.question_queue,
            self.comments,
            self.reviews,
            self.uploads,
        )

    def _build_watching(self) -> None:
        store, outbox, records = self.store, self.outbox, self.records
        self.scheduled = ScheduledQuestions(
            store, outbox, self.gate, self.spaces, self.datasets, records, self.answer_access, self.privacy
        )
        self.scheduled_sender = ScheduledSender(
            store, self.queue, outbox, self.spaces, self.datasets, self.pipeline, records, self.exports, self.scheduled
        )

    def _build_intake(self, chat: Chat) -> None:
        store, outbox, gate, spaces, records = self.store, self.outbox, self.gate, self.spaces, self.records
        attachments = Attachments(store, chat.files)
        self.choices = Choices(store, gate, spaces)
        self.overviews = Overviews(store, gate, spaces, self.samples, self.choices)
        self.file_job = FileJob(self.pipeline, records, self.answering, attachments, self.upload_reader)
        self.answer_messages = AnswerMessages(
            store, outbox, gate, spaces, records, self.withholder, self.adjusting, self.scheduled_sender.report_unposted
        )
        self.welcome_messages = WelcomeMessages(spaces, self.samples)
        inbox = Inbox(store, self.queue)
        self.intake = Intake(store, outbox, gate, spaces, self.samples, self.choices, records, inbox, chat.read_thread)
        self.router = Router(
            store,
            outbox,
            gate,
            spaces,
            self.choices,
            records,
            inbox,
            self.intake,
            self.question_queue,
            attachments,
            MessageDispatcher(store, outbox, records, inbox, self.question_queue, attachments),
            self.comments.relay,
        )

    def _build_benchmarks(self) -> None:
        store, outbox, spaces = self.store, self.outbox, self.spaces
        self.benchmark_questions = BenchmarkQuestions(spaces, self.datasets, self.pipeline)
        self.run_records = records = RunRecords(store, outbox)
        self.evaluations = Evaluations(store, outbox, spaces, self.teaching, self.results, records)
        self.examiner = Examiner(self.settings, self.datasets, self.pipeline)
        self.trial_runner = TrialRunner(store, self.queue, outbox, self.gate, spaces, self.examiner, records)
        self.runs = Runs(
            self.settings, store, self.queue, outbox, self.gate, spaces, records, self.trial_runner, self.evaluations
        )
        self.scheduled_runs = ScheduledRuns(store, self.once, spaces, self.managers, self.runs, self.evaluations)

    def _build_monitoring(self) -> None:
        store, gate, spaces = self.store, self.gate, self.spaces
        self.activity = Activity(store, gate, spaces, self.records, self.answer_access, self.comments)
        self.digests = Digests(
            store, self.outbox, gate, self.once, spaces, self.managers, self.evaluations, self.activity
        )

    def _build_curator(self) -> None:
        store, queue, outbox, spaces = self.store, self.queue, self.outbox, self.spaces
        evidence = Evidence(store, self.gate, self.records, self.answer_access, self.comments, self.evaluations)
        self.proposals = Proposals(
            store, queue, outbox, spaces, self.teaching, ProposalTester(self.examiner), self.results
        )
        self.curator = Curator(
            self.settings,
            store,
            queue,
            outbox,
            self.gate,
            spaces,
            self.datasets,
            self.contexts,
            self.model,
            evidence,
            self.proposals,
        )
        self.checkup = Checkup(
            store, queue, self.once, spaces, self.datasets, self.managers, self.contexts, self.results
        )

    def _subscribe_to_events(self) -> None:
        events = self.events
        events.made_private.subscribe(self.reviews.withdraw, self.curator.forget_answers, self.scheduled.make_private)
        events.deleted.subscribe(self.digests.forget, self.curator.forget, self.uploads.forget)
        events.corrected.subscribe(self.scheduled.end_corrected)

    def _register_messages(self) -> None:
        register = self.outbox.register
        by_dm = self.managers.fall_back_to_dms
        register(AnswerSubject, self.answer_messages.load, self.answer_messages.report_undeliverable)
        register(FileSubject, self.exports.show_file, self.exports.report_unshared)
        register(WelcomeSubject, self.welcome_messages.load)
        register(ChoiceSubject, self.intake.show_choice)
        register(RemovedSubject, self.privacy.show_removed, self.privacy.report_unremoved)
        register(FeedbackNotice)
        register(CardSubject, self.reviews.show_card, by_dm)
        register(DigestSubject, self.digests.show, by_dm)
        register(RunSubject, self.evaluations.show_run)
        register(DropSubject, self.evaluations.show_drop, by_dm)
        register(AnalysisSubject, self.curator.show)
        register(ProposalSubject, self.proposals.show)

    def _register_jobs(self) -> None:
        register = self.worker.register
        give_up = self.answer_job.give_up
        # Twice the model's slots, so that it stays busy while others run their queries.
        around_the_model = 2 * self.settings.askwell_model_concurrency
        register(RouteMessage, self.router.run, slots=32)
        register(CatchUpOnThread, self.intake.catch_up, slots=2)
        register(AnswerQuestion, self.answer_job.run, slots=around_the_model, last_resort=give_up, lends=True)
        register(ResearchQuestion, self.answer_job.run, slots=4, last_resort=give_up)
        register(ReadFiles, self.file_job.run, slots=2, last_resort=give_up)
        register(RefreshAnswer, self.refresh_job.run, slots=8, lends=True)
        register(AdjustAnswer, self.adjusting.run, slots=8)
        register(SendScheduled, self.scheduled_sender.send, slots=4, lends=True)
        register(ReviewResults, self.withholder.review_answers, slots=1)
        register(ExportAnswer, self.exports.export, slots=2)
        register(DeliverMessage, self.outbox.deliver, slots=32, last_resort=self.outbox.apologise, lends=True)
        register(TellManagers, self.managers.deliver, slots=4, lends=True)
        register(RedactChannel, self.redaction.redact_opened, slots=4)
        register(RunTrial, self.trial_runner.run_job, slots=around_the_model)
        register(ShowRunProgress, self.trial_runner.show_progress, slots=2)
        register(ReportDrop, self.scheduled_runs.report_drop, slots=2)
        register(Analyse, self.curator.analyse, slots=2)
        register(TryProposal, self.proposals.run_test, slots=2)
        register(CheckSpace, self.checkup.run_check, slots=1)

    def _list_chores(self) -> None:
        self.chores = Chores(
            self.store,
            self.queue,
            shared=[
                self.redaction.check_changed_spaces,
                self.redaction.sweep,
                self.reviews.tend,
                self.digests.send_due,
                self.scheduled_sender.queue_due,
                self.scheduled_runs.tend,
                self.runs.pause_abandoned,
                self.run_records.expire,
                self.checkup.check_daily,
                self.retention.expire,
                self.quotas.forget_past,
            ],
            local=[
                lambda: asyncio.to_thread(sweep, self.settings),
                self.uploads.sweep,
                self.audience.pin_channel_names,
            ],
        )
        self.worker.register(DoChore, self.chores.run, slots=1, lends=True)

    async def close(self) -> None:
        await self.worker.stop()
        await self.stops.close()
        await self.profiles.close()
        await self.datasets.close()
        await self.model.close()
        await self.store.close()
