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
from core.errors import NotAllowed, NotFound, Unavailable, explain
from core.jobs.outbox import Delivery, Destination, Notice, Outbox, StagedFile, Undeliverable
from core.jobs.payloads import JobPayload, MessageSubject
from core.jobs.queue import Job, Later, Priority, Queue
from core.phrases import counted
from core.spaces.dataset import Space
from core.spaces.provenance import Provenance
from core.sql.clauses import without_limit
from core.sql.reads import Reads
from core.sql.results import Result
from core.store.database import Store, Transaction
from core.words import words

MOST_ATTEMPTS = 3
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
    path: Path
    rows: int
    reads: Reads


@dataclass
class Exports:
    store: Store
    queue: Queue
    outbox: Outbox
    pipeline: Pipeline
    records: Records
    uploads: Uploads
    stops: Stops
    withholding: AnswerWithholder

    async def write(self, space: Space, query: Query) -> WrittenCsv:
        """Write a query's full result to a file, which the caller must move or remove."""
        datasets = self.pipeline.datasets
        dataset = await datasets.of(space)
        checked = dataset.check(query.sql, bind(query, dataset))
        if query.unasked_limit:
            checked = dataset.check(without_limit(checked))
        path = datasets.scratch / "exports" / f"{secrets.token_hex(8)}.csv"
        return WrittenCsv(path, await dataset.export(checked, path), data_read(checked, query, dataset))

    async def submit(self, transaction: Transaction, actor: Actor, answer: int) -> bool:
        payload, key = ExportAnswer(answer=answer, person=actor.id), f"export:{answer}"
        return await self.queue.add(transaction, payload, key=key, priority=Priority.BACKGROUND)

    async def submit_if_cut(self, transaction: Transaction, actor: Actor, answer: int, result: Result | None) -> None:
        """A result that is at hand, but too large for its message, is sent unasked."""
        if result and not result.truncated and not self.outbox.sender.shows_whole(result):
            await self.submit(transaction, actor, answer)

    async def export(self, job: Job[ExportAnswer]) -> None:
        try:
            answer = await self.records.answer(job.payload.answer)
        except NotFound:
            return
        place = await self.outbox.place_of(answer.message_key)
        if place is None or await self.outbox.was_added(f"csv:{job.id}"):
            return
        if place.thread is None:
            raise Later(0.5)  # The answer that starts the thread is not posted yet.
        try:
            upload = self._upload(job, answer, place)
            await self.stops.unless_stopped(answer.id, upload, deletion_only=True)
        except NotFound:
            return  # The conversation was deleted.
        except Exception as error:
            if isinstance(error, Later) or (isinstance(error, Unavailable) and job.attempt < MOST_ATTEMPTS):
                raise
            notice = Notice(f"There is no CSV. {explain(error)}")
            async with self.store.write() as transaction:
                await self.outbox.tell(transaction, f"csv:{job.id}", place, notice, answer.conversation)

    async def show_file(self, subject: FileSubject, delivery: Delivery) -> StagedFile | Notice | None:
        """The uploaded file, for as long as those who can open it may see what it read. None removes it."""
        if subject.provenance is None:
            return None
        answer = await self.records.answer(subject.answer)
        file = StagedFile(subject.file, subject.name, subject.comment)
        if delivery.sent_version:
            space = await self.pipeline.spaces.get(answer.space)
            audience = await self.withholding.audience_of(space, subject.person, delivery.channel)
            return file if await self.pipeline.results.decide(audience, subject.provenance) else None
        try:
            asker = Asker(Actor(subject.person), answer.space, channel=delivery.channel)
            await self.pipeline.recheck(asker, subject.provenance)
        except NotAllowed as error:
            return Notice(f"There is no CSV. {error}")
        return file

    async def report_unshared(self, subject: FileSubject, _: Delivery, error: Undeliverable) -> None:
        with suppress(NotFound):
            answer = await self.records.answer(subject.answer)
            if place := await self.outbox.place_of(answer.message_key):
                key, notice = f"unshared:{subject.file}", Notice(f"There is no CSV. {error}")
                async with self.store.write() as transaction:
                    await self.outbox.tell(transaction, key, place, notice, answer.conversation)

    async def _upload(self, job: Job[ExportAnswer], answer: Answer, thread: Destination) -> None:
        """Write and upload the file, and leave it to the outbox to share it, once."""
        assert answer.outcome.query
        asker = Asker(Actor(job.payload.person), answer.space, channel=thread.channel)
        space = await self.pipeline.recheck(asker, answer.provenance)
        written = await self.write(await self.uploads.attach(space, answer), answer.outcome.query)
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
                await self.records.lock(transaction, answer.conversation)
                await self.outbox.add(
                    transaction, f"csv:{job.id}", thread, subject, conversation=answer.conversation, space=space.name
                )


def _file_name(question: str) -> str:
    """Such as "revenue-by-region.csv"."""
    stem = "-".join(words(question))[:LONGEST_FILE_STEM].strip("-")
    return f"{stem or 'result'}.csv"
