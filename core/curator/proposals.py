"""Proposed changes to a space. Each is tested before anyone is asked, and changes nothing until an editor accepts."""

import re
from contextlib import suppress
from dataclasses import dataclass, replace
from enum import StrEnum
from typing import Any

from pydantic import TypeAdapter
from sqlalchemy import select, update

from core.access import OPERATOR, Action, Actor, Visibility
from core.curator.evidence import Item
from core.curator.forgetting import Forgotten
from core.curator.suggesting import MOST_CHANGES, Suggestion
from core.curator.testing import Effect, Tester
from core.errors import AskwellError, BadInput, Conflict, NotAllowed, NotFound
from core.jobs.outbox import Delivery, Destination, Notice, Outbox
from core.jobs.payloads import JobPayload, MessageSubject
from core.jobs.queue import Job, Later, Priority, Queue
from core.spaces.dataset import Space
from core.spaces.entries import Entry, Topic, entries, noun, with_entry
from core.spaces.provenance import Provenance, ResultAccess
from core.spaces.revisions import Spaces
from core.spaces.spec import SpaceSpec
from core.spaces.teaching import CHANGED, Lesson, Teaching
from core.sql.reads import ANYTHING
from core.store.database import Record, Store, Transaction
from core.store.tables import analyses, messages, proposals
from core.words import gist

# A rejected change does not come back with these added or taken away.
EMPHASIS = {"always", "an", "be", "ever", "just", "must", "should", "to"}
EVIDENCE_WITHHELD = "This drew on data that you may no longer see. Start a new analysis."


class State(StrEnum):
    TESTING = "testing"
    OPEN = "open"
    ACCEPTED = "accepted"
    REJECTED = "rejected"


@dataclass(frozen=True)
class Body:
    old: Entry | None
    new: Entry | None
    items: tuple[Item, ...] = ()
    effect: Effect | None = None
    problem: str = ""  # why it could not be tested


@dataclass(frozen=True)
class Proposal:
    id: int
    button_id: int
    space: str
    author: str
    state: State
    revision: int | None  # the one that it was tested on, or that accepting it made
    provenance: Provenance
    body: Body

    @property
    def entry(self) -> Entry:
        entry = self.body.new or self.body.old
        assert entry
        return entry

    @property
    def title(self) -> str:
        verb = "Remove" if self.body.new is None else "Change" if self.body.old else "Add"
        is_synonym = self.entry.topic is Topic.DESCRIPTIONS and not self.entry.fields["description"]
        return f"{verb} {'synonym' if is_synonym else noun(self.entry.topic)}"

    @property
    def verdict(self) -> str:
        effect = self.body.effect
        return f"{'Not recommended. ' * effect.is_harmful}{effect}" if effect else f"Not tested. {self.body.problem}"

    @property
    def diff(self) -> str:
        old, new = (dict(each.fields) if each else {} for each in (self.body.old, self.body.new))
        lines = []
        for name in old | new:
            label = f"{name}: " * (name != "text")
            sides = (
                [(" ", old.get(name))]
                if old.get(name) == new.get(name)
                else [("-", old.get(name)), ("+", new.get(name))]
            )
            lines += [f"{sign} {line}" for sign, text in sides if text for line in (label + text).splitlines()]
        return "\n".join(lines)


_BODY = TypeAdapter(Body)


class TryProposal(JobPayload):
    """Test a proposal on a draft of its space."""

    kind = "test_proposal"
    proposal: int


class ProposalSubject(MessageSubject):
    """The card that shows a proposal."""

    kind = "proposal"
    proposal: int


