"""Help with writing benchmark questions. Saving one is ordinary teaching."""

from collections.abc import Sequence
from dataclasses import dataclass

from pydantic import ValidationError

from core.access import Action, Actor
from core.answers.outcome import Request
from core.answers.pipeline import Pipeline
from core.answers.work import Asker
from core.benchmarks.question_csv import read_questions
from core.benchmarks.truth import read_truth, try_truth
from core.errors import BadField, BadInput, OverLimit, QueryError
from core.spaces.dataset import Dataset
from core.spaces.datasets import Datasets
from core.spaces.file import mistakes_in
from core.spaces.revisions import Spaces
from core.spaces.spec import Benchmark
from core.sql.results import Result

MOST_LISTED_FAULTS = 5
LONGEST_LISTED_QUESTION = 80


@dataclass(frozen=True)
class Imported:
    """How many benchmark questions an import added, and how many it replaced."""

    added: int
    replaced: int

    def __str__(self) -> str:
        return f"Added {self.added} and replaced {self.replaced}."


@dataclass
class BenchmarkQuestions:
    """Drafts and previews truth SQL, and imports benchmark questions."""

    spaces: Spaces
    datasets: Datasets
    pipeline: Pipeline

    async def generate_sql(self, actor: Actor, name: str, question: str) -> str:
        """Answer a question, and return the SQL for an editor to check and keep as the truth."""
        editor = Asker(actor, name, Action.BENCHMARK)
        space = await self.pipeline.open(editor)
        if not question.strip():
            raise BadField("question", "Write the question first.")
        outcome = await self.pipeline.answer(self.pipeline.begin(editor, space, Request(question)))
        if not outcome.result or not outcome.sql_to_save:
            raise BadField("sql", f"I have no SQL to propose. {outcome.text}")
        return outcome.sql_to_save

    async def preview(self, actor: Actor, name: str, sql: str) -> Result:
        """Run truth SQL that is not saved yet."""
        dataset = await self.datasets.of(await self.spaces.open(actor, Action.BENCHMARK, name))
        try:
            return await dataset.run(await read_truth(sql, dataset))
        except (QueryError, OverLimit) as error:
            raise BadField("sql", str(error)) from None

    async def import_csv(self, actor: Actor, name: str, content: bytes) -> Imported:
        """Add a CSV file's questions, replacing those that the space has. Nothing is saved unless all the SQL runs."""
        space = await self.spaces.open(actor, Action.BENCHMARK, name)
        imported = read_questions(content)
        dataset = await self.datasets.of(space)
        merged = {benchmark.question.casefold(): benchmark for benchmark in (*space.spec.benchmarks, *imported)}
        try:
            spec = space.spec.changed(benchmarks=list(merged.values()))
        except ValidationError as error:
            raise BadInput(f"{mistakes_in(error)[0].cause} Nothing was imported.") from None
        await _require_truths_run(imported, dataset)
        await self.spaces.change(actor, space, spec, "Imported benchmarks")
        added = len(merged) - len(space.spec.benchmarks)
        return Imported(added, replaced=len(imported) - added)


async def _require_truths_run(benchmarks: Sequence[Benchmark], dataset: Dataset) -> None:
    faults = []
    for benchmark in benchmarks:
        if not benchmark.sql:
            continue
        try:
            await try_truth(benchmark.sql, dataset)
        except QueryError as error:
            faults.append(f"{benchmark.question[:LONGEST_LISTED_QUESTION]}: {error}")
    if faults:
        summary = f"Nothing was imported: the SQL of {len(faults)} does not run."
        raise BadInput("\n".join([summary, *faults[:MOST_LISTED_FAULTS]]))
