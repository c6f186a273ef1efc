"""The job behind Refresh data."""

from dataclasses import dataclass, replace
from datetime import datetime
from zoneinfo import ZoneInfo

from core.access import Actor
from core.answers.moving_dates import dates_of, naming_fixed_dates
from core.answers.pipeline import Pipeline
from core.answers.work import Asker
from core.conversations.answer_access import AnswerAccess, Click
from core.conversations.answering import Answering
from core.conversations.payloads import RefreshAnswer, Task
from core.conversations.records import Records, message_key
from core.conversations.stopping import Stops
from core.errors import NotFound, explain
from core.jobs.outbox import Notice, Outbox
from core.jobs.queue import Job, Later
from core.store.database import Store


@dataclass
class RefreshJob:
    """Runs an answer's query again, and replaces its result. When that fails, the earlier result stays."""

    store: Store
    outbox: Outbox
    pipeline: Pipeline
    records: Records
    answer_access: AnswerAccess
    answering: Answering
    stops: Stops

    async def run(self, job: Job[RefreshAnswer]) -> None:
        click = Click(Actor(job.payload.person), job.payload.answer, job.payload.channel)
        try:
            await self.stops.unless_stopped(click.answer, self._refresh(click), deletion_only=True)
        except NotFound:
            return  # The conversation was deleted.
        except Later:
            raise
        except Exception as error:
            await self._report_failure_privately(job, error)

    async def _refresh(self, click: Click) -> None:
        opened = await self.answer_access.require_result_on_message(click)
        answer = opened.answer
        before = answer.outcome
        assert before.query
        asker = Asker(click.actor, answer.space, channel=click.channel)
        work = await self.answering.begin(asker, answer, Task())
        outcome = await self.pipeline.run_query(asker, work.space, before.query)
        dataset = await self.pipeline.datasets.of(work.space)
        dates = dates_of(before.query, dataset)
        outcome = naming_fixed_dates(outcome, dates)
        # A model's sentence may repeat the question's "last month", which fixed dates no longer are.
        asked_on = datetime.fromtimestamp(answer.created_at, ZoneInfo(dataset.spec.timezone)).date()
        is_left_behind = dates.may_stand_still and asked_on != dataset.today
        unchanged = (outcome.result, outcome.reading) == (before.result, before.reading)
        if unchanged and not is_left_behind:
            outcome = replace(outcome, text=before.text)
        async with self.store.write() as transaction:
            await self.records.save_worked_out(transaction, answer.id, work.space, outcome)
            await self.outbox.touch(transaction, answer.message_key)
            await self.outbox.touch_cards(transaction, answer.conversation)
        if not unchanged and not is_left_behind and self.pipeline.wants_sentence(work, outcome):
            work.session.budget.limit += answer.tokens  # What it cost before is no part of this work's budget.
            await self.answering.add_sentence(answer, work, outcome)

    async def _report_failure_privately(self, job: Job[RefreshAnswer], error: Exception) -> None:
        thread = await self.outbox.destination_of(message_key(job.payload.answer))
        if thread is None:
            return
        destination = replace(thread, only_for=job.payload.person)
        notice = Notice(f"The data was not refreshed. {explain(error)}")
        async with self.store.write() as transaction:
            await self.outbox.tell(transaction, f"refresh:{job.id}", destination, notice)
