"""From a question to an outcome. Slack, the command line and benchmarks all come through here."""

import asyncio
import re
from collections import defaultdict
from collections.abc import Callable
from dataclasses import replace
from datetime import datetime
from zoneinfo import ZoneInfo

from core.access import Visibility
from core.answers.doubts import doubts_of_data
from core.answers.drafting import Drafting
from core.answers.outcome import Confidence, Outcome, Progress, Query, Request, Status
from core.answers.presenting.charts import choose_chart
from core.answers.presenting.facts import contents, describe
from core.answers.presenting.prose import worth_prose, write_prose
from core.answers.presenting.reading import how_read
from core.answers.prompting.context import Context
from core.answers.prompting.prompt import sql_prompt
from core.answers.verified import bind, match_example, saved_example
from core.errors import AskwellError, NotFound, OverLimit, QueryError, QueryFailed, Unavailable
from core.llm import NO_MODEL, Budget, Model
from core.phrases import counted
from core.spaces.dataset import Dataset, Space
from core.spaces.datasets import Datasets
from core.spaces.file_notes import notes_on_files
from core.spaces.profile import Profiles
from core.spaces.row_access import row_notes
from core.spaces.samples import Samples
from core.spaces.uploads import DatasetWithUploads, upload_note, uploads_read
from core.sql.calls import is_plain_call
from core.sql.grant import Checked
from core.sql.reads import Reads, reads_of

__all__ = ["Analyst", "Progress", "data_read"]

PATIENCE_SECONDS = 10
MOST_CAUSES = 3
ASKS_WHAT_IS_HERE = re.compile(
    r"what (data|tables) (do (you|we) have|(is|are) (there|available))|what can (i ask( you)?( about)?|you do)"
    r"|what(['’]s| is) in (this|the) space|what does (this|the) space contain",
    re.IGNORECASE,
)


def data_read(checked: Checked, query: Query, dataset: Dataset) -> Reads:
    """The space's own data behind a query's result. A shared file belongs to its conversation, so is left out."""
    files = [upload.table.key for upload in dataset.space.uploads]
    return reads_of(checked.tree, dataset.grant).without(files) | query.quotes


