"""Keeps proposals. Each is tested before anyone is asked, and changes nothing until an editor accepts it."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from typing import Any

from sqlalchemy import select, update

from core.access import OPERATOR, Action, Actor, Visibility
from core.curator.forgetting import Forgotten
from core.curator.prompt import MOST_CHANGES
from core.curator.proposal import Proposal, ProposalState, ProposedChange, evidence_provenance
from core.curator.testing import ProposalTester
from core.errors import AskwellError, BadInput, Conflict, NotAllowed, NotFound
from core.jobs.outbox import Delivery, Destination, Notice, Outbox
from core.jobs.payloads import JobPayload, MessageSubject
from core.jobs.queue import Job, Later, Priority, Queue
from core.spaces.dataset import Space
from core.spaces.entries import Entry
from core.spaces.provenance import ResultAccess
from core.spaces.revisions import Spaces
from core.spaces.spec import SpaceSpec
from core.spaces.teaching import Lesson, Teaching
from core.store.database import Record, Store, Transaction
from core.store.ids import could_be_serial
from core.store.tables import analyses, messages, proposals

EVIDENCE_WITHHELD = "This drew on data that you may no longer see. Start a new analysis."


class TryProposal(JobPayload):
    """Test a proposal on a draft of its space."""

    kind = "test_proposal"
    proposal: int


class ProposalSubject(MessageSubject):
    """The card that shows a proposal."""

    kind = "proposal"
    proposal: int


@dataclass
class SiftedChanges:
    """The suggested changes that are worth testing, and how many were not."""

    kept: list[ProposedChange] = field(default_factory=list)
    unsound: int = 0  # They do not fit the space, or their SQL does not run.
    repeated: int = 0  # They have been rejected, or await a decision.


def analysis_message_key(analysis: int) -> str:
    """The key of a report's message in the outbox. It also groups the report with the cards of its proposals."""
    return f"analysis:{analysis}"


