"""Grades a chat answer against the truth, and says why. Pure."""

import hashlib
from collections.abc import Collection
from dataclasses import dataclass, replace

from sqlglot import exp

from core.benchmarks.grades import Grade, GradeCode, GradeResult, NearMiss
from core.benchmarks.near_misses import near_misses
from core.benchmarks.result_comparison import ResultComparison
from core.benchmarks.same_sql import is_written_alike
from core.phrases import shortened
from core.sql.grant import Checked
from core.sql.results import Cell, Result

_LONGEST_ERROR = 300
_MAY_BE_NEAR = (GradeCode.EXTRA_COLUMNS, GradeCode.VALUE_DIFFERS, GradeCode.ROWS_DIFFER)


@dataclass(frozen=True)
class QueryRun:
    """A query, and what came of running it. All is empty when there was no SQL.

    An error with no query is the guard's refusal, or else the text of a failed answer.
    """

    query: Checked | None = None
    result: Result | None = None
    error: str = ""
    met_limit: bool = False  # The error is a limit of time or memory, which may pass.


def grade(truth: QueryRun, model: QueryRun, accepted: Collection[str] = ()) -> GradeResult:
    """Grade the model's query. A fault of the model's is bad, and a fault of the truth's needs review.

    `accepted` has the near misses that the space counts as good.
    """
    if truth.met_limit and (model.error or model.query):
        # A lock or a busy warehouse stops any query, so this says nothing about the truth or the model.
        reason = f"This could not be graded, since the truth SQL was stopped at a limit. {_error_line(truth)}"
        return GradeResult(Grade.REVIEW, GradeCode.TRUTH_MET_LIMIT, reason)
    if model.error or model.query is None:
        return _grade_without_answer(model)
    if truth.error or truth.query is None:
        return _grade_without_truth(truth)
    if is_written_alike(truth.query, model.query):
        return GradeResult(Grade.GOOD, GradeCode.SAME_SQL, "The same SQL as the truth.")
    if truth.result is None or model.result is None:
        raise ValueError("Queries that differ must be run before they are graded.")
    # A pivot makes column names out of values.
    names_are_data = any(query.tree.find(exp.Pivot) for query in (truth.query, model.query))
    verdict = ResultComparison(truth.query, truth.result, model.result, names_are_data).grade()
    if verdict.code in _MAY_BE_NEAR and (ways := near_misses(truth.result, model.result)):
        return _grade_near_miss(verdict, ways, accepted)
    return verdict


def _grade_near_miss(verdict: GradeResult, ways: frozenset[NearMiss], accepted: Collection[str]) -> GradeResult:
    difference = " and ".join(way.replace("_", " ") for way in NearMiss if way in ways)
    if ways.issubset(accepted):
        reason = f"The same as the truth apart from {difference}, which this space accepts."
        return GradeResult(Grade.GOOD, GradeCode.ACCEPTED_NEAR_MISS, reason)
    remark = f"It differs only in {difference}. `benchmark_accepts` can allow that."
    return replace(verdict, reason=f"{verdict.reason} {remark}", brief=f"{verdict.brief} {remark}")


def fingerprint(truth: Result, model: Result) -> str:
    """Hash a pair of results, whatever the order of their rows and the names of their columns.

    It is stored, so that a person's grade can be used again when the same pair comes up in a later run.
    """
    digest = hashlib.sha256()
    for result in (truth, model):
        kinds = [column.kind.value for column in result.columns]
        shape = ascii((kinds, len(result.rows), result.truncated))
        rows = sorted(ascii([_without_noise(cell) for cell in row]) for row in result.rows)
        digest.update("".join([shape, *rows]).encode())
    return digest.hexdigest()


def _without_noise(cell: Cell) -> Cell:
    """Round off a float's last digits, which depend on the order in which a warehouse adds up."""
    if isinstance(cell, float):
        return float(f"{cell:.10g}") + 0.0  # Adding zero unsigns -0.0.
    return cell


def _grade_without_answer(model: QueryRun) -> GradeResult:
    if not model.error:
        reason = "The model wrote no query. Check that the space explains the question's terms."
        return GradeResult(Grade.BAD, GradeCode.NO_QUERY, reason)
    if model.query is None:
        reason = f"There is no result. The answer says: {_error_line(model)}"
        return GradeResult(Grade.BAD, GradeCode.NO_RESULT, reason, brief="There is no result.")
    reason = f"The model's SQL failed: {_error_line(model)}"
    return GradeResult(Grade.BAD, GradeCode.MODEL_SQL_FAILED, reason, brief="The model's SQL failed when it ran.")


def _grade_without_truth(truth: QueryRun) -> GradeResult:
    if not truth.error:
        reason = "There is no truth SQL. Add some, or make this answer the truth."
        return GradeResult(Grade.REVIEW, GradeCode.NO_TRUTH, reason)
    if truth.query is None:
        reason = f"Fix the truth SQL, which was refused: {_error_line(truth)}"
        return GradeResult(Grade.REVIEW, GradeCode.TRUTH_REFUSED, reason)
    reason = f"Fix the truth SQL, which failed: {_error_line(truth)}"
    brief = "Fix the truth SQL, which failed when it ran."
    return GradeResult(Grade.REVIEW, GradeCode.TRUTH_FAILED, reason, brief)


def _error_line(run: QueryRun) -> str:
    """The error on one short line. Keep a warehouse's out of a brief: it may quote the value that it failed on."""
    return shortened(" ".join(run.error.split()), _LONGEST_ERROR)
