"""The JSON that the command line prints and MCP returns."""

from dataclasses import asdict
from typing import Any

from core.answers.agent.findings import Research
from core.answers.outcome import Outcome
from core.benchmarks.scores import Evaluation
from core.llm import Budget
from core.sql.results import Result

Document = dict[str, Any]

TRIAL_PARTS = ("question", "grade", "reason", "sql", "differences", "is_example", "seconds", "tokens")


def answer_document(
    outcome: Outcome, conversation: str | None = None, budget: Budget | None = None, research: Research | None = None
) -> Document:
    document = {
        "status": outcome.status,
        "text": outcome.text,
        **_table(outcome),
        "confidence": outcome.confidence,
        "notes": [*outcome.doubt_texts, *outcome.notes],
        "conversation": conversation,
        "usage": {"calls": budget.calls if budget else 0, "tokens": budget.tokens if budget else 0},
    }
    if research:
        document["steps"] = [{"question": each.question, **_table(each.outcome)} for each in research.findings]
    return document


def run_document(evaluation: Evaluation) -> Document:
    run, since = evaluation.run, evaluation.comparison
    others = evaluation.without_examples or run.score
    return {
        "id": run.id,
        "status": run.status,
        "accuracy": run.score.accuracy,
        "accuracy_without_examples": others.accuracy if run.is_whole else None,
        "counts": asdict(run.score),
        "reason": run.reason,
        "since": since
        and {"run": since.earlier.id, "fixed": since.fixed, "broke": since.broke, "changes": since.changes},
        "flipping": evaluation.flipping,
        "results": [{part: getattr(trial, part) for part in TRIAL_PARTS} for trial in evaluation.trials if trial.grade],
    }


def _table(outcome: Outcome) -> Document:
    result = outcome.result or Result((), ())
    names = [column.name for column in result.columns]
    return {"sql": outcome.sql, "columns": names, "rows": result.rows, "truncated": result.truncated}
