"""Changing an answer from measures with its menus, and reading the definitions behind it. No model is called.

A pick changes the answer in place while it is the asker's alone. Once anything refers to it, such as a rating,
a CSV or a later question, it stays as it is, and the pick gets a new answer in the thread.
"""

import asyncio
from contextlib import suppress
from dataclasses import dataclass, replace

from sqlalchemy import exists

from core.access import Actor
from core.answers.outcome import Outcome, Query, Status
from core.answers.pipeline import Pipeline, RulesChanged
from core.answers.reviewing import REVIEWED
from core.answers.work import Asker
from core.conversations.answer_access import AnswerAccess, Click, OpenedAnswer
from core.conversations.exports import Exports, export_key
from core.conversations.measure_menus import Menu, MenuKind, choices_for, menus_for, question_for
from core.conversations.payloads import AnswerSubject, conversation_lane
from core.conversations.records import Answer, AnswerOrigin, Records, ReviewState, message_key
from core.conversations.stopping import Stops
from core.errors import AskwellError, BadInput, Conflict, NotFound, QueryError, explain
from core.jobs.once import Once
from core.jobs.outbox import Notice, Outbox
from core.jobs.payloads import JobPayload
from core.jobs.queue import Job, Later, Queue
from core.measures.plan import plan_request
from core.measures.request import parse_request
from core.quotas import Quotas
from core.spaces.dataset import Dataset, Space
from core.spaces.measure_descriptions import DescribedDefinition, definitions_behind
from core.store.database import Store, Transaction
from core.store.tables import answers, comments, jobs, messages, scheduled

MENU_SECONDS = 3  # A message goes without its menus rather than wait longer for the warehouse.
NOT_FROM_MEASURES = "This answer does not come from the space's definitions."
NO_LONGER_DEFINED = "The space's definitions have changed, and no longer give this answer. Ask the question again."


class AdjustAnswer(JobPayload):
    """Work out an answer again with one choice from its menus, with the rights of whoever picked it."""

    kind = "adjust"
    answer: int
    person: str
    channel: str | None
    menu: MenuKind
    choice: str  # Its id.


@dataclass(frozen=True)
class DefinitionsUsed:
    """The definitions behind an answer, as they were when it was worked out."""

    reading: str
    definitions: list[DescribedDefinition]
    have_changed: bool


