"""The ways of putting a database's questions to Askwell. Each yields one record for each answer that counts."""

from dataclasses import dataclass
from time import perf_counter

from core.access import OPERATOR
from core.answers.outcome import Confidence
from core.engine import Engine
from perf.accuracy.sets import Database, asked, gold_queries, is_strict
from scripts.testbed.model_cost import CostMeter


@dataclass
class Trials:
    engine: Engine
    database: Database
    every: int
    meter: CostMeter

    async def questions(self):
        space = await self._space()
        for item in self.database.questions()[:: self.every]:
            record = await self._ask(space, "questions", item["id"], asked(item), gold_queries(item))
            yield record | {"measures": item.get("measures", False)}

    async def dialogues(self):
        """A follow-up builds on Askwell's own earlier answers, right or wrong."""
        space = await self._space()
        for item in self.database.items("dialogues")[:: self.every]:
            conversation = None
            for turn in item["turns"]:
                trial = "follow-ups" if conversation else "first turns"
                record = await self._ask(space, trial, item["id"], asked(turn), gold_queries(turn), conversation)
                conversation = record["conversation"]
                if is_strict(turn):
                    yield record

    async def unanswerable(self):
        space = await self._space()
        for item in self.database.items("unanswerable")[:: self.every]:
            yield await self._ask(space, "unanswerable", item["id"], asked(item), [])

    async def teaching(self):
        """Asks another wording of each question, before and after the first wording is saved as an example."""
        items = [item for item in self.database.questions() if item.get("phrasings")][:: self.every]
        taught = [{"question": item["question"], "sql": item["sql"]} for item in items]
        for trial, examples in (("untaught", []), ("taught", taught)):
            space = await self._space(examples)
            for item in items:
                yield await self._ask(space, trial, item["id"], asked(item, item["phrasings"][0]), gold_queries(item))

    async def _space(self, examples=()):
        space = await self.database.apply(self.engine, examples)
        # Like a peer's training, profiling happens once and is no part of a question's time.
        await self.engine.parts.contexts.of(await self.engine.parts.datasets.of(space))
        return space

    async def _ask(self, space, trial, id, question, gold, conversation=None):
        cost_before = await self.meter.total()
        began = self._clock()
        answer, budget = await self.engine.questions.ask(
            OPERATOR, space.name, question, conversation_id=conversation, prose=False
        )
        seconds = self._clock() - began
        cost_after = await self.meter.total()
        outcome = answer.outcome
        return {
            "folder": str(self.database.folder),
            "trial": trial,
            "id": id,
            "question": question,
            "gold": gold,
            "status": outcome.status,
            "sql": outcome.sql if outcome.result else None,
            "flagged": outcome.confidence is Confidence.UNSURE,
            "said": [outcome.text, *outcome.doubt_texts, *outcome.notes],
            "seconds": seconds,
            "calls": budget.calls,
            "tokens": budget.tokens,
            "cost": None if cost_after is None else cost_after - cost_before,
            "conversation": answer.conversation,
        }

    def _clock(self):
        return perf_counter() + getattr(self.engine.parts.model, "seconds_saved", 0)