@dataclass
class Proposals:
    store: Store
    queue: Queue
    outbox: Outbox
    spaces: Spaces
    teaching: Teaching
    tester: Tester
    results: ResultAccess

    async def open_ones(self, actor: Actor, name: str) -> list[Proposal]:
        space = await self.spaces.open(actor, Action.TEACH, name)
        undecided = select(proposals).filter_by(space=name).where(proposals.c.state.in_([State.OPEN, State.TESTING]))
        rows = await self.store.all(undecided.order_by(proposals.c.id))
        return [each for each in map(_proposal, rows) if await self._may_read(actor, space, each)]

    async def get(self, actor: Actor, id: int) -> Proposal:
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
        """None when the space has changed since the test, so that it must be tested again first."""
        proposal = await self.get(actor, id)
        if proposal.state is State.TESTING and proposal.author == OPERATOR.id:
            return None  # The command that was testing it was interrupted.
        space = await self.spaces.open(actor, Action.TEACH, proposal.space)
        if proposal.body.effect is None or proposal.revision != space.revision:
            await self._set(proposal, State.OPEN, State.TESTING)
            return None
        _, spec = await self._draft(actor, space.name, proposal.body)
        await self._set(proposal, State.OPEN, State.ACCEPTED, revision=space.revision + 1)
        try:  # It conflicts with any revision that was made meanwhile.
            return await self.spaces.change(actor, space, spec, f"Accepted proposal {proposal.id}")
        except AskwellError:
            await self._set(proposal, State.ACCEPTED, State.OPEN, revision=proposal.revision)
            raise

    async def edit(self, actor: Actor, id: int, new: Entry) -> None:
        proposal = await self.get(actor, id)
        if new == proposal.body.old:
            raise BadInput("That is how it reads already. Reject the proposal instead.")
        body = replace(proposal.body, new=new, effect=None)
        await self._draft(actor, proposal.space, body)
        await self._set(proposal, State.OPEN, State.TESTING, body=_BODY.dump_json(body).decode())

    async def reject(self, actor: Actor, id: int) -> None:
        proposal = await self.get(actor, id)
        await self._set(proposal, State.TESTING if proposal.state is State.TESTING else State.OPEN, State.REJECTED)

    async def sift(self, author: Actor, space: Space, suggestions: list[Suggestion]) -> tuple[list[Body], int, int]:
        """Those worth testing; how many do not run; and how many have been rejected or await a decision."""
        rejected = await self.store.all(select(proposals).filter_by(space=space.name, state=State.REJECTED))
        undecided = [each for each in await self.open_ones(author, space.name) if each.author == author.id]
        known = [_wording(each.body) for each in (*map(_proposal, rejected), *undecided)]
        kept, unsound, repeated = list[Body](), 0, 0
        for suggestion in suggestions:
            body = Body(suggestion.old, suggestion.new, suggestion.items)
            if len(kept) == MOST_CHANGES:
                break
            if _wording(body) in known:
                repeated += 1
                continue
            try:
                await self._draft(author, space.name, body)
            except (BadInput, Conflict):
                unsound += 1
            else:
                kept.append(body)
                known.append(_wording(body))
        return kept, unsound, repeated

    async def add(self, transaction: Transaction, analysis: Record, body: Body, place: Destination | None) -> int:
        row = {
            "space": analysis.space,
            "analysis": analysis.id,
            "author": analysis.author,
            "visibility": analysis.visibility,
        }
        added = await transaction.execute(
            proposals.insert().returning(proposals.c.id),
            **row,
            evidence_revision=analysis.revision,
            state=State.TESTING,
            body=_BODY.dump_json(body).decode(),
        )
        id = int(added.scalar_one())
        if place:
            subject, group = ProposalSubject(proposal=id), f"analysis:{analysis.id}"
            await self.outbox.add(
                transaction,
                f"proposal:{id}",
                place,
                subject,
                conversation=group,
                space=analysis.space,
                hold=True,
            )
            await self._test_soon(transaction, id, analysis.space)
        return id

    async def test(self, id: int) -> Proposal:
        proposal = await self._load(id)
        if proposal.state is not State.TESTING:
            return proposal
        body, revision = replace(proposal.body, effect=None, problem=""), None
        try:
            space, spec = await self._draft(Actor(proposal.author), proposal.space, body)
            if not await self.results.allows(space, proposal.provenance):
                raise NotAllowed(EVIDENCE_WITHHELD)
            effect = await self.tester.effect(space, spec, body.new, body.items, f"{id}:{body.new and body.new.id}")
            body, revision = replace(body, effect=effect), space.revision
        except Later:
            raise
        except AskwellError as error:
            body = replace(body, problem=str(error))
        if (await self._load(id)).body != proposal.body:
            return await self.test(id)  # Some of its evidence was taken away meanwhile.
        await self._set(proposal, State.TESTING, State.OPEN, body=_BODY.dump_json(body).decode(), revision=revision)
        return await self._load(id)

    async def run_test(self, job: Job[TryProposal]) -> None:
        with suppress(NotFound, Conflict):  # Its evidence was deleted meanwhile.
            await self.test(job.payload.proposal)

    async def show(self, subject: ProposalSubject, _: Delivery) -> Proposal | Notice:
        if not await self.store.first(select(proposals.c.id).filter_by(id=subject.proposal).join(analyses)):
            raise NotFound("That proposal went with its evidence.")
        proposal = await self._load(subject.proposal)
        space = await self.spaces.seen_by(Actor(proposal.author), proposal.space)
        return proposal if await self.results.allows(space, proposal.provenance) else Notice(EVIDENCE_WITHHELD)

    async def forget(self, transaction: Transaction, analysis: int, forgotten: Forgotten | None) -> None:
        """Take a conversation out of an analysis's proposals. With no `forgotten`, all of their evidence goes."""
        for row in (await transaction.execute(select(proposals).filter_by(analysis=analysis))).all():
            body = _proposal(row).body
            this = update(proposals).filter_by(id=row.id)
            if forgotten and not forgotten.gave(_said(body), body.items):
                effect = body.effect and body.effect.without(forgotten.questions_in(body.items))
                kept = replace(body, items=forgotten.others(body.items), effect=effect)
                if kept == body:
                    continue
                await transaction.execute(this.values(body=_BODY.dump_json(kept).decode()))
            elif row.state == State.REJECTED:
                # Its wording is kept, so that it does not come back, but is no longer shown.
                bare = _BODY.dump_json(Body(body.old, body.new)).decode()
                await transaction.execute(this.values(analysis=None, body=bare))
            else:
                await transaction.execute(proposals.delete().filter_by(id=row.id))
            await self.outbox.touch_all(transaction, messages.c.key == f"proposal:{row.id}", messages.c.version > 0)

    async def _may_read(self, actor: Actor, space: Space, proposal: Proposal) -> bool:
        if actor == OPERATOR:
            space = space.restricted_to(Visibility(revealed=proposal.provenance.visibility.revealed))
        elif actor.id != proposal.author:
            return False
        return await self.results.allows(space, proposal.provenance)

    async def _draft(self, actor: Actor, name: str, body: Body) -> tuple[Space, SpaceSpec]:
        if body.new:
            return await self.teaching.draft(actor, name, [Lesson(body.new, body.old.id if body.old else None)])
        space = await self.spaces.open(actor, Action.TEACH, name)
        if body.old is None or body.old not in entries(space.spec, body.old.topic):
            raise Conflict(CHANGED)
        return space, with_entry(space.spec, body.old.topic, body.old, None)

    async def _set(self, proposal: Proposal, expected: State, state: State, **values: Any) -> None:
        change = update(proposals).filter_by(id=proposal.id, state=expected).values(state=state, **values)
        async with self.store.write() as transaction:
            if not (await transaction.execute(change.returning(proposals.c.id))).first():
                standing = "is being tested" if proposal.state is State.TESTING else "has been decided"
                raise Conflict(f"Proposal {proposal.id} {standing}.")
            await self.outbox.touch(transaction, f"proposal:{proposal.id}")
            if state is State.TESTING and proposal.author != OPERATOR.id:
                await self._test_soon(transaction, proposal.id, proposal.space)

    async def _test_soon(self, transaction: Transaction, id: int, space: str) -> None:
        # One at a time, so that they share a baseline.
        await self.queue.add(
            transaction, TryProposal(proposal=id), lane=f"proposals:{space}", priority=Priority.BACKGROUND
        )

    async def _load(self, id: int) -> Proposal:
        if row := await self.store.first(select(proposals).filter_by(id=id)) if 0 < id < 2**31 else None:
            return _proposal(row)
        raise NotFound(f"There is no proposal {id}.")


def _proposal(row: Record) -> Proposal:
    return Proposal(
        row.id,
        row.button_id,
        row.space,
        row.author,
        State(row.state),
        row.revision,
        evidence_provenance(row.evidence_revision, row.visibility),
        _BODY.validate_json(row.body),
    )


def evidence_provenance(revision: int | None, visibility: dict[str, Any] | None) -> Provenance:
    """The curator's model is shown every table's stored values, so what it writes may quote any of them."""
    return Provenance(revision, Visibility.load(visibility), ANYTHING)


def _said(body: Body) -> str:
    return " ".join(body.new.fields.values()) if body.new else f"remove {body.old and body.old.title}"


def _wording(body: Body) -> list[str]:
    """Any other word, number or operator can turn a wrong change into the right one."""
    said = _said(body)
    return [*(word for word in gist(said) if word not in EMPHASIS), *re.findall(r"[*/]| - ", said)]
