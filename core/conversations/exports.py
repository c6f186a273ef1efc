"""An answer's full result, as a CSV file."""

import secrets
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from core.access import Action, Actor, Gate, Lens
from core.answers.outcome import Query
from core.answers.verified import bind
from core.conversations.records import Answer, Records
from core.conversations.uploads import Uploads
from core.errors import NotAllowed, NotFound, Unavailable, explain
from core.jobs.outbox import Notice, Outbox, Place, StagedFile, Undeliverable
from core.jobs.queue import Job, Later, Priority, Queue
from core.phrases import counted
from core.spaces.dataset import Space
from core.spaces.datasets import Datasets
from core.spaces.revisions import Spaces
from core.spaces.words import words
from core.sql.clauses import without_limit
from core.sql.results import Result
from core.store.database import Store, Transaction

MOST_ATTEMPTS = 3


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

    async def write(self, actor: Actor, space_name: str, query: Query, own: Answer | None = None) -> tuple[Path, int]:
        """The file, which the caller must move or remove, and its row count. `own` is the answer just given, if any."""
        space = await self.spaces.open(actor, Action.ASK, space_name)
        return await self._write(await self.uploads.attach(space, own) if own else space, query)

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
            await self._upload(job, Actor(job.payload["person"]), answer, place)
        except Exception as error:
            if isinstance(error, Later) or (isinstance(error, Unavailable) and job.attempt < MOST_ATTEMPTS):
                raise
            notice = Notice(f"There is no CSV. {explain(error)}")
            async with self.store.write() as transaction:
                await self.outbox.tell(transaction, f"csv:{job.id}", place, notice, answer.conversation)

    async def show_file(self, subject: dict[str, Any]) -> StagedFile | Notice:
        """The uploaded file, unless the rules have changed while it waited to be shared."""
        answer = await self.records.answer(subject["answer"])
        written_under = (await self.spaces.at(answer.space, subject["revision"])).seen_through(
            Lens.load(subject["lens"])
        )
        try:
            if await self._rules_changed(Actor(subject["person"]), written_under, subject["channel"]):
                return Notice("There is no CSV. The space's rules changed while it was on its way. Ask for it again.")
        except NotAllowed as error:
            return Notice(f"There is no CSV. {error}")
        return StagedFile(subject["file"], subject["name"], subject["comment"])

    async def report_unshared(self, subject: dict[str, Any], error: Undeliverable) -> None:
        with suppress(NotFound):
            answer = await self.records.answer(subject["answer"])
            if place := await self.outbox.place_of(answer.message_key):
                key, notice = f"unshared:{subject['file']}", Notice(f"There is no CSV. {error}")
                async with self.store.write() as transaction:
                    await self.outbox.tell(transaction, key, place, notice, answer.conversation)

    async def _upload(self, job: Job, actor: Actor, answer: Answer, place: Place) -> None:
        """Write and upload the file, and leave it to the outbox to share it, once."""
        space = await self.spaces.open(actor, Action.ASK, answer.space)
        assert answer.outcome.query
        name = ("-".join(words(answer.question))[:60].strip("-") or "result") + ".csv"
        path, rows = await self._write(await self.uploads.attach(space, answer), answer.outcome.query)
        try:
            if await self._rules_changed(actor, space, place.channel):  # Writing it may have taken minutes.
                raise Later(0)
            file = await self.outbox.sender.stage(path, name)
        finally:
            path.unlink()
        comment = f"The full result, from the data as it is now: {counted(rows, 'row')}."
        if space.lens.filters:
            comment += " It covers only the rows that you may see."
        subject = {"file": file, "name": name, "comment": comment, "answer": answer.id, "person": actor.id}
        rules = {"revision": space.revision, "lens": space.lens.stored()}
        with suppress(NotFound):  # The conversation was deleted during the upload.
            async with self.store.write() as transaction:
                await self.records.lock(transaction, answer.conversation)
                await self.outbox.add(
                    transaction, f"csv:{job.id}", place, "file", subject | rules, conversation=answer.conversation
                )

    async def _rules_changed(self, actor: Actor, written_under: Space, channel: str) -> bool:
        """Whether the person now reads other rows or columns. It raises if they may get no data in the channel."""
        now = await self.spaces.open(actor, Action.ASK, written_under.name)
        await self.gate.require_audience(actor, now.spec, channel)
        return (now.lens, now.spec.readable) != (written_under.lens, written_under.spec.readable)

    async def _write(self, space: Space, query: Query) -> tuple[Path, int]:
        dataset = await self.datasets.of(space)
        checked = dataset.check(query.sql, bind(query, dataset))
        if query.unasked_limit:
            checked = dataset.check(without_limit(checked))
        path = self.datasets.scratch / "exports" / f"{secrets.token_hex(8)}.csv"
        return path, await dataset.export(checked, path)
