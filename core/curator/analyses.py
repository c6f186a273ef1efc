"""Runs an analysis: gathers evidence, has the model read it, and hands what it suggests on to be tested.

inquiry = await curator.usage(editor, "sales")  # Or `debug`, `learn` or `run`.
await curator.start(editor, inquiry)            # Or `work_through`, to wait for it.
"""

from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace

from sqlalchemy import select, update

from core.access import Action, Actor, Gate, Visibility
from core.answers.prompting.contexts import Contexts
from core.conversations.answer_access import Click
from core.conversations.records import Conversation
from core.curator.evidence import AnalysisKind, Evidence, EvidenceItem, first_that_fit
from core.curator.forgetting import Forgotten
from core.curator.prompt import changeable_entries, curator_prompt
from core.curator.proposal import Proposal, ProposedChange, evidence_provenance
from core.curator.proposals import EVIDENCE_WITHHELD, Proposals, analysis_message_key
from core.curator.report import AnalysisReport
from core.curator.suggestions import read_suggestions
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
# How the prompt's tokens are shared out.
TABLES_SHARE = 0.3
CONTEXT_SHARE = 0.15
EVIDENCE_SHARE = 0.4


@dataclass(frozen=True)
class Inquiry:
    """Evidence that has been gathered, and is ready to be analysed."""

    kind: AnalysisKind
    space: Space
    items: list[EvidenceItem]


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
    """Turns evidence into a report and proposals. Below, `analysis` is a row of the analyses table."""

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
        """Gather the evidence on one wrong answer."""
        opened = await self.evidence.answer_access.require_read(click, Action.TEACH)
        return Inquiry(AnalysisKind.DEBUG, opened.space, await self.evidence.of_answer(click, problem))

    async def learn(self, click: Click) -> Inquiry:
        """Gather a conversation, for the terms and corrections that people gave in it."""
        opened = await self.evidence.answer_access.require_read(click, Action.TEACH)
        return Inquiry(AnalysisKind.LEARN, opened.space, await self.evidence.of_conversation(click))

    async def usage(self, actor: Actor, name: str) -> Inquiry:
        """Gather a space's recent questions."""
        space = await self.spaces.open(actor, Action.TEACH, name)
        return Inquiry(AnalysisKind.USAGE, space, await self.evidence.of_usage(actor, space))

    async def run(self, actor: Actor, id: int) -> Inquiry:
        """Gather a benchmark run's misses."""
        run = await self.evidence.evaluations.run(actor, id)
        space = await self.spaces.open(actor, Action.TEACH, run.space)
        return Inquiry(AnalysisKind.RUN, space, await self.evidence.of_run(actor, id))

    async def start(self, actor: Actor, inquiry: Inquiry) -> None:
        """Analyse in the background. The report and the cards go to the editor's DM, since they quote conversations."""
        await self.gate.require(actor, Action.TEACH, inquiry.space.spec)
        dm = Destination(await self.gate.directory.dm(actor.id))
        async with self.store.write() as transaction:
            id = await self._add(transaction, actor, inquiry)
            key = analysis_message_key(id)
            subject = AnalysisSubject(analysis=id)
            await self.outbox.add(transaction, key, dm, subject, conversation=key, space=inquiry.space.name)
            await self.queue.add(transaction, Analyse(analysis=id), priority=Priority.BACKGROUND)

    async def work_through(
        self, actor: Actor, inquiry: Inquiry, progress: Callable[[str], None]
    ) -> tuple[AnalysisReport, list[Proposal]]:
        """Analyse in this process, with no jobs. Returns the report, and the proposals once they are tested."""
        await self.gate.require(actor, Action.TEACH, inquiry.space.spec)
        async with self.store.write() as transaction:
            id = await self._add(transaction, actor, inquiry)
        proposal_ids = await self._analyse(id, destination=None)
        tested = []
        for number, proposal_id in enumerate(proposal_ids, 1):
            progress(f"Testing proposal {number} of {len(proposal_ids)}")
            tested.append(await self.proposals.test(proposal_id))
        analysis = await self._load(id)
        return AnalysisReport.load(analysis.report), tested

    async def analyse(self, job: Job[Analyse]) -> None:
        with suppress(NotFound):  # Its evidence was deleted meanwhile.
            analysis = await self._load(job.payload.analysis)
            await self._analyse(analysis.id, Destination(await self.gate.directory.dm(analysis.author)))

    async def show(self, subject: AnalysisSubject, _: Delivery) -> AnalysisReport | Notice:
        """Load a report's message, for the outbox."""
        analysis = await self._load(subject.analysis)
        space = await self.spaces.seen_by(Actor(analysis.author), analysis.space)
        if not await self._may_see_evidence(space, analysis):
            return Notice(EVIDENCE_WITHHELD)
        return AnalysisReport.load(analysis.report)

    async def forget(self, transaction: Transaction, conversation: Conversation) -> None:
        """Take all that came from a deleted conversation out of the reports and proposals."""
        await self._forget(transaction, Forgotten(conversation.id, questions_too=True))

    async def forget_answers(self, transaction: Transaction, conversation: Conversation) -> None:
        """Take out the answers of a conversation that is made private. Managers may still read its questions."""
        await self._forget(transaction, Forgotten(conversation.id, questions_too=False))

    async def _forget(self, transaction: Transaction, forgotten: Forgotten) -> None:
        citing = select(analyses).join(citations).where(citations.c.conversation == forgotten.conversation)
        for analysis in (await transaction.execute(citing)).all():
            report = AnalysisReport.load(analysis.report)
            key = analysis_message_key(analysis.id)
            if report.kind is AnalysisKind.USAGE:
                await self.proposals.forget(transaction, analysis.id, forgotten)
                remaining = forgotten.rest_of_report(report)
                await transaction.execute(update(analyses).filter_by(id=analysis.id).values(report=remaining.stored()))
                await self.outbox.touch(transaction, key)
            else:  # It read that conversation and nothing else.
                await self.proposals.forget(transaction, analysis.id, None)
                await transaction.execute(analyses.delete().filter_by(id=analysis.id))
                await self.outbox.remove_conversation(transaction, key, analysis.author)

    async def _add(self, transaction: Transaction, actor: Actor, inquiry: Inquiry) -> int:
        """Store an analysis with the evidence that fits a prompt, and note which conversations that cites."""
        items = first_that_fit(inquiry.items, self._tokens(EVIDENCE_SHARE))
        added = await transaction.execute(
            analyses.insert().returning(analyses.c.id),
            space=inquiry.space.name,
            author=actor.id,
            visibility=inquiry.space.visibility.stored(),
            revision=inquiry.space.revision,
            report=AnalysisReport(inquiry.kind, inquiry.space.name, tuple(items)).stored(),
        )
        id = int(added.scalar_one())
        for conversation in {item.conversation for item in items if item.conversation}:
            await transaction.execute(citations.insert(), analysis=id, conversation=conversation)
        return id

    async def _analyse(self, id: int, destination: Destination | None) -> list[int]:
        """Finish an analysis, unless that is done. Returns the ids of its new proposals."""
        analysis = await self._load(id)
        report = AnalysisReport.load(analysis.report)
        if report.done:
            return []
        changes: list[ProposedChange] = []
        try:
            report, changes = await self._ask_model(analysis, report)
        except Later:
            raise
        except Exception as error:
            report = replace(report, problem=explain(error))

        unless_changed = update(analyses).filter_by(id=id, report=analysis.report)
        finish = unless_changed.values(report=report.finished().stored()).returning(analyses.c.id)
        async with self.store.write() as transaction:
            if (await transaction.execute(finish)).first():
                await self.outbox.touch(transaction, analysis_message_key(id))
                return [await self.proposals.add(transaction, analysis, change, destination) for change in changes]
        return await self._analyse(id, destination)  # Some of its evidence was taken away meanwhile.

    async def _ask_model(self, analysis: Record, report: AnalysisReport) -> tuple[AnalysisReport, list[ProposedChange]]:
        """Have the model read the evidence. Returns the report with its claims, and the changes worth testing."""
        author = Actor(analysis.author)
        space = await self.spaces.open(author, Action.TEACH, analysis.space)
        if not await self._may_see_evidence(space, analysis):
            raise NotAllowed(EVIDENCE_WITHHELD)
        # The model is shown no more than its evidence's provenance covers.
        space = space.restricted_to(Visibility.load(analysis.visibility))

        tables = await self._describe_tables(space, report.items)
        context = changeable_entries(space.spec, report.items, self._tokens(CONTEXT_SHARE))
        session = self.model.session(space.spec, background=True)
        reply = await session.complete(curator_prompt(report.kind, tables, context, report.items), REPLY_TOKENS)

        suggestions = read_suggestions(reply, space.spec, context, report.items)
        sifted = await self.proposals.sift(author, space, suggestions.changes)
        report = replace(
            report,
            claims=tuple(suggestions.claims),
            proposed=len(sifted.kept),
            unsound=suggestions.malformed + sifted.unsound,
            repeated=sifted.repeated,
        )
        return report, sifted.kept

    async def _describe_tables(self, space: Space, items: Sequence[EvidenceItem]) -> str:
        """Describe the tables alone, since the prompt lists the rest of the context with numbers."""
        bare = space.spec.changed(instructions="", definitions=(), examples=(), joins=())
        dataset = await self.datasets.of(replace(space, spec=bare, draft="tables"))
        context = await self.contexts.of(dataset)
        tables, _ = context.write(" ".join(map(str, items)), "", (), self._tokens(TABLES_SHARE))
        return tables

    async def _may_see_evidence(self, space: Space, analysis: Record) -> bool:
        return await self.proposals.results.allows(space, evidence_provenance(analysis.revision, analysis.visibility))

    def _tokens(self, share: float) -> int:
        return int(self.settings.askwell_prompt_tokens * share)

    async def _load(self, id: int) -> Record:
        if analysis := await self.store.first(select(analyses).filter_by(id=id)):
            return analysis
        raise NotFound("That analysis is gone, with a conversation that it drew on.")
