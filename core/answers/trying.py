"""Tries one query that a model wrote: mends it, runs it, and says what is wrong with it."""

import re
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass

from sqlglot import exp

from core.answers.checks.examine import OF_VALUES, examine
from core.answers.checks.findings import Finding
from core.answers.checks.inspection import Inspection, is_blank
from core.answers.limits import unasked_limit
from core.answers.outcome import Outcome, Query, Request, Status
from core.answers.prompting.context import Context
from core.answers.quoting import quoted_by_query
from core.answers.repairs.mending import AFTER_FAILING, AFTER_FINDING_NOTHING, BEFORE_RUNNING, Mended, mend
from core.answers.repairs.names import misplaced
from core.answers.repairs.values import respell
from core.answers.running import Examined, QueryRunner
from core.errors import QueryError, QueryFailed
from core.measures.request import is_request
from core.spaces.measure_catalog import plan_of
from core.sql.grant import Checked
from core.sql.guard import Forbidden, Writes
from core.sql.results import Result

_QUOTATION_MARKS = "'\"`‘’‚“”„«»「」"


@dataclass(frozen=True)
class TriedQuery:
    """What came of trying a query."""

    outcome: Outcome  # With its doubts and notes, as the reader gets it if it stands.
    feedback: tuple[str, ...] = ()  # For the model: an error, or findings that it may accept or explain.


async def try_query(text: str, request: Request, context: Context, runner: QueryRunner) -> TriedQuery:
    """Run SQL or a request for measures. A query that is refused, or that fails, is an outcome too.

    The feedback holds no data unless the space shares that with the model. The outcome's doubts and notes may.
    """
    attempt = _Attempt(request, context, runner, latest=Mended(text))
    try:
        examined = await attempt.run()
    except Forbidden as error:
        # Told to stop writing, a model answers some other question.
        feedback = () if isinstance(error, Writes) else (str(error),)
        return TriedQuery(Outcome(Status.DECLINED, f"I cannot answer that from this space. {error}"), feedback)
    except QueryError as error:
        message = f"I could not write a query that runs. The last error was: {error}"
        return TriedQuery(Outcome.failed(error.code, message, attempt.latest.text), attempt.why_it_failed(error))
    return TriedQuery(examined.outcome, _feedback(examined.findings))


def _feedback(findings: Iterable[Finding]) -> tuple[str, ...]:
    return tuple(dict.fromkeys(finding.feedback for finding in findings if finding.feedback))


@dataclass
class _Attempt:
    """Runs a query as it was written, and again after each repair that the warehouse's answer calls for."""

    request: Request
    context: Context
    runner: QueryRunner
    latest: Mended
    absent_values: tuple[Finding, ...] = ()  # Of the latest query that the warehouse failed.

    async def run(self) -> Examined:
        try:
            examined = await self._run_latest()
        except QueryError as error:
            examined = await self._after_failing(error)
        mended = self._respelt(examined.findings)
        result = examined.outcome.result
        if result and is_blank(result):
            mended = mend(mended, AFTER_FINDING_NOTHING, self.context.dataset.schema)
        if mended is not self.latest:
            self.latest = mended
            with suppress(QueryError):
                return await self._run_latest()
        return examined

    async def _after_failing(self, error: QueryError) -> Examined:
        """Mend the names, then the values, since an enum refuses a wrong spelling. Raises if neither helps."""
        renamed = mend(self.latest, AFTER_FAILING, self.context.dataset.schema)
        if renamed is not self.latest:
            self.latest = renamed
            try:
                return await self._run_latest()
            except QueryError as next_error:
                error = next_error
        if not isinstance(error, QueryFailed):
            raise error

        dataset = self.context.dataset
        checked = dataset.check(self.latest.text)
        no_result = Result((), ())
        inspection = Inspection(checked, dataset, no_result, self.context.values, None, self._exact_texts(checked))
        self.absent_values = await examine(inspection, OF_VALUES)
        respelt = self._respelt(self.absent_values)
        if respelt is self.latest:
            raise error
        self.latest, self.absent_values = respelt, ()
        return await self._run_latest()

    def _respelt(self, findings: Iterable[Finding]) -> Mended:
        respellings = [finding.respelling for finding in findings if finding.respelling]
        return respell(self.latest, respellings, self.context.dataset)

    async def _run_latest(self) -> Examined:
        mended = mend(self.latest, BEFORE_RUNNING, self.context.dataset.schema)
        if mended is not self.latest:
            with suppress(QueryError):  # It may be the repair that does not run.
                return await self._run(mended)
        return await self._run(self.latest)

    async def _run(self, mended: Mended) -> Examined:
        dataset = self.context.dataset
        checked = dataset.check(mended.text)
        query = Query(
            mended.text,
            unasked_limit=None if plan_of(checked) else unasked_limit(checked, self.request.all_asked),
            repairs=mended.notes,
            doubts=(),
            exact_texts=self._exact_texts(checked),
            quotes=quoted_by_query(checked, self.request, self.context),
        )
        return await self.runner.run_and_examine(dataset, query)

    def _exact_texts(self, checked: Checked) -> tuple[str, ...]:
        """The query's texts that the asker typed between quotation marks."""
        mark = f"[{_QUOTATION_MARKS}]"
        texts = dict.fromkeys(node.name for node in checked.tree.find_all(exp.Literal) if node.is_string and node.name)
        said = self.request.all_said
        return tuple(text for text in texts if text in said and re.search(rf"{mark} ?{re.escape(text)} ?{mark}", said))

    def why_it_failed(self, error: QueryError) -> tuple[str, ...]:
        """For the model: where the columns and the values are that the query missed, or else the error."""
        dataset = self.context.dataset
        if not is_request(self.latest.text) and (columns := misplaced(self.latest.text, dataset.schema)):
            return tuple(columns)
        cause = f"It failed: {error}"
        if isinstance(error, QueryFailed) and error.may_quote_data and not dataset.spec.share_data_with_model:
            cause = "It failed on a value in the data. Check its casts."
        return cause, *_feedback(self.absent_values)
