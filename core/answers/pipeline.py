"""The one way from a question to an answer, for Slack, the command line, MCP, schedules and benchmarks.

    space = await pipeline.open(asker)                 # 1. Check the asker's rights.
    work = pipeline.begin(asker, space, request)       # 2. Set the budget.
    outcome = await pipeline.answer(work)              # 3. Get the table, and check the rights again.
    if pipeline.wants_sentence(work, outcome):
        outcome = await pipeline.add_sentence(work, outcome)  # 4. Have the model put it into words.

The caller may show the table between steps 3 and 4. A query that is already written takes `run_query` for 2 and 3.
"""

import asyncio
import re
from dataclasses import dataclass, replace

from core.access import Gate
from core.answers.agent.findings import Research
from core.answers.agent.planning import Planner
from core.answers.agent.research import Investigation
from core.answers.drafting import Drafting
from core.answers.outcome import Doubt, Outcome, Query, Request, Status
from core.answers.plain_questions import names_a_measure, read_plain_question
from core.answers.presenting.charts import wish_in
from core.answers.presenting.facts import contents
from core.answers.presenting.prose import worth_prose, write_prose
from core.answers.presenting.redrawing import redrawn
from core.answers.prompting.contexts import Contexts
from core.answers.prompting.prompt import question_prompt
from core.answers.quoting import stored_values_in
from core.answers.reviewing import review, with_doubt
from core.answers.running import MOST_CAUSES, QueryRunner
from core.answers.verified import match_example
from core.answers.work import Asker, Observer, Work
from core.errors import AskwellError, FailureCode, NotAllowed, NotFound, QueryError, Unavailable
from core.llm import Model, NoModel
from core.measures.request import MeasureRequest
from core.settings import Settings
from core.spaces.dataset import Dataset, Space
from core.spaces.datasets import Datasets
from core.spaces.provenance import WITHHELD, Provenance, ResultAccess
from core.spaces.revisions import Spaces
from core.spaces.samples import Samples

PATIENCE_SECONDS = 10  # How long a question waits for a space's values to be sampled.
ASKS_WHAT_IS_HERE = re.compile(
    r"what (data|tables) (do (you|we) have|(is|are) (there|available))|what can (i ask( you)?( about)?|you do)"
    r"|what(['’]s| is) in (this|the) space|what does (this|the) space contain",
    re.IGNORECASE,
)


class RulesChanged(NotAllowed):
    """The space's rules changed during the work, and no longer allow what it read. Doing it again may succeed."""


