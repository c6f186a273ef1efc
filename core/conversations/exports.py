"""An answer's full result, as a CSV file."""

import secrets
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from core.access import Actor
from core.answers.outcome import Query
from core.answers.pipeline import Pipeline
from core.answers.running import data_read
from core.answers.verified import bind
from core.answers.work import Asker
from core.conversations.records import Answer, Records
from core.conversations.stopping import Stops
from core.conversations.uploads import Uploads
from core.conversations.withholding import AnswerWithholder
from core.errors import NotAllowed, NotFound, Unavailable, explain, without_data
from core.jobs.outbox import Delivery, Destination, Notice, Outbox, StagedFile, Undeliverable
from core.jobs.payloads import JobPayload, MessageSubject
from core.jobs.queue import Job, Later, Priority, Queue
from core.phrases import counted
from core.spaces.dataset import Space
from core.spaces.datasets import Datasets
from core.spaces.provenance import Provenance
from core.spaces.revisions import Spaces
from core.sql.clauses import without_limit
from core.sql.reads import Reads
from core.sql.results import Result
from core.store.database import Store, Transaction
from core.words import words

MOST_ATTEMPTS = 3
SECONDS_UNTIL_THREAD = 0.5
LONGEST_FILE_STEM = 60


class ExportAnswer(JobPayload):
    """Write an answer's full result to a CSV file, and upload it."""

    kind = "export"
    answer: int
    person: str


class FileSubject(MessageSubject):
    """A CSV file in an answer's thread. One with no provenance is to be removed, and has no other field either."""

    kind = "file"
    file: str = ""
    name: str = ""
    comment: str = ""
    answer: int = 0
    person: str = ""
    provenance: Provenance | None = None


@dataclass(frozen=True)
class WrittenCsv:
    """A CSV file on this machine."""

    path: Path
    rows: int
    reads: Reads


@dataclass
class Exports:
    """Runs an answer's query with no limit on its rows, and shares the file in the answer's thread."""

    store: Store
    queue: Queue
    outbox: Outbox
    spaces: Spaces
    datasets: Datasets
    pipeline: Pipeline
    records: Records
    uploads: Uploads
    stops: Stops
    withholder: AnswerWithholder

    async def write(self, space: Space, query: Query) -> WrittenCsv:
        """Write a query's full result to a file, which the caller must move or remove."""
        dataset = await self.datasets.of(space)
        checked = dataset.check(query.sql, bind(query, dataset))
        if query.unasked_limit:
            checked = dataset.check(without_limit(checked))
        path = self.datasets.scratch / "exports" / f"{secrets.token_hex(8)}.csv"
        rows = await dataset.export(checked, path)
        return WrittenCsv(path, rows, data_read(checked, query, dataset))

    async def submit(self, transaction: Transaction, actor: Actor, answer_id: int) -> bool:
        """Queue an export, to run with this person's rights. False if one of this answer is queued already."""
        job = ExportAnswer(answer=answer_id, person=actor.id)
        return await self.queue.add(transaction, job, key=export_key(answer_id), priority=Priority.BACKGROUND)

    async def submit_if_cut(
        self, transaction: Transaction, actor: Actor, answer_id: int, result: Result | None
    ) -> None:
        """Queue an export, unasked, of a result that is complete but too large for its message."""
        if result and not result.truncated and not self.outbox.sender.shows_whole(result):
            await self.submit(transaction, actor, answer_id)

    async def export(self, job: Job[ExportAnswer]) -> None:
        """Run a queued export. The thread gets either the file, or the reason why there is none."""
        try:
            answer = await self.records.answer(job.payload.answer)
        except NotFound:
            return
        destination = await self.outbox.destination_of(answer.message_key)
        if destination is None or await self.outbox.was_added(_file_key(job)):
            return
        if destination.thread is None:
            raise Later(SECONDS_UNTIL_THREAD)  # The answer that starts the thread is not posted yet.
        try:
            await self.stops.unless_stopped(answer.id, self._upload(job, answer, destination), deletion_only=True)
        except NotFound:
            return  # The conversation was deleted.
        except Later:
            raise
        except Exception as error:
            if isinstance(error, Unavailable) and job.attempt < MOST_ATTEMPTS:
                raise
            await self._report_failure(_file_key(job), destination, answer, error)

    async def show_file(self, subject: FileSubject, delivery: Delivery) -> StagedFile | Notice | None:
        """The uploaded file, for as long as those who can open it may see what it read. None removes it."""
        provenance = subject.provenance
        if provenance is None:
            return None
        answer = await self.records.answer(subject.answer)
        file = StagedFile(subject.file, subject.name, subject.comment)
        is_shared_already = delivery.sent_version > 0
        if is_shared_already:
            space = await self.spaces.get(answer.space)
            may_stay = await self.withholder.readers_may_see(space, subject.person, delivery.channel, provenance)
            return file if may_stay else None
        asker = Asker(Actor(subject.person), answer.space, channel=delivery.channel)
        try:
            await self.pipeline.recheck(asker, provenance)
        except NotAllowed as error:
            return _no_csv(error)
        return file

    async def report_unshared(self, subject: FileSubject, _: Delivery, error: Undeliverable) -> None:
        """Say in the thread that Slack would not take the file."""
        with suppress(NotFound):
            answer = await self.records.answer(subject.answer)
            if destination := await self.outbox.destination_of(answer.message_key):
                await self._report_failure(f"unshared:{subject.file}", destination, answer, error)

    async def _report_failure(self, key: str, destination: Destination, answer: Answer, error: Exception) -> None:
        notice = _no_csv(error)
        async with self.store.write() as transaction:
            await self.outbox.tell(transaction, key, destination, notice, answer.conversation)

    async def _upload(self, job: Job[ExportAnswer], answer: Answer, thread: Destination) -> None:
        """Write and upload the file, and leave it to the outbox to share it, once."""
        assert answer.outcome.query
        asker = Asker(Actor(job.payload.person), answer.space, channel=thread.channel)
        space = await self.pipeline.recheck(asker, answer.provenance)
        space_with_files = await self.uploads.attach(space, answer)
        written = await self.write(space_with_files, answer.outcome.query)
        provenance = Provenance.of(space, written.reads)
        name = _file_name(answer.question)
        try:
            await self.pipeline.recheck(asker, provenance)  # Writing may take minutes.
            file = await self.outbox.sender.stage(written.path, name)
        finally:
            written.path.unlink()

        comment = f"The full result, from the data as it is now: {counted(written.rows, 'row')}."
        if space.visibility.filters:
            comment += " It covers only the rows that you may see."
        subject = FileSubject(
            file=file, name=name, comment=comment, answer=answer.id, person=asker.actor.id, provenance=provenance
        )
        with suppress(NotFound):  # The conversation was deleted during the upload.
            async with self.store.write() as transaction:
                await self.records.lock_conversation(transaction, answer.conversation)
                await self.outbox.add(
                    transaction, _file_key(job), thread, subject, conversation=answer.conversation, space=space.name
                )


def _file_key(job: Job[ExportAnswer]) -> str:
    """The outbox's key for an export's one message, whether that is the file or an apology."""
    return f"csv:{job.id}"


def _no_csv(error: Exception) -> Notice:
    return Notice(f"There is no CSV. {explain(without_data(error))}")


def export_key(answer_id: int) -> str:
    """The queue's key for an answer's export."""
    return f"export:{answer_id}"


def _file_name(question: str) -> str:
    """A name made from the question, such as "revenue-by-region.csv"."""
    stem = "-".join(words(question))[:LONGEST_FILE_STEM].strip("-")
    return f"{stem or 'result'}.csv"
