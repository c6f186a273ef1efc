"""The jobs that answer questions, and the message that shows an answer."""

from pydantic import BaseModel, ConfigDict

from core.conversations.attachments import Attachment
from core.jobs.payloads import JobPayload, MessageSubject


class Task(BaseModel):
    """How a question is to be answered. It is stored in the queue, so never rename a field."""

    model_config = ConfigDict(frozen=True)

    overheard: bool = False  # Said in the thread with no mention.
    interrupts: bool = False  # Overheard while colleagues are talking.
    offer_samples: bool = False  # Add sample questions, as for a person's first DM.
    research: bool = False  # In agent mode.
    again: int | None = None  # The answer that this one replaces.
    complainer: str | None = None  # Whose rating of that answer says what was wrong.
    files: tuple[Attachment, ...] = ()  # To read, in place of answering.
    after: int | None = None  # The answer that reads the files which came with the question.


class AnswerQuestion(JobPayload):
    """Work out a stored question, and show its answer."""

    kind = "answer"
    answer: int
    channel: str | None
    task: Task


class ResearchQuestion(AnswerQuestion):
    """The same in agent mode. That takes minutes, so it has slots of its own."""

    kind = "research"


class ReadFiles(AnswerQuestion):
    """Read the files that someone shared, and say what they hold."""

    kind = "read_files"


class RefreshAnswer(JobPayload):
    """Run an answer's query again, with the rights of whoever pressed Refresh."""

    kind = "refresh"
    answer: int
    person: str
    channel: str | None


def conversation_lane(conversation_id: str) -> str:
    """The queue's lane in which a conversation's jobs run, one after another."""
    return f"conversation:{conversation_id}"


class AnswerSubject(MessageSubject):
    """The message that is first an answer's placeholder, and then the answer."""

    kind = "answer"
    answer: int
    repeat_question: bool = False
