"""Grades a chat answer against the truth, and says why."""

import hashlib
from collections.abc import Sequence
from dataclasses import dataclass, field
from enum import StrEnum

from sqlglot import exp

from core.benchmarks.columns import Column, columns_of
from core.benchmarks.matching import Pair, Surplus, TooAlike, can_agree, likeliest_pairs, surpluses
from core.benchmarks.ordering import order_differs
from core.phrases import counted, listed, shortened
from core.sql.grant import Checked
from core.sql.results import Result
from core.sql.values import exact_text

_WHOLE_NUMBERS = "Only whole numbers differ. They compare exactly here; Genie would round them to 4 digits and pass it."
_TOO_ALIKE = "Too many columns look alike to try every order of them, so check that first."
_OTHER_ORDER = "The order differs: the truth is sorted, and these rows come in another order. Order is not graded."
_ERROR_LENGTH = 300
_EXAMPLE_LENGTH = 70
_CELL_LENGTH = 40
_NAME_LENGTH = 25


class Grade(StrEnum):
    GOOD = "good"
    BAD = "bad"
    REVIEW = "review"


@dataclass(frozen=True)
class QueryRun:
    """All empty when there is no SQL. An error with no query is the guard's, or else the text of a failed answer."""

    query: Checked | None = None
    result: Result | None = None
    error: str = ""
    met_limit: bool = False  # the error is a limit of time or memory, which may pass


@dataclass(frozen=True)
class GradeResult:
    grade: Grade
    reason: str
    brief: str = ""  # the reason with no cell values in it, to keep once results expire; by default the reason
    order_differs: bool = field(default=False, kw_only=True)

    def __post_init__(self) -> None:
        object.__setattr__(self, "brief", self.brief or self.reason)


def grade(truth: QueryRun, model: QueryRun) -> GradeResult:
    if truth.met_limit and (model.error or model.query):
        # A lock or a busy warehouse stops any query, so this says nothing about the truth or the model.
        stopped = "This could not be graded, since the truth SQL was stopped at a limit."
        return GradeResult(Grade.REVIEW, f"{stopped} {_error(truth)}")
    if model.error and model.query:
        return _failure(Grade.BAD, "The model's SQL", model)
    if model.error:
        return GradeResult(Grade.BAD, f"There is no result. The answer says: {_error(model)}", "There is no result.")
    if model.query is None:
        return GradeResult(Grade.BAD, "The model wrote no query. Check that the space explains the question's terms.")
    if truth.error and truth.query is None:
        return GradeResult(Grade.REVIEW, f"Fix the truth SQL, which was refused: {_error(truth)}")
    if truth.error:
        return _failure(Grade.REVIEW, "Fix the truth SQL, which", truth)
    if truth.query is None:
        return GradeResult(Grade.REVIEW, "There is no truth SQL. Add some, or make this answer the truth.")
    if _plain(truth.query) == _plain(model.query):
        return GradeResult(Grade.GOOD, "The same SQL as the truth.")
    if truth.result is None or model.result is None:
        raise ValueError("Queries that differ must be run before they are graded.")
    # A pivot makes column names out of values.
    names_are_data = any(query.tree.find(exp.Pivot) for query in (truth.query, model.query))
    return _Comparison(truth.query, truth.result, model.result, names_are_data).verdict()


def fingerprint(truth: Result, model: Result) -> str:
    """The same whenever this pair of results comes up, whatever the order of rows and the names of columns."""
    digest = hashlib.sha256()
    for result in (truth, model):
        # The last digits of a float depend on the order in which a warehouse adds up.
        rows = ([float(f"{c:.10g}") + 0.0 if isinstance(c, float) else c for c in row] for row in result.rows)
        shape = [column.kind.value for column in result.columns], len(result.rows), result.truncated
        digest.update("".join([ascii(shape), *sorted(map(ascii, rows))]).encode())
    return digest.hexdigest()


def _plain(query: Checked) -> str:
    return query.tree.sql(query.dialect, normalize=True, comments=False)


def _failure(grade: Grade, subject: str, attempt: QueryRun) -> GradeResult:
    return GradeResult(grade, f"{subject} failed: {_error(attempt)}", f"{subject} failed when it ran.")


def _error(attempt: QueryRun) -> str:
    """Unless it is the guard's, it is not for the brief: a warehouse may quote the value that it choked on."""
    return shortened(" ".join(attempt.error.split()), _ERROR_LENGTH)