@dataclass
class Pipeline:
    """The steps from a question to an answer, in the order in which they run."""

    settings: Settings
    gate: Gate
    spaces: Spaces
    datasets: Datasets
    results: ResultAccess
    samples: Samples
    contexts: Contexts
    runner: QueryRunner
    model: Model

    # 1. Rights

    async def open(self, asker: Asker) -> Space:
        """Check the asker's role, and that their channel may show the data. Returns the space as they may see it."""
        space = await self.spaces.open(asker.actor, asker.action, asker.space)
        if asker.channel:
            await self.gate.require_audience(asker.actor, space.spec, asker.channel)
        return space

    async def recheck(self, asker: Asker, provenance: Provenance) -> Space:
        """Check that the asker may still see a result, since work can take minutes. Returns the current space."""
        current_space = await self.open(asker)
        if not await self.results.decide(current_space, provenance):
            raise RulesChanged(WITHHELD)
        return current_space

    # 2. The budget

    def begin(
        self,
        asker: Asker | None,
        space: Space,
        request: Request,
        *,
        observer: Observer | None = None,
        research: Research | None = None,
        model_name: str | None = None,
    ) -> Work:
        """Set up the work on a question. With `research`, new or half done, it is answered in agent mode."""
        tokens = self.settings.askwell_research_tokens if research else self.settings.askwell_question_tokens
        session = self.model.session(space.spec, tokens=tokens, model_name=model_name, background=asker is None)
        return Work(
            asker=asker,
            space=space,
            request=request,
            session=session,
            observer=observer or Observer(),
            research=research,
            shares_data=space.spec.share_data_with_model,
        )

    # 3. The table

    async def answer(self, work: Work) -> Outcome:
        """Work out the answer. A failure is an outcome too: this raises only if the asker may not see it."""
        try:
            dataset = await self.datasets.of(work.space)
            if work.research:
                outcome = await self._investigate(work, dataset)
            else:
                outcome = _with_causes(await self._answer_question(work, dataset), dataset)
                outcome = redrawn(outcome, wish_in(work.request.question))
        except AskwellError as error:
            outcome = Outcome.of_error(error)
        if _needs_suggestions(outcome) and not work.research:
            outcome = replace(outcome, suggestions=await self.samples.of(work.space))
        await self._recheck_work(work, outcome)
        return outcome

    async def run_query(self, asker: Asker, space: Space, query: Query) -> Outcome:
        """Run a query that is already written. Raises if it fails, or if the asker may not see its result."""
        outcome = await self.runner.run(await self.datasets.of(space), query)
        await self.recheck(asker, Provenance.of(space, outcome.reads))
        return outcome

    async def _answer_question(self, work: Work, dataset: Dataset) -> Outcome:
        """Answer with a saved query, else with measures that the question plainly names, else through the model."""
        _require_tables(dataset)
        if saved := await self._saved_query_for(work.request, dataset):
            work.observer.step("Running the verified query")
            try:
                return await self.runner.run(dataset, saved)
            except QueryError as error:
                message = f"The verified query no longer runs, so an editor must mend it. {error}"
                return Outcome.failed(FailureCode.SAVED_QUERY_BROKEN, message)

        if plain := await self._plain_request_for(work.request, dataset):
            work.observer.step("Working out the measures")
            return await self._run_plain(plain, dataset)

        if ASKS_WHAT_IS_HERE.fullmatch(work.request.question.strip("?. ")):
            return Outcome(Status.ANSWERED, contents(dataset))

        if not self.model.configured:
            raise NoModel
        work.observer.step("Writing the query")
        context = await self.contexts.of(dataset, PATIENCE_SECONDS)
        turns = question_prompt(work.request, context, self.settings.askwell_prompt_tokens)
        return await Drafting(work, self.runner, context, turns).outcome()

    async def _run_plain(self, request: MeasureRequest, dataset: Dataset) -> Outcome:
        """Run a plain question's request. "Top 3 coupons" are real ones, so orders with none do not take a place."""
        outcome = await self.runner.run(dataset, Query(str(request)))
        if condition := outcome.blank_exclusion(dataset.measures.tables):
            only_real = replace(request, where=(*request.where, condition))
            return await self.runner.run(dataset, Query(str(only_real)))
        return outcome

    async def _saved_query_for(self, request: Request, dataset: Dataset) -> Query | None:
        """The saved query for a question that stands alone."""
        if request.history or not self._may_do_without_model(request, dataset):
            return None
        return await match_example(request.question, dataset)

    async def _plain_request_for(self, request: Request, dataset: Dataset) -> MeasureRequest | None:
        """The request for a question such as "revenue by region". A follow-up may mean more, so a model reads it."""
        is_for_model = self.model.configured and request.history
        if is_for_model or request.overheard or not self._may_do_without_model(request, dataset):
            return None
        if not names_a_measure(request.question, dataset.measures):
            return None
        context = await self.contexts.of(dataset, PATIENCE_SECONDS)
        return read_plain_question(request.question, dataset.measures, context.values, dataset.today)

    def _may_do_without_model(self, request: Request, dataset: Dataset) -> bool:
        """Whether a saved query or a plain request may answer.

        Neither may when files were shared, since the question may be about them,
        or when someone has rejected a result and a model could try another way.
        """
        wants_another_way = request.rejected and request.rejected.result and self.model.configured
        return not dataset.space.uploads and not wants_another_way

    async def _investigate(self, work: Work, dataset: Dataset) -> Outcome:
        """Answer in agent mode: the model plans smaller questions, and each goes through `answer`."""
        context = await self.contexts.of(dataset)

        async def ask(question: str) -> Outcome:
            # With no asker, since the rights are checked on the whole report.
            step = replace(work, asker=None, request=Request(question), observer=Observer(), research=None)
            outcome = await self.answer(step)
            # The model wrote this question. If it names a stored value, that value's column counts as read.
            quoted = stored_values_in([question], outcome.reads, work.request, context)
            return replace(outcome, reads=outcome.reads | quoted)

        schema_tokens = self.settings.askwell_prompt_tokens // 2
        # Without the examples, whose SQL a planner would be tempted to copy.
        schema = context.describe(work.request.all_asked, schema_tokens)
        planner = Planner(work.session, work.request.all_asked, schema, dataset.today)
        return await Investigation(work, dataset, planner, ask, self.settings).run()

    # 4. The sentence

    def wants_sentence(self, work: Work, outcome: Outcome) -> bool:
        """Whether the model may, and could usefully, put this result into words."""
        return work.shares_data and worth_prose(outcome)

    async def add_sentence(self, work: Work, outcome: Outcome) -> Outcome:
        """Replace the sentence that code wrote with the model's, if the result bears that out and passes review."""
        work.observer.step("Summing up")
        dataset = await self.datasets.of(work.space)
        worded, doubt = await asyncio.gather(
            write_prose(work.session, dataset, work.request, outcome), self._review(work, dataset, outcome)
        )
        outcome = with_doubt(outcome, doubt) if doubt else worded
        await self._recheck_work(work, outcome)
        return outcome

    async def _review(self, work: Work, dataset: Dataset, outcome: Outcome) -> Doubt | None:
        if not self.settings.askwell_review_model:
            return None
        session = replace(work.session, model_name=self.settings.askwell_review_model)  # They share one budget.
        return await review(session, dataset, work.request, outcome)

    async def _recheck_work(self, work: Work, outcome: Outcome) -> None:
        """Check the asker's rights again, and note whether the model may still see results."""
        if work.asker:
            current_space = await self.recheck(work.asker, Provenance.of(work.space, outcome.reads))
            work.shares_data = current_space.spec.share_data_with_model


