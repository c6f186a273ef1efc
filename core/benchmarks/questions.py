"""Help with writing benchmark questions. Saving one is ordinary teaching."""

from dataclasses import dataclass

from pydantic import ValidationError

from core.access import Action, Actor
from core.answers.outcome import Request
from core.answers.pipeline import Pipeline
from core.answers.work import Asker
from core.benchmarks.question_csv import read_questions
from core.benchmarks.truth import read_truth, try_truth
from core.errors import BadField, BadInput, OverLimit, QueryError
from core.spaces.datasets import Datasets
from core.spaces.file import mistakes_in
from core.spaces.revisions import Spaces
from core.sql.results import Result


@dataclass(frozen=True)
class Imported:
    added: int
    replaced: int

    def __str__(self) -> str:
        return f"Added {self.added} and replaced {self.replaced}."


@dataclass
class Questions:
    spaces: Spaces
    datasets: Datasets
    pipeline: Pipeline

    async def generate_sql(self, actor: Actor, name: str, question: str) -> str:
        editor = Asker(actor, name, Action.BENCHMARK)
        space = await self.pipeline.open(editor)
        if not question.strip():
            raise BadField("question", "Write the question first.")
        outcome = await self.pipeline.answer(self.pipeline.begin(editor, space, Request(question)))
        if not outcome.result or not outcome.sql_to_save:
            raise BadField("sql", f"I have no SQL to propose. {outcome.text}")
        return outcome.sql_to_save

    async def preview(self, actor: Actor, name: str, sql: str) -> Result:
        dataset = await self.datasets.of(await self.spaces.open(actor, Action.BENCHMARK, name))
        try:
            return await dataset.run(await read_truth(sql, dataset))
        except (QueryError, OverLimit) as error:
            raise BadField("sql", str(error)) from None

    async def import_csv(self, actor: Actor, name: str, content: bytes) -> Imported:
        """A question that the space already has is replaced. Nothing is saved unless all the SQL is sound."""
        space = await self.spaces.open(actor, Action.BENCHMARK, name)
        read, dataset, broken = read_questions(content), await self.datasets.of(space), []
        merged = {each.question.casefold(): each for each in (*space.spec.benchmarks, *read)}
        try:
            spec = space.spec.changed(benchmarks=list(merged.values()))
        except ValidationError as error:
            raise BadInput(f"{mistakes_in(error)[0].cause} Nothing was imported.") from None
        for benchmark in read:
            try:
                if benchmark.sql:
                    await try_truth(benchmark.sql, dataset)
            except QueryError as error:
                broken.append(f"{benchmark.question[:80]}: {error}")
        if broken:
            raise BadInput("\n".join([f"Nothing was imported: the SQL of {len(broken)} does not run.", *broken[:5]]))
        added = len(merged) - len(space.spec.benchmarks)
        await self.spaces.change(actor, space, spec, "Imported benchmarks")
        return Imported(added, len(read) - added)