@dataclass
class Proposals:
    """Stores and tests proposals, and carries out their author's decisions."""

    store: Store
    queue: Queue
    outbox: Outbox
    spaces: Spaces
    teaching: Teaching
    tester: ProposalTester
    results: ResultAccess

    async def open_ones(self, actor: Actor, name: str) -> list[Proposal]:
        """The proposals that await the actor's decision."""
        space = await self.spaces.open(actor, Action.TEACH, name)
        is_undecided = proposals.c.state.in_([ProposalState.OPEN, ProposalState.TESTING])
        query = select(proposals).filter_by(space=name).where(is_undecided).order_by(proposals.c.id)
        undecided = map(_proposal_of, await self.store.all(query))
        return [proposal for proposal in undecided if await self._may_read(actor, space, proposal)]

    async def get(self, actor: Actor, id: int) -> Proposal:
        """A proposal, for its author or the operator."""
        proposal = await self._load(id)
        space = await self.spaces.open(actor, Action.TEACH, proposal.space)
        if actor != OPERATOR and actor.id != proposal.author:
            raise NotAllowed("That proposal rests on evidence that someone else gathered.")
        if not await self._may_read(actor, space, proposal):
            raise NotAllowed(EVIDENCE_WITHHELD)
        return proposal

    async def proposal_id(self, button_id: int) -> int:
        """The id of the proposal that a button names."""
        if row := await self.store.first(select(proposals.c.id).filter_by(button_id=button_id)):
            return int(row.id)
        raise NotFound("That proposal no longer exists.")

    async def accept(self, actor: Actor, id: int) -> Space | None:
        """Make a proposal a new revision. Returns None if it must first be tested on the space as it is now."""
        proposal = await self.get(actor, id)
        if proposal.state is ProposalState.TESTING and proposal.author == OPERATOR.id:
            return None  # The command that was testing it was interrupted.
        space = await self.spaces.open(actor, Action.TEACH, proposal.space)
        if proposal.change.effect is None or proposal.revision != space.revision:
            await self._change_state(proposal, ProposalState.OPEN, ProposalState.TESTING)
            return None
        _, spec = await self._draft(actor, space.name, proposal.change)
        await self._change_state(proposal, ProposalState.OPEN, ProposalState.ACCEPTED, revision=space.revision + 1)
        try:  # It conflicts with any revision that was made meanwhile.
            return await self.spaces.change(actor, space, spec, f"Accepted proposal {proposal.id}")
        except AskwellError:
            await self._change_state(proposal, ProposalState.ACCEPTED, ProposalState.OPEN, revision=proposal.revision)
            raise

    async def edit(self, actor: Actor, id: int, new: Entry) -> None:
        """Replace the entry that a proposal adds. It must then be tested again."""
        proposal = await self.get(actor, id)
        if proposal.change.old and new.id == proposal.change.old.id:
            raise BadInput("That is how it reads already. Reject the proposal instead.")
        change = replace(proposal.change, new=new, effect=None)
        await self._draft(actor, proposal.space, change)
        await self._change_state(proposal, ProposalState.OPEN, ProposalState.TESTING, body=change.stored())

    async def reject(self, actor: Actor, id: int) -> None:
        """Reject a proposal, so that it is not made again."""
        proposal = await self.get(actor, id)
        expected = ProposalState.TESTING if proposal.state is ProposalState.TESTING else ProposalState.OPEN
        await self._change_state(proposal, expected, ProposalState.REJECTED)

    async def sift(self, author: Actor, space: Space, suggested: Sequence[ProposedChange]) -> SiftedChanges:
        """Keep the first few of the model's changes that are new and that fit the space."""
        known = [proposal.change.essence for proposal in await self._not_to_repeat(author, space)]
        sifted = SiftedChanges()
        for change in suggested:
            if len(sifted.kept) == MOST_CHANGES:
                break
            if change.essence in known:
                sifted.repeated += 1
                continue
            try:
                await self._draft(author, space.name, change, must_compile=True)
            except (BadInput, Conflict):
                sifted.unsound += 1
                continue
            sifted.kept.append(change)
            known.append(change.essence)
        return sifted

    async def add(
        self, transaction: Transaction, analysis: Record, change: ProposedChange, destination: Destination | None
    ) -> int:
        """Store a proposal. With a destination, a job tests it and its card follows. Else the caller must `test` it."""
        added = await transaction.execute(
            proposals.insert().returning(proposals.c.id),
            space=analysis.space,
            analysis=analysis.id,
            author=analysis.author,
            visibility=analysis.visibility,
            evidence_revision=analysis.revision,
            state=ProposalState.TESTING,
            body=change.stored(),
        )
        id = int(added.scalar_one())
        if destination:
            await self.outbox.add(
                transaction,
                _card_key(id),
                destination,
                ProposalSubject(proposal=id),
                conversation=analysis_message_key(analysis.id),
                space=analysis.space,
                hold=True,
            )
            await self._queue_test(transaction, id, analysis.space)
        return id

    async def test(self, id: int) -> Proposal:
        """Test a proposal that is waiting for it, and open it for a decision."""
        proposal = await self._load(id)
        if proposal.state is not ProposalState.TESTING:
            return proposal
        tested, revision = await self._measure(proposal)
        if (await self._load(id)).change != proposal.change:
            return await self.test(id)  # Some of its evidence was taken away meanwhile.
        await self._change_state(
            proposal, ProposalState.TESTING, ProposalState.OPEN, body=tested.stored(), revision=revision
        )
        return await self._load(id)

    async def run_test(self, job: Job[TryProposal]) -> None:
        with suppress(NotFound, Conflict):  # Its evidence was deleted meanwhile.
            await self.test(job.payload.proposal)

    async def show(self, subject: ProposalSubject, _: Delivery) -> Proposal | Notice:
        """Load a proposal's card, for the outbox."""
        if not await self.store.first(select(proposals.c.id).filter_by(id=subject.proposal).join(analyses)):
            raise NotFound("That proposal went with its evidence.")
        proposal = await self._load(subject.proposal)
        space = await self.spaces.seen_by(Actor(proposal.author), proposal.space)
        if not await self.results.allows(space, proposal.provenance):
            return Notice(EVIDENCE_WITHHELD)
        return proposal

    async def forget(self, transaction: Transaction, analysis: int, forgotten: Forgotten | None) -> None:
        """Take a conversation out of an analysis's proposals. With no `forgotten`, all of their evidence goes."""
        for row in (await transaction.execute(select(proposals).filter_by(analysis=analysis))).all():
            change = ProposedChange.load(row.body)
            remaining = forgotten.rest_of_change(change) if forgotten else None
            if remaining == change:
                continue
            update_row = update(proposals).filter_by(id=row.id)
            if remaining:
                await transaction.execute(update_row.values(body=remaining.stored()))
            elif row.state == ProposalState.REJECTED:
                # Its wording is kept, so that it does not come back, but is no longer shown.
                bare = ProposedChange(change.old, change.new)
                await transaction.execute(update_row.values(analysis=None, body=bare.stored()))
            else:
                await transaction.execute(proposals.delete().filter_by(id=row.id))
            is_released = messages.c.version > 0  # A card that is held stays so until its test is done.
            await self.outbox.touch_all(transaction, messages.c.key == _card_key(row.id), is_released)

    async def _not_to_repeat(self, author: Actor, space: Space) -> list[Proposal]:
        """The proposals that anyone has rejected, and the author's own that await a decision."""
        rejected = await self.store.all(select(proposals).filter_by(space=space.name, state=ProposalState.REJECTED))
        undecided = [each for each in await self.open_ones(author, space.name) if each.author == author.id]
        return [*map(_proposal_of, rejected), *undecided]

    async def _measure(self, proposal: Proposal) -> tuple[ProposedChange, int | None]:
        """The change with its effect, and the revision tested. Or with the problem that stopped the test, and None."""
        change = replace(proposal.change, effect=None, problem="")
        try:
            space, spec = await self._draft(Actor(proposal.author), proposal.space, change)
            if not await self.results.allows(space, proposal.provenance):
                raise NotAllowed(EVIDENCE_WITHHELD)
            new_id = change.new.id if change.new else None
            draft = replace(space, spec=spec, draft=f"{proposal.id}:{new_id}")
            effect = await self.tester.effect(space, draft, change)
        except Later:
            raise
        except AskwellError as error:
            return replace(change, problem=str(error)), None
        return replace(change, effect=effect), space.revision

    async def _may_read(self, actor: Actor, space: Space, proposal: Proposal) -> bool:
        if actor == OPERATOR:  # The operator holds the data, so also has what a rule revealed.
            space = space.restricted_to(Visibility(revealed=proposal.provenance.visibility.revealed))
        elif actor.id != proposal.author:
            return False
        return await self.results.allows(space, proposal.provenance)

    async def _draft(
        self, actor: Actor, name: str, change: ProposedChange, *, must_compile: bool = False
    ) -> tuple[Space, SpaceSpec]:
        """The space as it is, and its spec with the change made. Raises if the change does not fit."""
        if change.new:
            replaced = change.old.id if change.old else None
            return await self.teaching.draft(actor, name, [Lesson(change.new, replaced, must_compile=must_compile)])
        assert change.old
        return await self.teaching.draft_removal(actor, name, change.old.topic, change.old.id)

    async def _change_state(
        self, proposal: Proposal, expected: ProposalState, state: ProposalState, **columns: Any
    ) -> None:
        """Move a proposal from one state to another. Raises if it is not in the expected one."""
        move = update(proposals).filter_by(id=proposal.id, state=expected).values(state=state, **columns)
        async with self.store.write() as transaction:
            if not (await transaction.execute(move.returning(proposals.c.id))).first():
                standing = "is being tested" if proposal.state is ProposalState.TESTING else "has been decided"
                raise Conflict(f"Proposal {proposal.id} {standing}.")
            await self.outbox.touch(transaction, _card_key(proposal.id))
            if state is ProposalState.TESTING and proposal.author != OPERATOR.id:
                await self._queue_test(transaction, proposal.id, proposal.space)

    async def _queue_test(self, transaction: Transaction, id: int, space: str) -> None:
        lane = f"proposals:{space}"  # One at a time, so that they share a baseline.
        await self.queue.add(transaction, TryProposal(proposal=id), lane=lane, priority=Priority.BACKGROUND)

    async def _load(self, id: int) -> Proposal:
        if could_be_serial(id) and (row := await self.store.first(select(proposals).filter_by(id=id))):
            return _proposal_of(row)
        raise NotFound(f"There is no proposal {id}.")


def _card_key(proposal: int) -> str:
    return f"proposal:{proposal}"


def _proposal_of(row: Record) -> Proposal:
    return Proposal(
        id=row.id,
        button_id=row.button_id,
        space=row.space,
        author=row.author,
        state=ProposalState(row.state),
        revision=row.revision,
        provenance=evidence_provenance(row.evidence_revision, row.visibility),
        change=ProposedChange.load(row.body),
    )
