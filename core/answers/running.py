"""Runs a query through the guard, and puts together what a reader is told about its result."""

from contextlib import suppress
from dataclasses import dataclass, replace

from core.answers.checks.examine import examine
from core.answers.checks.findings import Finding
from core.answers.checks.inspection import Inspection
from core.answers.checks.look_ahead import SortedRows, look_ahead
from core.answers.outcome import Confidence, Doubt, Doubts, Outcome, Query, Status
from core.answers.presenting.charts import chart_for
from core.answers.presenting.meanings import with_meanings
from core.answers.presenting.reading import how_read
from core.answers.presenting.summary import summarise
from core.answers.prompting.contexts import Contexts
from core.answers.verified import bind, saved_example
from core.errors import QueryError
from core.measures.reading import notes_on, reading_of
from core.phrases import counted
from core.spaces.dataset import Dataset
from core.spaces.file_notes import notes_on_files
from core.spaces.measure_catalog import plan_of
from core.spaces.row_access import closed_rows_note, filtered_tables, partial_rows_note
from core.spaces.uploads import upload_note, uploads_read
from core.sql.calls import is_plain_call
from core.sql.grant import Checked
from core.sql.reads import Reads, reads_of
from core.sql.results import Result

MORE_IN_CSV = "The full result is in the CSV."
NO_LIMIT_IN_CSV = "The CSV has no such limit."
MOST_CAUSES = 3  # Of the reasons why tables cannot be read.


@dataclass(frozen=True)
class Examined:
    """An outcome, with the findings behind its doubts and notes."""

    outcome: Outcome
    findings: tuple[Finding, ...]


@dataclass
class QueryRunner:
    """Turns a query into an outcome. It checks no rights: the dataset holds only what its reader may see."""

    contexts: Contexts

    async def run(self, dataset: Dataset, query: Query) -> Outcome:
        """Raises if the guard refuses the query, or the warehouse fails it."""
        return (await self.run_and_examine(dataset, query)).outcome

    async def run_and_examine(self, dataset: Dataset, query: Query) -> Examined:
        """Run a query. If a model wrote it, it is checked anew each time, since the data may have changed."""
        checked = dataset.check(query.sql, bind(query, dataset))
        visibility = dataset.space.visibility
        # With no rows to look at, every value seems to be missing, and a count of nothing a real zero.
        closed = closed_rows_note(filtered_tables(checked, dataset.grant, visibility), visibility)
        if closed or query.doubts is None:
            doubts = (Doubt("no-rows-allowed", closed),) if closed else ()
            return Examined(_outcome(dataset, query, checked, await dataset.run(checked), doubts, []), ())

        result, sorted_rows = await _run_past_limit(dataset, checked)
        context = await self.contexts.of(dataset, patience=0)
        findings = await examine(Inspection(checked, dataset, result, context.values, sorted_rows, query.exact_texts))
        found = [Doubt(finding.code.value, finding.text) for finding in findings if finding.is_doubt]
        notes = [finding.text for finding in findings if not finding.is_doubt]
        by_text = {doubt.text: doubt for doubt in (*query.doubts, *found)}  # An earlier release stored some of them.
        return Examined(_outcome(dataset, query, checked, result, tuple(by_text.values()), notes), findings)


async def _run_past_limit(dataset: Dataset, checked: Checked) -> tuple[Result, SortedRows | None]:
    """A query's result and, if it is a ranking, the rows on both sides of its limit."""
    ahead = None if plan_of(checked) else look_ahead(checked.tree)
    if ahead:
        with suppress(QueryError):  # The query as it was written may still run, or gives the error that is its own.
            longer = replace(checked, **vars(dataset.check(ahead.query.sql(checked.dialect))))
            result = await dataset.run(longer)
            return ahead.as_asked(result), ahead.sorted_rows(result.rows)
    return await dataset.run(checked), None


def _outcome(
    dataset: Dataset, query: Query, checked: Checked, result: Result, doubts: Doubts, found_notes: list[str]
) -> Outcome:
    plan = plan_of(checked)
    result = with_meanings(result, checked, dataset, query.formats)
    chart, chart_notes = chart_for(result, query.chart)
    return Outcome(
        Status.ANSWERED,
        text=summarise(result, checked, dataset),
        query=query,
        sql=checked.display,
        result=result,
        confidence=Confidence.UNSURE if doubts else _confidence(dataset, query, checked),
        doubts=doubts,
        notes=(*dict.fromkeys(found_notes), *_notes(dataset, query, checked, result), *chart_notes),
        chart=chart,
        reading=reading_of(plan, dataset.measures) if plan else how_read(checked, dataset),
        uploads=uploads_read(checked, dataset),
        reads=data_read(checked, query, dataset),
    )


def data_read(checked: Checked, query: Query, dataset: Dataset) -> Reads:
    """The space's own data behind a query's result. A shared file belongs to its conversation, so is left out."""
    files = [upload.table.key for upload in dataset.space.uploads]
    return reads_of(checked.tree, dataset.grant).without(files) | query.quotes


def _confidence(dataset: Dataset, query: Query, checked: Checked) -> Confidence:
    is_by_person = query.doubts is None  # Nobody has checked a model's choice of function, or of its arguments.
    if saved_example(query, dataset) or (is_by_person and is_plain_call(checked, dataset.grant)):
        return Confidence.VERIFIED
    return Confidence.CHECKED


def _notes(dataset: Dataset, query: Query, checked: Checked, result: Result) -> list[str]:
    visibility = dataset.space.visibility
    notes = list(query.repairs)
    notes += partial_rows_note(filtered_tables(checked, dataset.grant, visibility), visibility)
    if plan := plan_of(checked):
        notes += notes_on(plan, dataset.measures.calendar, result)
    notes += upload_note(uploads_read(checked, dataset), dataset.space)
    if result.truncated:
        notes.append(MORE_IN_CSV)
    elif query.unasked_limit == len(result.rows):
        rows = counted(len(result.rows), "row")
        notes.append(f"The query stops at {rows}, so there may be more. {NO_LIMIT_IN_CSV}")
    notes += notes_on_files(checked, dataset.tables.values())
    if dataset.unreadable and not query.example:
        notes.append(f"Left out, because I cannot read it right now: {', '.join(dataset.unreadable)}.")
        causes = [cause for key, cause in dataset.faults.items() if key in dataset.unreadable]
        notes += causes[:MOST_CAUSES]
    return notes
