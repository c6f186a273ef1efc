"""Tries one query that a model wrote: mends it, runs it, and says what is wrong with it."""

from contextlib import suppress
from dataclasses import dataclass

from core.answers.doubts import find_doubts, unasked_limit
from core.answers.outcome import Doubt, Outcome, Query, Request, Status
from core.answers.prompting.context import Context
from core.answers.quoting import quoted_by_query
from core.answers.repairs.mending import Mended, mend
from core.answers.repairs.names import misplaced
from core.answers.running import QueryRunner
from core.answers.wording import Wording
from core.errors import QueryError, QueryFailed
from core.measures.inline import may_use_measures
from core.measures.request import is_request
from core.sql.guard import Forbidden, Writes


@dataclass(frozen=True)
class TriedQuery:
    """What came of trying a query."""

    outcome: Outcome  # With its doubts and notes, as the reader gets it if it stands.
    feedback: tuple[str, ...] = ()  # For the model: an error, or findings that it may accept or explain.


async def try_query(text: str, request: Request, context: Context, runner: QueryRunner) -> TriedQuery:
    """Run SQL or a request for measures. A query that is refused, or that fails, is an outcome too."""
    mended = Mended(text)
    wording = Wording(request.all_said, context, follows_up=bool(request.history))
    try:
        if is_request(text) or may_use_measures(text):
            quotes = quoted_by_query(context.dataset.check(text), request, context)
            return TriedQuery(await runner.run(context.dataset, Query(text, doubts=(), quotes=quotes)))
        try:
            mended = await mend(text, wording, failed=False)
            return await _run(mended, request, context, runner)
        except QueryError:
            if mended.sql != text:
                with suppress(QueryError):  # It may be the repair that does not run.
                    return await _run(Mended(text), request, context, runner)
            tried, mended = mended, await mend(text, wording, failed=True)
            if mended.sql == tried.sql:
                raise
            return await _run(mended, request, context, runner)
    except Forbidden as error:
        # Told to stop writing, a model answers some other question.
        feedback = () if isinstance(error, Writes) else (str(error),)
        return TriedQuery(Outcome(Status.DECLINED, f"I cannot answer that from this space. {error}"), feedback)
    except QueryError as error:
        message = f"I could not write a query that runs. The last error was: {error}"
        private = not context.dataset.spec.share_data_with_model
        withheld = private and isinstance(error, QueryFailed) and error.may_quote_data
        cause = "It failed on a value in the data. Check its casts." if withheld else f"It failed: {error}"
        problem = misplaced(mended.sql, context.dataset.schema) or cause
        return TriedQuery(Outcome.failed(error.code, message, mended.sql), (problem,))


async def _run(mended: Mended, request: Request, context: Context, runner: QueryRunner) -> TriedQuery:
    dataset = context.dataset
    checked = dataset.check(mended.sql)
    doubts = await find_doubts(checked, request, context)
    query = Query(
        mended.sql,
        unasked_limit=unasked_limit(checked, request.all_asked),
        repairs=mended.notes,
        doubts=(
            *(Doubt(doubt.code, doubt.reason) for doubt in doubts),
            *(Doubt("guessed-repair", guess) for guess in mended.guesses),
        ),
        quotes=quoted_by_query(checked, request, context),
    )
    return TriedQuery(await runner.run(dataset, query), tuple(doubt.remedy for doubt in doubts if doubt.remedy))
