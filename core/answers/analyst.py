"""From a question to an outcome. Slack, the command line and benchmarks all come through here."""

import asyncio
import re
import zlib
from collections.abc import Callable
from dataclasses import replace
from datetime import datetime
from zoneinfo import ZoneInfo

from core.answers.charts import choose_chart
from core.answers.context import Context
from core.answers.doubts import find_doubts, unasked_limit
from core.answers.facts import describe
from core.answers.outcome import Confidence, Outcome, Query, Request, Status
from core.answers.prompt import correction, sql_prompt
from core.answers.prose import plain, worth_prose, write_prose
from core.answers.replies import Intent, Reading, read_reply
from core.answers.verified import bind, match_example, saved_example
from core.errors import AskwellError, QueryError, QueryFailed, Unavailable
from core.llm import NO_MODEL, Budget, Model, Turn
from core.spaces.dataset import Dataset, Space
from core.spaces.datasets import Datasets
from core.spaces.profile import Profiles
from core.spaces.samples import Samples
from core.sql.guard import Forbidden

MOST_ATTEMPTS = 3
SQL_TOKENS = 600
LONG_SQL_TOKENS = 3000
LISTED_TABLES = 15
ASKS_WHAT_IS_HERE = re.compile(
    r"what (data|tables) (do (you|we) have|(is|are) (there|available))|what can (i ask( you)?( about)?|you do)"
    r"|what(['’]s| is) in (this|the) space|what does (this|the) space contain",
    re.IGNORECASE,
)

Progress = Callable[[str], None]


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
        self._contexts: dict[str, Context] = {}

    async def answer(self, space: Space, request: Request, budget: Budget, progress: Progress) -> Outcome:
        try:
            dataset = await self._datasets.of(space)
            outcome = await self._answer(dataset, request, budget, progress)
        except AskwellError as error:
            outcome = Outcome(Status.FAILED, str(error))
            budget.outage = error if isinstance(error, Unavailable) else budget.outage
        lost = outcome.status in (Status.ANSWERED, Status.DECLINED) and not outcome.result
        if lost or outcome.text == NO_MODEL:
            return replace(outcome, suggestions=await self._samples.of(space))
        return outcome

    def has_prose_for(self, space: Space, outcome: Outcome) -> bool:
        return space.spec.share_data_with_model and worth_prose(outcome)

    async def with_prose(self, space: Space, request: Request, outcome: Outcome, budget: Budget) -> Outcome:
        prose = await write_prose(self.model, budget, await self._datasets.of(space), request, outcome)
        return replace(outcome, text=prose or outcome.text)

    async def run(self, dataset: Dataset, query: Query, doubts: tuple[str, ...] = ()) -> Outcome:
        checked = dataset.check(query.sql, bind(query, dataset))
        result = await dataset.run(checked)
        notes = []
        if result.truncated:
            notes.append("The full result is in the CSV.")
        elif query.unasked_limit == len(result.rows):
            notes.append(
                f"The query stops at {len(result.rows):,} rows, so there may be more. The CSV has no such limit."
            )
        if dataset.unreadable and not query.example:
            notes.append(f"Left out, because I cannot read it right now: {', '.join(dataset.unreadable)}.")
        trust = Confidence.VERIFIED if saved_example(query, dataset) else Confidence.CHECKED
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
        )

    async def context(self, dataset: Dataset) -> Context:
        values = await self._profiles.of(dataset) if dataset.spec.share_data_with_model else None
        context = self._contexts.get(dataset.space.name)
        if context is None or context.dataset is not dataset or context.values is not values:
            context = self._contexts[dataset.space.name] = await asyncio.to_thread(Context, dataset, values)
        return context

    async def _answer(self, dataset: Dataset, request: Request, budget: Budget, progress: Progress) -> Outcome:
        if not dataset.tables:
            raise Unavailable("I cannot read any of this space's tables right now. `askwell doctor` says why.")
        wants_another_way = request.rejected and request.rejected.result and self.model.configured
        if not request.history and not wants_another_way and (saved := await match_example(request.question, dataset)):
            progress("Running the verified query")
            try:
                return await self.run(dataset, saved)
            except QueryError as error:
                raise QueryFailed(f"The verified query no longer runs, so an editor must mend it. {error}") from None
        if ASKS_WHAT_IS_HERE.fullmatch(request.question.strip("?. ")):
            return Outcome(Status.ANSWERED, _contents(dataset))
        if not self.model.configured:
            raise Unavailable(NO_MODEL)
        progress("Writing the query")
        context = await self.context(dataset)
        today = datetime.fromtimestamp(self._clock(), ZoneInfo(dataset.spec.timezone)).date()
        turns = sql_prompt(request, context, today, self._prompt_tokens)
        return await self._write_sql(context, request, turns, budget, progress)

    async def _write_sql(
        self, context: Context, request: Request, turns: list[Turn], budget: Budget, progress: Progress
    ) -> Outcome:
        dataset = context.dataset
        best, replies, cap = Outcome(Status.FAILED), set(), SQL_TOKENS
        for _ in range(MOST_ATTEMPTS):
            try:
                reply = await self.model.complete(turns, budget, cap)
            except AskwellError:
                if best.result:
                    return best
                raise
            if reply.cut_off and cap < LONG_SQL_TOKENS and not _runs_away(reply.text):
                cap = LONG_SQL_TOKENS
                continue
            if (reply.text, reply.cut_off) in replies:
                break
            replies.add((reply.text, reply.cut_off))
            reading = read_reply(reply.text, dataset.grant.dialect)
            if reply.cut_off or reading.intent is Intent.UNREADABLE:
                problem = "Your reply was cut off. Be brief." if reply.cut_off else "That is not a query."
                cause = "was cut off before its query ended" if reply.cut_off else "held no query"
                attempt = Outcome(Status.FAILED, f"The model's reply {cause}. Try rewording the question.")
            elif reading.intent is not Intent.SQL:
                return best if best.result else _without_query(reading, request, dataset, turns[0]["content"])
            else:
                progress("Running the query")
                attempt, problem = await self._try(context, request, reading.text)
            best = attempt if attempt.result or not best.result else best
            if not problem:
                break
            progress("Correcting the query")
            turns = [*turns, *correction(reply.text[: 200 if reply.cut_off else None], problem)]
        return best

    async def _try(self, context: Context, request: Request, sql: str) -> tuple[Outcome, str]:
        """What comes of a query, and what the model should mend in it."""
        dataset = context.dataset
        try:
            checked = dataset.check(sql)
            doubts = await find_doubts(checked, request, dataset, context.values)
            query = Query(sql, unasked_limit=unasked_limit(checked, request.all_asked))
            outcome = await self.run(dataset, query, tuple(doubt.reason for doubt in doubts))
        except Forbidden as error:
            return Outcome(Status.DECLINED, f"I cannot answer that from this space. {error}"), str(error)
        except QueryError as error:
            failed = Outcome(
                Status.FAILED, f"I could not write a query that runs. The last error was: {error}", sql=sql
            )
            withheld = isinstance(error, QueryFailed) and error.may_quote_data and not context.values
            return failed, "It failed on a value in the data. Check its casts." if withheld else f"It failed: {error}"
        return outcome, " ".join(doubt.remedy for doubt in doubts if doubt.remedy)


