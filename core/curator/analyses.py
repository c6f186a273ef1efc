"""The four ways in: gather evidence, have the model read it, and hand what it suggests on to be tested."""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, replace

from pydantic import TypeAdapter
from sqlalchemy import select, update

from core.access import Action, Actor, Gate, Visibility
from core.answers.prompting.contexts import Contexts
from core.conversations.answer_access import Click
from core.conversations.records import Conversation
from core.curator.evidence import AnalysisKind, Evidence, Item, within
from core.curator.forgetting import Forgotten
from core.curator.proposals import EVIDENCE_WITHHELD, Body, Proposal, Proposals, evidence_provenance
from core.curator.suggesting import Claim, claims_by_code, numbered_context, prompt, read_suggestions
from core.errors import NotAllowed, NotFound, explain
from core.jobs.outbox import Delivery, Destination, Notice, Outbox
from core.jobs.payloads import JobPayload, MessageSubject
from core.jobs.queue import Job, Later, Priority, Queue
from core.llm import Model
from core.settings import Settings
from core.spaces.dataset import Space
from core.spaces.datasets import Datasets
from core.spaces.revisions import Spaces
from core.store.database import Record, Store, Transaction
from core.store.tables import analyses, citations

REPLY_TOKENS = 700
# Shares of the prompt's budget.
TABLES, CONTEXT, EVIDENCE = 0.3, 0.15, 0.4


@dataclass(frozen=True)
class Inquiry:
    way: AnalysisKind
    space: Space
    items: list[Item]


@dataclass(frozen=True)
class Report:
    way: AnalysisKind
    space: str
    items: tuple[Item, ...]  # until it is done
    done: bool = False
    claims: tuple[Claim, ...] = ()
    proposed: int = 0
    unsound: int = 0
    repeated: int = 0
    problem: str = ""

    @property
    def outcome(self) -> str:
        parts = [self.problem or f"Changes proposed: {self.proposed or 'none'}."]
        parts += [f"Dropped as malformed or not running: {self.unsound}."] * bool(self.unsound)
        parts += [f"Left out as already proposed or rejected: {self.repeated}."] * bool(self.repeated)
        return " ".join(parts)


_REPORT = TypeAdapter(Report)


class Analyse(JobPayload):
    """Have the model read an analysis's evidence, and propose changes."""

    kind = "analyse"
    analysis: int


class AnalysisSubject(MessageSubject):
    """The message that shows the curator's report."""

    kind = "analysis"
    analysis: int


