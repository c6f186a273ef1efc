"""What an answer's message shows, at the moment when it is sent."""

from collections.abc import Awaitable, Callable
from contextlib import suppress
from dataclasses import dataclass

from core.access import Gate
from core.answers.outcome import Status
from core.conversations.adjusting import Adjusting
from core.conversations.measure_menus import Menu
from core.conversations.payloads import AnswerSubject
from core.conversations.records import Answer, Records
from core.conversations.withholding import AnswerWithholder
from core.errors import NotFound
from core.jobs.outbox import Delivery, Destination, Notice, Outbox, Undeliverable
from core.spaces.revisions import Spaces
from core.store.database import Store


@dataclass(frozen=True)
class AnswerMessage:
    """An answer, as its message may show it."""

    answer: Answer
    repeat_question: bool
    private: bool | None = None  # Said only in a DM.
    menus: tuple[Menu, ...] = ()


@dataclass(frozen=True)
class WithheldAnswer:
    """Stands in for an answer that read what its message's readers may no longer see."""

    id: int
    space: str
    private: bool | None  # Said only in a DM.
    may_ask_here: bool


@dataclass
class AnswerMessages:
    """Loads answers for the outbox."""

    store: Store
    outbox: Outbox
    gate: Gate
    spaces: Spaces
    records: Records
    withholder: AnswerWithholder
    adjusting: Adjusting
    report_unsent_schedule: Callable[[Answer, Undeliverable], Awaitable[None]]

    async def load(self, subject: AnswerSubject, delivery: Delivery) -> AnswerMessage | WithheldAnswer | None:
        """What the message shows now. None removes it."""
        answer = await self.records.answer(subject.answer)
        if answer.outcome.status is Status.IGNORED:
            return None
        private = None
        if self.gate.is_dm(delivery.channel):
            private = (await self.records.conversation(answer.conversation)).private
        if answer.outcome.status is Status.PENDING and not answer.research:
            return AnswerMessage(answer, subject.repeat_question, private)

        # The model or Slack may have kept it waiting while the channel or the rules changed.
        space = await self.spaces.get(answer.space)
        may_show_here = await self.gate.may_show(answer.asker, space.spec, delivery.channel)
        if (
            may_show_here
            and not answer.withheld
            and await self.withholder.readers_may_see(space, answer.asker, delivery.channel, answer.provenance)
        ):
            readers = await self.withholder.as_readers_see(space, answer.asker, delivery.channel)
            return AnswerMessage(answer, subject.repeat_question, private, await self.adjusting.menus(answer, readers))
        return WithheldAnswer(answer.id, space.name, private, may_show_here)

    async def report_undeliverable(self, subject: AnswerSubject, delivery: Delivery, error: Undeliverable) -> None:
        """Tell the asker by DM that the answer could not be posted."""
        if delivery.sent_version > 1:
            return  # The answer itself got there.
        with suppress(NotFound):
            answer = await self.records.answer(subject.answer)
            if answer.scheduled:
                await self.report_unsent_schedule(answer, error)
                return
            dm = Destination(await self.gate.directory.dm(answer.asker))
            notice = Notice(f"I could not post the answer to your question. {error} You can ask me here instead.")
            async with self.store.write() as transaction:
                await self.outbox.tell(transaction, f"undelivered:{answer.id}", dm, notice, answer.conversation)