class Analyst:
    def __init__(
        self,
        model: Model,
        datasets: Datasets,
        profiles: Profiles,
        samples: Samples,
        prompt_tokens: int,
        clock: Callable[[], float],
    ) -> None:
        self.model, self._datasets, self._profiles, self._samples = model, datasets, profiles, samples
        self._prompt_tokens, self._clock = prompt_tokens, clock
        self._contexts: dict[tuple[str, Visibility], Context] = {}
        self._building: defaultdict[tuple[str, Visibility], asyncio.Lock] = defaultdict(asyncio.Lock)

    async def answer(self, space: Space, request: Request, budget: Budget, progress: Progress) -> Outcome:
        try:
            dataset = await self._datasets.of(space)
            outcome = await self._answer(dataset, request, budget, progress)
            if dataset.limitation and not outcome.result and dataset.limitation not in outcome.text:
                outcome = replace(outcome, notes=(*outcome.notes, dataset.limitation))
            if outcome.status in (Status.DECLINED, Status.FAILED, Status.CLARIFY):
                # The model is not shown what cannot be read, so it cannot give that as its reason.
                causes = [cause for cause in dataset.faults.values() if cause not in outcome.text]
                outcome = replace(outcome, notes=(*outcome.notes, *causes[:MOST_CAUSES]))
        except AskwellError as error:
            outcome = Outcome(Status.FAILED, str(error))
            budget.outage = error if isinstance(error, Unavailable) else budget.outage
            budget.met_limit = isinstance(error, OverLimit)
        lost = outcome.status in (Status.ANSWERED, Status.DECLINED) and not outcome.result
        if lost or outcome.text == NO_MODEL:
            return replace(outcome, suggestions=await self._samples.of(space))
        return outcome

    def has_prose_for(self, space: Space, outcome: Outcome) -> bool:
        return space.spec.share_data_with_model and worth_prose(outcome)

    async def with_prose(self, space: Space, request: Request, outcome: Outcome, budget: Budget) -> Outcome:
        prose = await write_prose(self.model, budget, await self._datasets.of(space), request, outcome)
        return replace(outcome, text=prose or outcome.text)

    async def run(self, dataset: Dataset, query: Query) -> Outcome:
        checked = dataset.check(query.sql, bind(query, dataset))
        result = await dataset.run(checked)
        closed, partial = row_notes(checked, dataset.grant, dataset.space.visibility)
        uploads = uploads_read(checked, dataset)
        doubts, notes = query.doubts or (), [*query.repairs, *partial, *upload_note(uploads, dataset.space)]
        if closed:  # With no rows to look at, every value seems to be missing, and a count of nothing a real zero.
            doubts = tuple(closed)
        elif query.doubts is not None:
            doubts += await doubts_of_data(checked, result, await self.context(dataset, patience=0))
        if result.truncated:
            notes.append("The full result is in the CSV.")
        elif query.unasked_limit == len(result.rows):
            rows = counted(len(result.rows), "row")
            notes.append(f"The query stops at {rows}, so there may be more. The CSV has no such limit.")
        notes += notes_on_files(checked, dataset.tables.values())
        if dataset.unreadable and not query.example:
            notes.append(f"Left out, because I cannot read it right now: {', '.join(dataset.unreadable)}.")
            notes += [cause for key, cause in dataset.faults.items() if key in dataset.unreadable][:MOST_CAUSES]
        is_verified = saved_example(query, dataset) or is_plain_call(checked, dataset.grant)
        trust = Confidence.VERIFIED if is_verified else Confidence.CHECKED
        return Outcome(
            Status.ANSWERED,
            describe(result, checked),
            query,
            checked.display,
            result,
            Confidence.UNSURE if doubts else trust,
            doubts,
            tuple(notes),
            choose_chart(result),
            reading=how_read(checked, dataset),
            uploads=uploads,
            reads=data_read(checked, query, dataset),
        )

    async def context(self, dataset: Dataset, patience: float | None = None) -> Context:
        """With no limit to its patience, this waits for the space's values to be sampled."""
        name = dataset.space.view
        values = await self._profiles.of(dataset, patience) if dataset.spec.share_data_with_model else None
        contexts = dataset.derived if isinstance(dataset, DatasetWithUploads) else self._contexts
        async with self._building[name]:
            context = contexts.get(name)
            if context is None or context.dataset is not dataset or context.values is not values:
                context = contexts[name] = await asyncio.to_thread(Context, dataset, values)
        return context

    async def _answer(self, dataset: Dataset, request: Request, budget: Budget, progress: Progress) -> Outcome:
        if dataset.space.uploads and all(upload.table.problem for upload in dataset.space.uploads):
            raise NotFound("I no longer have the files of this conversation. Share them again, or start a new one.")
        if not dataset.tables:
            causes = " ".join(list(dataset.faults.values())[:MOST_CAUSES]) or "`askwell doctor` says why."
            raise Unavailable(f"I cannot read any of this space's tables right now. {causes}")
        wants_another_way = request.rejected and request.rejected.result and self.model.configured
        stands_alone = not request.history and not dataset.space.uploads
        if stands_alone and not wants_another_way and (saved := await match_example(request.question, dataset)):
            progress("Running the verified query")
            try:
                return await self.run(dataset, saved)
            except QueryError as error:
                raise QueryFailed(f"The verified query no longer runs, so an editor must mend it. {error}") from None
        if ASKS_WHAT_IS_HERE.fullmatch(request.question.strip("?. ")):
            return Outcome(Status.ANSWERED, contents(dataset))
        if not self.model.configured:
            raise Unavailable(NO_MODEL)
        progress("Writing the query")
        context = await self.context(dataset, PATIENCE_SECONDS)
        today = datetime.fromtimestamp(self._clock(), ZoneInfo(dataset.spec.timezone)).date()
        turns = sql_prompt(request, context, today, self._prompt_tokens)
        return await Drafting(self.model, self.run, context, request, budget, progress).outcome(turns)