def _runs_away(reply: str) -> bool:
    """A model that is repeating itself would fill any cap. Such text packs far tighter than real SQL."""
    return len(zlib.compress(reply.encode(errors="replace"))) * 5 < len(reply)


def _without_query(reading: Reading, request: Request, dataset: Dataset, known: str) -> Outcome:
    text = plain(reading.text)
    # No query ran, so a figure that the model was not told is one that it made up.
    told = set(re.findall(r"\d+", " ".join([known, request.question, *(each.question for each in request.history)])))
    grounded = text if told.issuperset(re.findall(r"\d+", text)) else ""
    match reading.intent:
        case Intent.CHAT if request.overheard:
            return Outcome(Status.IGNORED)
        case Intent.CLARIFY:
            # A statement under this label would be an answer with no query behind it.
            questions = " ".join(re.findall(r"(?:[^.!?？。]|\.(?=\S))+[?？]", text))
            if not questions:
                return Outcome(Status.DECLINED, "I could not tell what to look up for that. Try rewording it.")
            return Outcome(Status.CLARIFY, grounded or " ".join(questions.split()))
        case Intent.DECLINE:
            return Outcome(Status.DECLINED, grounded or "This space's data cannot answer that.")
    return Outcome(Status.ANSWERED, "\n\n".join(filter(None, [grounded, _contents(dataset)])))


def _contents(dataset: Dataset) -> str:
    lines = [dataset.spec.description, f"{dataset.spec.name} has these tables:"]
    for key, table in list(dataset.tables.items())[:LISTED_TABLES]:
        columns = ", ".join(column.name for column in table.columns[:10]) + (", …" if table.columns[10:] else "")
        lines.append(f"• {key}: {dataset.description(key)[:120]} ({columns})".replace(":  (", " ("))
    if len(dataset.tables) > LISTED_TABLES:
        lines.append(f"…and {len(dataset.tables) - LISTED_TABLES:,} more.")
    if dataset.spec.definitions:
        lines.append(f"It defines: {', '.join(entry.name for entry in dataset.spec.definitions[:20])}.")
    return "\n".join(filter(None, lines))
