"""An answer's full result, as a CSV file."""

import secrets
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from pydantic import TypeAdapter

from core.access import Action, Actor, Gate
from core.answers.analyst import data_read
from core.answers.outcome import Query
from core.answers.verified import bind
from core.conversations.records import Answer, Records
from core.conversations.stopping import Stops
from core.conversations.uploads import Uploads
from core.conversations.withholding import Withholding
from core.errors import NotAllowed, NotFound, Unavailable, explain
from core.jobs.outbox import Destination, Notice, Outbox, StagedFile, Undeliverable
from core.jobs.queue import Job, Later, Priority, Queue
from core.phrases import counted
from core.spaces.dataset import Space
from core.spaces.datasets import Datasets
from core.spaces.provenance import Provenance
from core.spaces.revisions import Spaces
from core.spaces.words import words
from core.sql.clauses import without_limit
from core.sql.reads import Reads
from core.sql.results import Result
from core.store.database import Store, Transaction

MOST_ATTEMPTS = 3

_PROVENANCE = TypeAdapter(Provenance)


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
    gate: Gate
    spaces: Spaces
    datasets: Datasets
    records: Records
    uploads: Uploads
    stops: Stops
    withholding: Withholding

    async def write(self, actor: Actor, space_name: str, query: Query, own: Answer | None = None) -> tuple[Path, int]:
        """The file, which the caller must move or remove, and its row count. `own` is the answer just given, if any."""
        space = await self.spaces.open(actor, Action.ASK, space_name)
        written = await self._write(await self.uploads.attach(space, own) if own else space, query)
        return written.path, written.rows

    async def submit(self, transaction: Transaction, actor: Actor, answer: int) -> bool:
        payload, key = {"answer": answer, "person": actor.id}, f"export:{answer}"
        return await self.queue.add(transaction, "export", payload, key=key, priority=Priority.BACKGROUND)

    async def submit_if_cut(self, transaction: Transaction, actor: Actor, answer: int, result: Result | None) -> None:
        """A result that is at hand, but too large for its message, is sent unasked."""
        if result and not result.truncated and not self.outbox.sender.shows_whole(result):
            await self.submit(transaction, actor, answer)

    async def export(self, job: Job) -> None:
        try:
            answer = await self.records.answer(job.payload["answer"])
        except NotFound:
            return
        place = await self.outbox.place_of(answer.message_key)
        if place is None or await self.outbox.was_added(f"csv:{job.id}"):
            return
        if place.thread is None:
            raise Later(0.5)  # The answer that starts the thread is not posted yet.
        try:
            upload = self._upload(job, Actor(job.payload["person"]), answer, place)
            await self.stops.unless_stopped(answer.id, upload, deletion_only=True)
        except NotFound:
            return  # The conversation was deleted.
        except Exception as error:
            if isinstance(error, Later) or (isinstance(error, Unavailable) and job.attempt < MOST_ATTEMPTS):
                raise
            notice = Notice(f"There is no CSV. {explain(error)}")
            async with self.store.write() as transaction:
                await self.outbox.tell(transaction, f"csv:{job.id}", place, notice, answer.conversation)

    async def show_file(self, subject: dict[str, Any]) -> StagedFile | Notice | None:
        """The uploaded file, for as long as those who can open it may see what it read. None removes it."""
        if "provenance" not in subject:
            return None
        answer, channel = await self.records.answer(subject["answer"]), subject["channel"]
        actor, provenance = Actor(subject["person"]), _PROVENANCE.validate_python(subject["provenance"])
        file = StagedFile(subject["file"], subject["name"], subject["comment"])
        if subject["sent_version"]:
            audience = await self.withholding.audience_of(await self.spaces.get(answer.space), actor.id, channel)
            return file if await self.withholding.results.decide(audience, provenance) else None
        try:
            await self._require_allowed(actor, answer.space, channel, provenance)
        except NotAllowed as error:
            return Notice(f"There is no CSV. {error}")
        return file

    async def report_unshared(self, subject: dict[str, Any], error: Undeliverable) -> None:
        with suppress(NotFound):
            answer = await self.records.answer(subject["answer"])
            if place := await self.outbox.place_of(answer.message_key):
                key, notice = f"unshared:{subject['file']}", Notice(f"There is no CSV. {error}")
                async with self.store.write() as transaction:
                    await self.outbox.tell(transaction, key, place, notice, answer.conversation)

    async def _upload(self, job: Job, actor: Actor, answer: Answer, place: Destination) -> None:
        """Write and upload the file, and leave it to the outbox to share it, once."""
        space = await self.spaces.open(actor, Action.ASK, answer.space)
        assert answer.outcome.query
        name = ("-".join(words(answer.question))[:60].strip("-") or "result") + ".csv"
        await self.withholding.results.require(space, answer.provenance)
        written = await self._write(await self.uploads.attach(space, answer), answer.outcome.query)
        rows, provenance = written.rows, Provenance(space.revision, space.visibility, written.reads)
        try:
            await self._require_allowed(actor, space.name, place.channel, provenance)  # Writing may take minutes.
            file = await self.outbox.sender.stage(written.path, name)
        finally:
            written.path.unlink()
        comment = f"The full result, from the data as it is now: {counted(rows, 'row')}."
        if space.visibility.filters:
            comment += " It covers only the rows that you may see."
        subject = {"file": file, "name": name, "comment": comment, "answer": answer.id, "person": actor.id}
        subject["provenance"] = _PROVENANCE.dump_python(provenance, mode="json")
        with suppress(NotFound):  # The conversation was deleted during the upload.
            async with self.store.write() as transaction:
                await self.records.lock(transaction, answer.conversation)
                key, conversation = f"csv:{job.id}", answer.conversation
                await self.outbox.add(
                    transaction, key, place, "file", subject, conversation=conversation, space=space.name
                )

    async def _require_allowed(self, actor: Actor, space_name: str, channel: str, provenance: Provenance) -> None:
        now = await self.spaces.open(actor, Action.ASK, space_name)
        await self.gate.require_audience(actor, now.spec, channel)
        await self.withholding.results.require(now, provenance)

    async def _write(self, space: Space, query: Query) -> WrittenCsv:
        dataset = await self.datasets.of(space)
        checked = dataset.check(query.sql, bind(query, dataset))
        if query.unasked_limit:
            checked = dataset.check(without_limit(checked))
        path = self.datasets.scratch / "exports" / f"{secrets.token_hex(8)}.csv"
        return WrittenCsv(path, await dataset.export(checked, path), data_read(checked, query, dataset))