class _Comparison:
    def __init__(self, truth_query: Checked, truth: Result, model: Result, names_are_data: bool) -> None:
        self.truth_query = truth_query
        self.truth, self.model, self.names_are_data = truth, model, names_are_data

    def verdict(self) -> GradeResult:
        truth, model = self.truth, self.model
        if not model.rows:
            beside = f"the truth has {_height(truth)}" if truth.rows else "so is the truth's, which proves nothing"
            return GradeResult(Grade.BAD, f"The model's result is empty; {beside}. Check the filters.")
        truth_columns, model_columns = columns_of(truth), columns_of(model)
        pairs = likeliest_pairs(truth_columns, model_columns)
        paired = {column for pair in pairs for column in (pair.truth, pair.model)}
        if extra := [column for column in model_columns if column not in paired]:
            return self._naming(Grade.BAD, "Extra", extra)
        if missing := [column for column in truth_columns if column not in paired]:
            return self._naming(Grade.REVIEW, "Missing", missing)
        if truth.truncated or model.truncated:
            sizes = f"the truth has {_height(truth)} and the model {_height(model)}"
            advice = "Compare the queries, or ask for fewer rows."
            return GradeResult(Grade.REVIEW, f"A result was truncated, so rows cannot be compared: {sizes}. {advice}")
        if not truth.rows:
            return GradeResult(
                Grade.REVIEW, f"The truth is empty, but the model has {_height(model)}. Check the truth."
            )
        return self._by_rows(pairs)

    def _by_rows(self, pairs: list[Pair]) -> GradeResult:
        remark = ""
        if len(self.truth.rows) == len(self.model.rows):
            try:
                if can_agree(pairs):
                    return self._good(pairs)
                if any(pair.truth.is_whole for pair in pairs) and can_agree(pairs, round_whole=True):
                    remark = _WHOLE_NUMBERS
            except TooAlike:
                remark = _TOO_ALIKE
        missing, extra = surpluses(pairs)
        if not missing.count and not extra.count:  # The search gave up, but the first guess was right.
            return self._good(pairs)
        if len(pairs) == len(self.truth.rows) == len(self.model.rows) == 1:
            values = f"The model gave {_shown(pairs[0].model, 0)}, and the truth {_shown(pairs[0].truth, 0)}."
            return GradeResult(
                Grade.BAD, _text(values, remark), _text("The model's one value differs from the truth's.", remark)
            )
        return GradeResult(Grade.REVIEW, *(_text(self._miss(pairs, missing, extra, v), remark) for v in (True, False)))

    def _good(self, pairs: list[Pair]) -> GradeResult:
        rounded = any(pair.truth.has_numbers and not pair.exact for pair in pairs)
        same = "value" if len(pairs) == len(self.truth.rows) == 1 else _height(self.truth)
        reason = f"The same {same} as the truth{', to 4 significant digits' if rounded else ''}."
        if order_differs(self.truth_query, [pair.truth for pair in pairs], [pair.model for pair in pairs]):
            return GradeResult(Grade.GOOD, f"{reason} {_OTHER_ORDER}", order_differs=True)
        return GradeResult(Grade.GOOD, reason)

    def _naming(self, grade: Grade, what: str, columns: list[Column]) -> GradeResult:
        widths = f"the truth has {counted(len(self.truth.columns), 'column')} and the model {len(self.model.columns)}"
        return GradeResult(grade, *(f"{what} {self._names(columns, values)}: {widths}." for values in (True, False)))

    def _names(self, columns: Sequence[Column], with_values: bool) -> str:
        by_name = with_values or not self.names_are_data
        names = [f"`{shortened(c.name, _NAME_LENGTH)}`" if by_name else str(c.position + 1) for c in columns]
        return f"{'column' if len(names) == 1 else 'columns'} {listed(names, 2)}"

    def _miss(self, pairs: list[Pair], missing: Surplus, extra: Surplus, with_values: bool) -> str:
        differing = [pair for pair in pairs if not pair.may_agree] if missing.count == extra.count else []
        # A wide row is cut short, so it starts with its first column and those that are known to differ.
        shown = pairs if len(pairs) <= 4 else list(dict.fromkeys([pairs[0], *differing, *pairs]))
        sentences = []
        if differing:
            sentences.append(f"Values differ in {self._names([pair.truth for pair in differing], with_values)}.")
        for surplus, words, columns in (
            (missing, f"{counted(missing.count, 'row')} missing", [pair.truth for pair in shown]),
            (extra, counted(extra.count, "extra row"), [pair.model for pair in shown]),
        ):
            if surplus.count:
                example = shortened(", ".join(_shown(c, surplus.first) for c in columns), _EXAMPLE_LENGTH)
                sentences.append(f"{words}, for example ({example})." if with_values else f"{words}.")
        return _text(*sentences)


def _height(result: Result) -> str:
    return f"{'over ' if result.truncated else ''}{counted(len(result.rows), 'row')}"


def _shown(column: Column, row: int) -> str:
    """Text is quoted, since '7' is not 7 and a stray space should show."""
    cell = column.cells[row]
    text = shortened(exact_text(cell), _CELL_LENGTH)
    return shortened(repr(text), _CELL_LENGTH + 2) if isinstance(cell, str) and not column.kind.is_number else text


def _text(*sentences: str) -> str:
    return " ".join(filter(None, sentences))