@dataclass
class Adjusting:
    """The menus and the Definition button under an answer from measures."""

    store: Store
    queue: Queue
    outbox: Outbox
    once: Once
    quotas: Quotas
    pipeline: Pipeline
    records: Records
    answer_access: AnswerAccess
    exports: Exports
    stops: Stops

    async def menus(self, answer: Answer, readers: Space) -> tuple[Menu, ...]:
        """An answer's menus. `readers` is the space as those who read its message may see it."""
        if not answer.is_from_measures or answer.review_state is ReviewState.CORRECTED:
            return ()
        query = _query_of(answer)
        try:
            async with asyncio.timeout(MENU_SECONDS):
                dataset = await self.pipeline.datasets.of(readers)
            return menus_for(query.sql, query.adjusted_from, dataset.measures, dataset.today)
        except (AskwellError, TimeoutError):
            return ()

    async def definitions(self, click: Click) -> DefinitionsUsed:
        """The definitions behind an answer, for anyone who may see its result."""
        opened = await self.answer_access.require_read(click)
        answer = opened.answer
        query = _query_of(answer)
        now = await self.pipeline.datasets.of(opened.space)
        then = await self.pipeline.spaces.at(answer.space, answer.provenance.revision or opened.space.revision)
        # The context of that time, but only the columns that this person may see today.
        used = _definitions_in(query, now.with_spec(opened.space.spec.with_context_of(then.spec)))
        if not used:
            raise Conflict(NO_LONGER_DEFINED)
        return DefinitionsUsed(answer.outcome.reading, used, have_changed=used != _definitions_in(query, now))

    async def pick(self, click: Click, menu: MenuKind, choice: str) -> None:
        """Queue a choice. It applies to the answer as it is by then, so two quick picks add up."""
        answer = (await self._open(replace(click, saw=None))).answer
        job = AdjustAnswer(answer=answer.id, person=click.actor.id, channel=click.channel, menu=menu, choice=choice)
        async with self.store.write() as transaction:
            await self.quotas.count_question(transaction, click.actor.id)
            await self.queue.add(transaction, job, lane=conversation_lane(answer.conversation))

    async def run(self, job: Job[AdjustAnswer]) -> None:
        """Carry out a pick. When that fails, the answer stays, and only whoever picked is told."""
        try:
            await self.stops.unless_stopped(job.payload.answer, self._adjust(job), deletion_only=True)
        except NotFound:
            return  # The conversation was deleted.
        except RulesChanged:
            raise Later(0) from None  # Work it out again, under the new rules.
        except Later:
            raise
        except Exception as error:
            await self._report_failure_privately(job, error)

    async def _open(self, click: Click) -> OpenedAnswer:
        opened = await self.answer_access.require_result_on_message(click)
        if not opened.answer.is_from_measures:
            raise BadInput(NOT_FROM_MEASURES)
        if opened.answer.review_state is ReviewState.CORRECTED:
            raise Conflict("A manager has corrected this answer. Go on from the corrected one.")
        return opened

    async def _adjust(self, job: Job[AdjustAnswer]) -> None:
        pick = job.payload
        person = Actor(pick.person)
        opened = await self._open(Click(person, pick.answer, pick.channel))
        answer, space = opened.answer, opened.space
        changed = _with_choice(_query_of(answer), pick, await self.pipeline.datasets.of(space))
        if changed is None:
            return
        query, question = changed
        outcome = await self.pipeline.run_query(Asker(person, answer.space, channel=pick.channel), space, query)

        async with self.store.write() as transaction:
            await self.records.lock_conversation(transaction, answer.conversation)
            if pick.person == answer.asker and await self._reword(transaction, answer, question):
                await self.records.save_worked_out(transaction, answer.id, space, outcome, finished=True)
                await self.exports.submit_if_cut(transaction, person, answer.id, outcome.result)
            elif await self.once.take(transaction, f"adjust:{answer.id}:{job.id}"):
                await self._add_answer(transaction, opened, person, question, outcome)
            # If it has not changed, this puts its menus back.
            await self.outbox.touch(transaction, answer.message_key)

    async def _reword(self, transaction: Transaction, answer: Answer, question: str) -> bool:
        """Give an answer its new question, unless anything refers to it as it is. Returns whether it did."""
        later = answers.alias("later")
        is_later = later.c.conversation == answer.conversation, later.c.id > answer.id, later.c.status != Status.IGNORED
        is_csv = messages.c.conversation == answer.conversation, messages.c.kind == "file"
        return await self.records.update_answer(
            transaction,
            answer.id,
            answers.c.origin == AnswerOrigin.ASKED,
            answers.c.verdict == ReviewState.NONE,
            ~answers.c.flagged,
            ~exists().where(*is_later),
            ~exists().where(comments.c.answer == answer.id),
            ~exists().where(scheduled.c.answer == answer.id),
            ~exists().where(jobs.c.key == export_key(answer.id)),
            ~exists().where(*is_csv, messages.c.created_at >= answer.created_at),
            # Whatever pairs the question with the query, such as Add as benchmark, needs words that fit it.
            question=question,
            note=answer.note or answer.question,
        )

    async def _add_answer(
        self, transaction: Transaction, opened: OpenedAnswer, person: Actor, question: str, outcome: Outcome
    ) -> None:
        assert opened.destination
        id = await self.records.add_answer(transaction, opened.conversation, person.id, question)
        await self.records.save_worked_out(transaction, id, opened.space, outcome, finished=True)
        subject = AnswerSubject(answer=id, repeat_question=True)
        conversation = opened.conversation.id
        await self.outbox.add(transaction, message_key(id), opened.destination, subject, conversation=conversation)
        await self.exports.submit_if_cut(transaction, person, id, outcome.result)

    async def _report_failure_privately(self, job: Job[AdjustAnswer], error: Exception) -> None:
        key = message_key(job.payload.answer)
        thread = await self.outbox.destination_of(key)
        if thread is None:
            return
        destination = replace(thread, only_for=job.payload.person)
        notice = Notice(f"The answer was not changed. {explain(error)}")
        async with self.store.write() as transaction:
            await self.outbox.tell(transaction, f"adjust:{job.id}", destination, notice)
            await self.outbox.touch(transaction, key)  # Or its menu would go on showing the pick.


def _query_of(answer: Answer) -> Query:
    if not answer.is_from_measures or answer.outcome.query is None:
        raise BadInput(NOT_FROM_MEASURES)
    return answer.outcome.query


def _with_choice(query: Query, pick: AdjustAnswer, dataset: Dataset) -> tuple[Query, str] | None:
    """The query after a pick, and a question that it answers. None if the pick changes nothing."""
    catalog = dataset.measures
    try:
        plan = plan_request(parse_request(query.sql), catalog, dataset.today)
    except QueryError:
        raise Conflict(NO_LONGER_DEFINED) from None  # Its own cause may name a column that is now hidden.
    choices = {each.id: each for each in choices_for(pick.menu, plan, query.adjusted_from, catalog)}
    if pick.choice not in choices:
        raise Conflict("That choice is no longer on offer.")
    changed = plan_request(choices[pick.choice].applied_to(plan.request), catalog, dataset.today)
    only_reordered = replace(changed.request, by=plan.request.by) == plan.request and set(changed.by) == set(plan.by)
    if only_reordered:
        return None
    adjusted = replace(
        query,
        sql=str(changed.request),
        example=None,  # No editor has verified this one.
        # A reviewer compared the request with a question that is now reworded to match it.
        doubts=tuple(doubt for doubt in query.doubts or () if doubt.code != REVIEWED),
        adjusted_from=query.adjusted_from or query.sql,
    )
    return adjusted, question_for(changed, catalog)


def _definitions_in(query: Query, dataset: Dataset) -> list[DescribedDefinition]:
    """Empty if the request cannot be compiled in this dataset."""
    with suppress(QueryError):
        plan = plan_request(parse_request(query.sql), dataset.measures, dataset.today)
        return definitions_behind(plan, dataset.measures)
    return []