@dataclass
class Curator:
    settings: Settings
    store: Store
    queue: Queue
    outbox: Outbox
    gate: Gate
    spaces: Spaces
    datasets: Datasets
    contexts: Contexts
    model: Model
    evidence: Evidence
    proposals: Proposals

    async def debug(self, click: Click, problem: str) -> Inquiry:
        space = (await self.evidence.answer_access.require_read(click, Action.TEACH)).space
        return Inquiry(AnalysisKind.DEBUG, space, await self.evidence.of_answer(click, problem))

    async def learn(self, click: Click) -> Inquiry:
        space = (await self.evidence.answer_access.require_read(click, Action.TEACH)).space
        return Inquiry(AnalysisKind.LEARN, space, await self.evidence.of_conversation(click))

    async def usage(self, actor: Actor, name: str) -> Inquiry:
        space = await self.spaces.open(actor, Action.TEACH, name)
        return Inquiry(AnalysisKind.USAGE, space, await self.evidence.of_usage(actor, space))

    async def run(self, actor: Actor, id: int) -> Inquiry:
        space = await self.spaces.open(actor, Action.TEACH, (await self.evidence.evaluations.run(actor, id)).space)
        return Inquiry(AnalysisKind.RUN, space, await self.evidence.of_run(actor, id))

    async def start(self, actor: Actor, inquiry: Inquiry) -> None:
        """In the background. The report and the cards go to the editor's DM, since they quote conversations."""
        await self.gate.require(actor, Action.TEACH, inquiry.space.spec)
        place = Destination(await self.gate.directory.dm(actor.id))
        async with self.store.write() as transaction:
            id = await self._add(transaction, actor, inquiry)
            key = f"analysis:{id}"
            await self.outbox.add(
                transaction, key, place, AnalysisSubject(analysis=id), conversation=key, space=inquiry.space.name
            )
            await self.queue.add(transaction, Analyse(analysis=id), priority=Priority.BACKGROUND)

    async def work_through(
        self, actor: Actor, inquiry: Inquiry, progress: Callable[[str], None]
    ) -> tuple[Report, list[Proposal]]:
        await self.gate.require(actor, Action.TEACH, inquiry.space.spec)
        async with self.store.write() as transaction:
            id = await self._add(transaction, actor, inquiry)
        ids, tested = await self._analyse(id, None), []
        for number, proposal in enumerate(ids, 1):
            progress(f"Testing proposal {number} of {len(ids)}")
            tested.append(await self.proposals.test(proposal))
        return _REPORT.validate_json((await self._load(id)).report), tested

    async def analyse(self, job: Job[Analyse]) -> None:
        id = job.payload.analysis
        with suppress(NotFound):  # Its evidence was deleted meanwhile.
            author = (await self._load(id)).author
            await self._analyse(id, Destination(await self.gate.directory.dm(author)))

    async def show(self, subject: AnalysisSubject, _: Delivery) -> Report | Notice:
        row = await self._load(subject.analysis)
        space = await self.spaces.seen_by(Actor(row.author), row.space)
        if not await self.proposals.results.allows(space, evidence_provenance(row.revision, row.visibility)):
            return Notice(EVIDENCE_WITHHELD)
        return _REPORT.validate_json(row.report)

    async def forget(self, transaction: Transaction, conversation: Conversation) -> None:
        """Take all that came from a deleted conversation out of the reports and proposals."""
        await self._forget(transaction, Forgotten(conversation.id, questions_too=True))

    async def forget_answers(self, transaction: Transaction, conversation: Conversation) -> None:
        """The same for one that is made private, whose questions managers may still read."""
        await self._forget(transaction, Forgotten(conversation.id, questions_too=False))

    async def _forget(self, transaction: Transaction, forgotten: Forgotten) -> None:
        citing = select(analyses).join(citations).where(citations.c.conversation == forgotten.conversation)
        for row in (await transaction.execute(citing)).all():
            report = _REPORT.validate_json(row.report)
            if report.way is not AnalysisKind.USAGE:  # The others read one conversation and nothing else.
                await self.proposals.forget(transaction, row.id, None)
                await transaction.execute(analyses.delete().filter_by(id=row.id))
                await self.outbox.remove_conversation(transaction, f"analysis:{row.id}", row.author)
                continue
            await self.proposals.forget(transaction, row.id, forgotten)
            kept = replace(report, items=forgotten.others(report.items), claims=forgotten.without(report.claims))
            stored = _REPORT.dump_json(kept).decode()
            await transaction.execute(update(analyses).filter_by(id=row.id).values(report=stored))
            await self.outbox.touch(transaction, f"analysis:{row.id}")

    async def _add(self, transaction: Transaction, actor: Actor, inquiry: Inquiry) -> int:
        items = within(inquiry.items, int(self.settings.askwell_prompt_tokens * EVIDENCE))
        report = Report(inquiry.way, inquiry.space.name, tuple(items))
        row = {"space": inquiry.space.name, "author": actor.id, "visibility": inquiry.space.visibility.stored()}
        added = await transaction.execute(
            analyses.insert().returning(analyses.c.id),
            **row,
            revision=inquiry.space.revision,
            report=_REPORT.dump_json(report).decode(),
        )
        id = int(added.scalar_one())
        for conversation in {item.conversation for item in items if item.conversation}:
            await transaction.execute(citations.insert(), analysis=id, conversation=conversation)
        return id

    async def _analyse(self, id: int, place: Destination | None) -> list[int]:
        row = await self._load(id)
        report, bodies = _REPORT.validate_json(row.report), list[Body]()
        if report.done:
            return []
        try:
            report, bodies = await self._read(row, report)
        except Later:
            raise
        except Exception as error:
            report = replace(report, problem=explain(error))
        claims = (*report.claims, *claims_by_code(report.way, report.items, report.claims))
        stored = _REPORT.dump_json(replace(report, done=True, claims=claims, items=())).decode()
        async with self.store.write() as transaction:
            finishing = update(analyses).filter_by(id=id, report=row.report).values(report=stored)
            if (await transaction.execute(finishing.returning(analyses.c.id))).first():
                await self.outbox.touch(transaction, f"analysis:{id}")
                return [await self.proposals.add(transaction, row, body, place) for body in bodies]
        return await self._analyse(id, place)  # Some of its evidence was taken away meanwhile.

    async def _read(self, row: Record, report: Report) -> tuple[Report, list[Body]]:
        author, items, tokens = Actor(row.author), report.items, self.settings.askwell_prompt_tokens
        space = await self.spaces.open(author, Action.TEACH, row.space)
        if not await self.proposals.results.allows(space, evidence_provenance(row.revision, row.visibility)):
            raise NotAllowed(EVIDENCE_WITHHELD)
        # The model is shown no more than its evidence's provenance covers.
        space = space.restricted_to(Visibility.load(row.visibility))
        # The tables alone, since the rest of the context is listed with numbers.
        bare = space.spec.changed(instructions="", definitions=(), examples=(), joins=())
        described = await self.contexts.of(await self.datasets.of(replace(space, spec=bare, draft="tables")))
        tables = described.write(" ".join(map(str, items)), "", (), int(tokens * TABLES))[0]
        context = numbered_context(space.spec, items, int(tokens * CONTEXT))
        session = self.model.session(space.spec, background=True)
        reply = await session.complete(prompt(report.way, tables, context, items), REPLY_TOKENS)
        claims, suggestions, malformed = read_suggestions(reply, space.spec, context, items)
        bodies, unsound, repeated = await self.proposals.sift(author, space, suggestions)
        return replace(
            report, claims=tuple(claims), proposed=len(bodies), unsound=malformed + unsound, repeated=repeated
        ), bodies

    async def _load(self, id: int) -> Record:
        if row := await self.store.first(select(analyses).filter_by(id=id)):
            return row
        raise NotFound("That analysis is gone, with a conversation that it drew on.")