def _require_tables(dataset: Dataset) -> None:
    """Raise if the conversation's shared files are all unusable, or if no table can be read."""
    uploads = dataset.space.uploads
    if uploads and all(upload.table.problem for upload in uploads):
        raise NotFound("I no longer have the files of this conversation. Share them again, or start a new one.")
    if not dataset.tables:
        faults = list(dataset.faults.values())
        causes = " ".join(faults[:MOST_CAUSES]) or "`askwell doctor` says why."
        raise Unavailable(f"I cannot read any of this space's tables right now. {causes}")


def _with_causes(outcome: Outcome, dataset: Dataset) -> Outcome:
    """Add notes on why a question may have gone unanswered, such as a broken file.

    The model cannot give these reasons, since it is not shown the tables that cannot be read.
    """
    causes = []
    if dataset.limitation and not outcome.result and dataset.limitation not in outcome.text:
        causes.append(dataset.limitation)
    if outcome.status in (Status.DECLINED, Status.FAILED, Status.CLARIFY):
        not_yet_said = [fault for fault in dataset.faults.values() if fault not in outcome.text]
        causes += not_yet_said[:MOST_CAUSES]
    return replace(outcome, notes=(*outcome.notes, *causes))


def _needs_suggestions(outcome: Outcome) -> bool:
    """Whether the asker got no result, and might not know what to ask instead."""
    if outcome.failed_with(FailureCode.NO_MODEL):
        return True
    return outcome.status in (Status.ANSWERED, Status.DECLINED) and not outcome.result
