"""What the checks and repairs make of right and wrong queries, with a model that insists on one query.

    python -m perf.checks tests/cases/capable perf/sets FOLDER...

A folder is searched for sets at any depth. A set is one of these:

- `right.jsonl` and `wrong.jsonl`, on the demo company;
- `build.sql` and `space.yaml`, with `questions.jsonl` whose `trap_sql` is a wrong query;
- a `data.duckdb` or `data.sqlite`, with `questions.jsonl`, `dialogues.jsonl` or MetricFlow's `cases.jsonl`.
"""

import argparse
import asyncio
import os
import sys
import tempfile
from collections import Counter, defaultdict
from dataclasses import dataclass
from pathlib import Path

from core.access import OPERATOR
from core.engine import Engine
from core.settings import Settings
from core.spaces.file import SpaceFile
from perf.accuracy.sets import Database, asked
from perf.report import report
from scripts.testbed.fakes.model import FakeModel
from scripts.testbed.serving import write_demo_space

MOST_DOUBTED = 0.02  # of the right queries
MOST_MISSED = 0.5  # of the wrong ones
FOR_THE_MODEL = "Write SQL for this."  # Or code would answer a plain question about measures by itself.
MARKS = ("right.jsonl", "build.sql", "data.duckdb", "data.sqlite")
COLUMNS = ("queries", "doubted", "only noted", "sent back", "changed", "failed")


@dataclass(frozen=True)
class Case:
    id: str
    question: str
    sql: str
    is_right: bool


def cases_in(database):
    """Each query of a set, once."""
    cases = [Case(item["id"], item["question"], item["sql"], True) for item in database.items("right")]
    cases += [Case(item["id"], item["question"], item["sql"], False) for item in database.items("wrong")]
    for item in database.items("questions"):
        cases.append(Case(item["id"], asked(item), item["sql"], True))
        if item.get("trap_sql"):
            cases.append(Case(f"{item['id']} trap", asked(item), item["trap_sql"], False))
    for item in database.items("dialogues"):
        cases += [Case(item["id"], asked(turn), turn["sql"], True) for turn in item["turns"]]
    for item in database.items("cases"):
        cases.append(Case(item["id"], item["description"] or item["id"], item["check_sql"], True))
    return list({(case.sql, case.is_right): case for case in cases if case.sql}.values())


def name_of_set(folder):
    """Spider and its like have a folder for each database, and are counted as one."""
    is_one_of_many = len(list(folder.parent.glob("*/data.*"))) > 1
    return folder.parent.name if is_one_of_many else folder.name


async def apply_set(engine, folder):
    home = engine.settings.home
    if (folder / "right.jsonl").exists():
        write_demo_space(home, examples=[])
        return (await engine.spaces.apply_file(SpaceFile(home / "demo.yaml"), force=True))[0]
    return await Database(folder).apply(engine)


class Tally:
    """Puts cases to Askwell, and counts what becomes of them."""

    def __init__(self, engine, model, verbose):
        self.engine, self.model, self.verbose = engine, model, verbose
        self.rows = defaultdict(Counter)  # by set, and by whether the queries are right
        self.codes = defaultdict(Counter)
        self.findings = ()  # of the latest query that ran
        runner = engine.parts.pipeline.runner
        run_and_examine = runner.run_and_examine

        async def keep_findings(dataset, query):
            examined = await run_and_examine(dataset, query)
            self.findings = examined.findings
            return examined

        runner.run_and_examine = keep_findings

    async def add(self, name, space, case):
        self.findings = ()
        self.model.requests.clear()
        self.model.respond = lambda _: f"```sql\n{case.sql}\n```"
        question = f"{case.question}\n{FOR_THE_MODEL}"
        answer, _ = await self.engine.questions.ask(OPERATOR, space.name, question, prose=False)
        if not self.model.requests:
            sys.exit(f"{case.id} was answered with no model, so its query was never tried.")
        outcome = answer.outcome
        fate = {
            "queries": True,
            "doubted": bool(outcome.doubts),
            "only noted": bool(self.findings) and not outcome.doubts,
            "sent back": len(self.model.requests) > 1,
            "changed": bool(outcome.query) and outcome.query.sql.split() != case.sql.strip("; \n").split(),
            "failed": outcome.result is None,
        }
        self.rows[name, case.is_right].update(column for column in COLUMNS if fate[column])
        for code, is_doubt in {(finding.code, finding.is_doubt) for finding in self.findings}:
            self.codes[code][case.is_right, is_doubt] += 1
        if self.verbose and (self.findings or fate["changed"] or fate["failed"] or not case.is_right):
            said = [*outcome.doubt_texts, *outcome.notes] if outcome.result else [outcome.text]
            print(case.id, [column for column in COLUMNS[1:] if fate[column]], *said, file=sys.stderr)

    def print_tables(self):
        print(f"{'':24}", *(f"{column:>11}" for column in COLUMNS))
        for (name, is_right), counts in self.rows.items():
            label = f"{name}, {'right' if is_right else 'wrong'}"
            print(f"{label:24}", *(f"{counts[column]:11}" for column in COLUMNS))
        print(f"\n{'':24} right: doubts, notes   wrong: doubts, notes")
        for code, counts in sorted(self.codes.items()):
            print(f"{code:24}", *(f"{counts[right, doubt]:10}" for right in (True, False) for doubt in (True, False)))
        print()

    def meets_targets(self):
        """The sets that have wrong queries are held to every target, and the others to the first."""
        with_traps = {name for name, is_right in self.rows if not is_right}
        right, wrong, gold = Counter(), Counter(), Counter()
        for (name, is_right), counts in self.rows.items():
            if not is_right:
                wrong += counts
            elif name in with_traps:
                right += counts
            else:
                gold += counts
        told = wrong["doubted"] + wrong["only noted"] + wrong["failed"]
        figures = [
            ("right queries doubted", right["doubted"], right, MOST_DOUBTED),
            ("right queries changed or failed", right["changed"] + right["failed"], right, 0),
            ("wrong queries with no doubt and no note", wrong["queries"] - told, wrong, MOST_MISSED),
            ("other gold queries doubted", gold["doubted"], gold, MOST_DOUBTED),
        ]
        met = [
            report(name, count / of["queries"], target, f"{count} of {of['queries']}")
            for name, count, of, target in figures
            if of
        ]
        return all(met)


async def main(folders, verbose):
    found = (path.parent for folder in folders for path in sorted(folder.resolve().rglob("*")) if path.name in MARKS)
    async with FakeModel() as model:
        os.environ.update(model.env())
        with tempfile.TemporaryDirectory() as home:
            async with Engine(Settings(askwell_home=home, database_url=None)) as engine:
                tally = Tally(engine, model, verbose)
                for folder in dict.fromkeys(found):
                    space = await apply_set(engine, folder)
                    for case in cases_in(Database(folder)):
                        await tally.add(name_of_set(folder), space, case)
    tally.print_tables()
    return tally.meets_targets()


if __name__ == "__main__":
    parser = argparse.ArgumentParser(prog="python -m perf.checks", description=__doc__.splitlines()[0])
    parser.add_argument("folders", nargs="+", type=Path)
    parser.add_argument("--verbose", action="store_true", help="say what was found in each query, and each miss")
    options = parser.parse_args()
    sys.exit(0 if asyncio.run(main(options.folders, options.verbose)) else 1)
