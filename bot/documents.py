"""The JSON that the command line prints and MCP returns. Its fields are documented, so none is ever renamed."""

from dataclasses import asdict
from typing import Any

from core.answers.agent.findings import Research
from core.answers.outcome import Outcome
from core.benchmarks.scores import Evaluation, RunComparison, Trial
from core.llm import Budget
from core.sql.results import Result

Document = dict[str, Any]


def answer_document(
    outcome: Outcome, conversation: str | None = None, budget: Budget | None = None, research: Research | None = None
) -> Document:
    """An answer, with what it cost. In agent mode it also has the table of each step."""
    document = {
        "status": outcome.status,
        "text": outcome.text,
        **_table_fields(outcome),
        "source": outcome.source,
        "confidence": outcome.confidence,
        "notes": [*outcome.doubt_texts, *outcome.notes],
        "conversation": conversation,
        "usage": {"calls": budget.calls if budget else 0, "tokens": budget.tokens if budget else 0},
    }
    if research:
        document["steps"] = [{"question": step.question, **_table_fields(step.outcome)} for step in research.findings]
    return document


def run_document(evaluation: Evaluation) -> Document:
    """A benchmark run, with the result of each question that has been graded."""
    run = evaluation.run
    score_without_examples = evaluation.without_examples or run.score
    return {
        "id": run.id,
        "status": run.status,
        "accuracy": run.score.accuracy,
        "accuracy_without_examples": score_without_examples.accuracy if run.is_whole else None,
        "counts": asdict(run.score),
        "reason": run.reason,
        "since": _comparison_document(evaluation.comparison) if evaluation.comparison else None,
        "flipping": evaluation.flipping,
        "results": [_trial_document(trial) for trial in evaluation.trials if trial.grade],
    }


def _table_fields(outcome: Outcome) -> Document:
    result = outcome.result or Result(columns=(), rows=())
    names = [column.name for column in result.columns]
    return {"sql": outcome.sql, "columns": names, "rows": result.rows, "truncated": result.truncated}


def _comparison_document(comparison: RunComparison) -> Document:
    return {
        "run": comparison.earlier.id,
        "fixed": comparison.fixed,
        "broke": comparison.broke,
        "changes": comparison.changes,
    }


def _trial_document(trial: Trial) -> Document:
    return {
        "question": trial.question,
        "grade": trial.grade,
        "reason": trial.reason,
        "sql": trial.sql,
        "differences": trial.differences,
        "is_example": trial.is_example,
        "seconds": trial.seconds,
        "tokens": trial.tokens,
    }
