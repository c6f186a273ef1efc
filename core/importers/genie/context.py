"""An export's joins, SQL and questions. Each entry is added only once it has run on the target."""

import re
from collections.abc import Awaitable, Callable, Iterable, Sequence
from typing import TypeVar

from sqlglot import exp

from core.errors import BadInput, QueryError, QueryRefused
from core.importers.genie.examples import as_example, guidance
from core.importers.genie.export import GenieBenchmark, GenieExample, GenieExport, GenieJoin, GenieSnippet
from core.importers.genie.functions import as_function
from core.importers.genie.joins import as_join, in_words, join_queries
from core.importers.genie.tables import distinct, paragraphs
from core.importers.genie.translation import Translation, Translator
from core.importers.matching import TableMatching, TablePath, table_path
from core.importers.report import ImportReport
from core.spaces.dataset import Dataset
from core.spaces.spec import Benchmark, Definition, Example, Function, SpaceSpec
from core.spaces.validation import check_definition, check_example, title_of
from core.sql.guard import parse

T = TypeVar("T")


class ContextImporter:
    """Adds an export's instructions, joins, definitions and questions to a space that has its tables."""

    def __init__(self, matching: TableMatching, dataset: Dataset, report: ImportReport) -> None:
        self._matching = matching
        self._dataset = dataset
        self._report = report
        self._functions: dict[TablePath, str | None] = {}
        self._spec = dataset.spec
        self._instructions: list[str] = []
        self._withheld: set[str] = set()  # names of columns that are hidden, or whose table was left out

    async def carry(self, export: GenieExport) -> SpaceSpec:
        """The space with every entry that works on the target. The others go into the report."""
        given = export.instructions
        self._withheld = {name.casefold() for _, name in self._spec.hidden_columns} | {
            column.name.casefold()
            for source in export.sources
            if table_path(source.identifier) not in self._matching.tables
            for column in source.column_configs
        }
        texts = [each.content for each in (*given.text_instructions, given.text_instruction)]
        self._instructions += [self._with_target_names(text) for text in texts]
        await self._carry_functions(export)
        for join in given.join_specs:
            await self._add_or_report(
                f"join of {join.left.identifier} and {join.right.identifier}", self._add_join, join
            )
        for snippet in (*given.sql_snippets.measures, *given.sql_snippets.expressions, *given.sql_snippets.filters):
            await self._add_or_report(f'expression "{_name(snippet)}"', self._add_definition, snippet)
        for example in given.example_question_sqls:
            await self._add_or_report(f'example "{example.question}"', self._add_example, example)
        for benchmark in export.benchmarks.questions:
            await self._add_or_report(f'benchmark "{benchmark.question}"', self._add_benchmark, benchmark)
        for question in distinct(*(sample.question for sample in export.config.sample_questions)):
            with self._report.carrying(f'sample question "{question}"'):
                self._add("sample_questions", question)
        return self._spec.changed(instructions=paragraphs(*self._instructions))

    async def _carry_functions(self, export: GenieExport) -> None:
        excluded = {column.name for source in export.sources for column in source.column_configs if column.exclude}
        for path, source in {table_path(each.identifier): each for each in export.functions}.items():
            what = f"function {source.identifier}"
            self._functions[path] = None  # until it is found
            with self._report.carrying(what):
                function = await as_function(source, self._dataset, excluded)
                self._add("functions", _unless_repeated(function, self._spec.functions))
                self._functions[path] = function.name
                self._report.check(what, "Its arguments were found by trying it: name them, and correct their types.")
        self._dataset = await self._dataset.with_spec(self._spec).traced()

    async def _add_or_report(self, what: str, carry: Callable[[T, str], Awaitable[None]], entry: T) -> None:
        with self._report.carrying(what):
            await carry(entry, what)

    async def _first_that_runs(self, readings: Iterable[str], tried: Callable[[Translation], Awaitable[T]]) -> T:
        """Translate each reading of some SQL in turn, and return what `tried` gives for the first that runs."""
        failures = []
        for sql in readings:
            try:
                translation = Translator(self._matching, self._dataset, self._functions).translate(sql)
                return await tried(translation)
            except QueryError as error:
                failures.append(error)
        raise failures[-1]

    async def _runnable(self, translation: Translation) -> str:
        await self._dataset.try_out(translation.sql)
        return translation.sql

    async def _add_join(self, source: GenieJoin, what: str) -> None:
        if not source.conditions[0].strip():
            raise BadInput("It has no condition.")
        sql = await self._first_that_runs(join_queries(source), self._runnable)
        join = await as_join(sql, source.relationship, self._dataset)
        advice = distinct(source.comment, source.instruction)
        if join is None:
            kind = f", {source.relationship}" if source.relationship else ""
            self._instructions.append(" ".join([f"Join {in_words(sql, self._dataset)}{kind}.", *advice]))
            self._report.check(what, "It is not many to one on a single column, so it became an instruction.")
            return
        if join not in self._spec.joins:
            self._add("joins", join)
        if advice:
            self._instructions.append(" ".join([f"On joining {join.many} to {join.one}:", *advice]))

    async def _add_definition(self, source: GenieSnippet, what: str) -> None:
        async def tried(translation: Translation) -> Definition:
            definition = Definition(
                name=_name(source),
                sql=translation.sql,
                description=paragraphs(source.comment, source.instruction),
                synonyms=tuple(each for each in distinct(source.alias, *source.synonyms) if each != _name(source)),
            )
            columns = parse(f"SELECT {translation.sql}", self._dataset.grant.dialect).find_all(exp.Column)
            if unclear := self._withheld & {each.name.casefold() for each in columns if not each.table}:
                raise QueryRefused(f"It does not say whose `{min(unclear)}` it means, and one is hidden or left out.")
            definitions = (*self._spec.definitions, _unless_repeated(definition, self._spec.definitions))
            await check_definition(definition, self._dataset.with_spec(self._spec.changed(definitions=definitions)))
            return definition

        readings = [re.sub(r"^WHERE\b", "", sql, flags=re.IGNORECASE) for sql in source.sql]
        self._add("definitions", await self._first_that_runs(readings, tried))

    async def _add_example(self, source: GenieExample, what: str) -> None:
        async def tried(translation: Translation) -> Example:
            example, added = as_example(source, translation, self._dataset.grant)
            await check_example(_unless_repeated(example, self._spec.examples), self._dataset)
            if added:
                self._report.check(what, f'It is now "{example.question}". Reword it as people would ask it.')
            return example

        example = await self._first_that_runs(source.sql, tried)
        self._add("examples", example)
        if advice := list(guidance(source)):
            self._instructions.append(" ".join([f'On the example "{example.question}":', *advice]))

    async def _add_benchmark(self, source: GenieBenchmark, what: str) -> None:
        sql = ""
        for answer in source.answer:
            if not answer.format.upper().endswith("SQL"):
                self._report.leave_out(f"an answer to {what}", f"It is {answer.format}, not SQL.")
            elif sql:
                self._report.leave_out(f"an answer to {what}", "A benchmark has only one.")
            else:
                sql = await self._first_that_runs(answer.content, self._runnable)
        # Only agent mode has a judge to read the note.
        note = source.evaluation_note
        mode = "agent" if note and not sql else "chat"
        self._add("benchmarks", Benchmark(question=source.question, sql=sql, note=note, mode=mode))
        if note and sql:
            self._report.check(what, "It is graded by its result. Its note counts only with `mode: agent`.")

    def _add(self, part: str, entry: object) -> None:
        """Append an entry to one of the space's lists, which validates it."""
        self._spec = self._spec.changed(**{part: (*getattr(self._spec, part), entry)})

    def _with_target_names(self, text: str) -> str:
        """Replace the export's qualified table names in prose with the target's."""
        for path, table in self._matching.tables.items():
            if len(path) > 1:
                name = r"\.".join(f"(?:`{part}`|{part})" for part in map(re.escape, path))
                text = table.key.join(re.split(rf"(?<![\w.]){name}(?!\w)", text, flags=re.IGNORECASE))
        return text


Saved = TypeVar("Saved", Function, Definition, Example)


def _unless_repeated(entry: Saved, earlier: Sequence[Saved]) -> Saved:
    """Return the entry, or refuse it if an earlier one has its name."""
    if title_of(entry) in map(title_of, earlier):
        raise BadInput("An earlier one is called the same.")
    return entry


def _name(snippet: GenieSnippet) -> str:
    return snippet.display_name or snippet.alias or next(filter(None, snippet.synonyms), snippet.sql[0])
