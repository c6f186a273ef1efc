"""The job that reads the files which someone shared in Slack."""

from contextlib import suppress
from dataclasses import dataclass
from functools import partial

from core.access import Actor
from core.answers.outcome import Outcome
from core.answers.pipeline import Pipeline
from core.answers.work import Asker
from core.conversations.answer_job import ALWAYS_INTERRUPTED, MOST_ATTEMPTS
from core.conversations.answering import Answering
from core.conversations.attachments import Attachments
from core.conversations.payloads import ReadFiles
from core.conversations.records import Answer, Records
from core.conversations.upload_reader import SharedFile, UploadReader
from core.errors import FailureCode, NotFound, Unavailable
from core.jobs.queue import Job

DOWNLOAD_ATTEMPTS = 4


@dataclass
class FileJob:
    """Reads shared files into their conversation. The job's answer says what was read."""

    pipeline: Pipeline
    records: Records
    answering: Answering
    attachments: Attachments
    reader: UploadReader

    async def run(self, job: Job[ReadFiles]) -> None:
        with suppress(NotFound):  # The conversation was deleted meanwhile.
            answer = await self.records.answer(job.payload.answer)
            if not answer.finished:
                await self._read(job, answer)

    async def _read(self, job: Job[ReadFiles], answer: Answer) -> None:
        if job.attempt > MOST_ATTEMPTS:
            await self.answering.finish(answer.id, Outcome.failed(FailureCode.INTERNAL, ALWAYS_INTERRUPTED))
            return
        download = self.attachments.host.download
        files = [SharedFile(file.name, file.size, partial(download, file.url)) for file in job.payload.task.files]
        try:
            space = await self.pipeline.open(Asker(Actor(answer.asker), answer.space, channel=job.payload.channel))
            outcome = await self.reader.take(answer, space, files)
        except Exception as error:
            if isinstance(error, Unavailable) and job.attempt < DOWNLOAD_ATTEMPTS:
                raise
            await self.answering.finish(answer.id, Outcome.of_error(error))
        else:
            await self.answering.save_file_description(answer, space, outcome)
