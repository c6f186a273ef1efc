"""Grades the model's result by comparing it with the truth's, and puts the difference into words."""

from collections.abc import Sequence
from dataclasses import dataclass

from core.benchmarks.columns import ComparedColumn, columns_of
from core.benchmarks.grades import Caveat, Grade, GradeCode, GradeResult
from core.benchmarks.matching import ColumnPair, UnmatchedRows, likeliest_pairs, unmatched_rows
from core.benchmarks.ordering import order_differs
from core.benchmarks.pairing_search import ColumnsTooAlike, some_pairing_agrees
from core.phrases import counted, listed, shortened
from core.sql.grant import Checked
from core.sql.results import Result
from core.sql.values import exact_text

_LONGEST_EXAMPLE = 70
_LONGEST_CELL = 40
_LONGEST_NAME = 25
_MOST_NAMED_COLUMNS = 2
_NARROW_ROW_COLUMNS = 4  # An example of a wider row is likely to be cut short.


@dataclass(frozen=True)
class ResultComparison:
    """Two results to compare. The names and order of their columns mean nothing, nor does the order of their rows."""

    truth_query: Checked
    truth: Result
    model: Result
    names_are_data: bool  # So a brief reason gives a column's number instead.

    def grade(self) -> GradeResult:
        """Compare the columns, and then the rows."""
        truth, model = self.truth, self.model
        if not model.rows:
            beside = f"the truth has {_row_count(truth)}" if truth.rows else "so is the truth's, which proves nothing"
            reason = f"The model's result is empty; {beside}. Check the filters."
            return GradeResult(Grade.BAD, GradeCode.EMPTY_RESULT, reason)

        truth_columns, model_columns = columns_of(truth), columns_of(model)
        pairs = likeliest_pairs(truth_columns, model_columns)
        paired = {column for pair in pairs for column in (pair.truth, pair.model)}
        if extra := [column for column in model_columns if column not in paired]:
            return self._grade_unpaired(Grade.BAD, GradeCode.EXTRA_COLUMNS, "Extra", extra)
        if missing := [column for column in truth_columns if column not in paired]:
            return self._grade_unpaired(Grade.REVIEW, GradeCode.MISSING_COLUMNS, "Missing", missing)

        if truth.truncated or model.truncated:
            reason = (
                "A result was truncated, so rows cannot be compared: "
                f"the truth has {_row_count(truth)} and the model {_row_count(model)}. "
                "Compare the queries, or ask for fewer rows."
            )
            return GradeResult(Grade.REVIEW, GradeCode.TRUNCATED, reason)
        if not truth.rows:
            reason = f"The truth is empty, but the model has {_row_count(model)}. Check the truth."
            return GradeResult(Grade.REVIEW, GradeCode.EMPTY_TRUTH, reason)
        return self._grade_rows(pairs)

    @property
    def _is_one_value_each(self) -> bool:
        return all(len(result.columns) == len(result.rows) == 1 for result in (self.truth, self.model))

    def _grade_unpaired(
        self, grade: Grade, code: GradeCode, adjective: str, columns: list[ComparedColumn]
    ) -> GradeResult:
        widths = f"the truth has {counted(len(self.truth.columns), 'column')} and the model {len(self.model.columns)}"
        reason = f"{adjective} {self._name_columns(columns, with_values=True)}: {widths}."
        brief = f"{adjective} {self._name_columns(columns, with_values=False)}: {widths}."
        return GradeResult(grade, code, reason, brief)

    def _grade_rows(self, pairs: list[ColumnPair]) -> GradeResult:
        caveat = None
        if len(self.truth.rows) == len(self.model.rows):
            try:
                if some_pairing_agrees(pairs):
                    return self._grade_same(pairs)
                has_whole_numbers = any(pair.truth.has_whole_numbers for pair in pairs)
                if has_whole_numbers and some_pairing_agrees(pairs, round_whole=True):
                    caveat = Caveat.WHOLE_NUMBERS
            except ColumnsTooAlike:
                caveat = Caveat.COLUMNS_TOO_ALIKE

        missing, extra = unmatched_rows(pairs)
        if not missing.count and not extra.count:  # The search gave up, but the first guess was right.
            return self._grade_same(pairs)
        if self._is_one_value_each:
            (pair,) = pairs
            reason = f"The model gave {_cell_text(pair.model, 0)}, and the truth {_cell_text(pair.truth, 0)}."
            brief = "The model's one value differs from the truth's."
            return GradeResult(Grade.BAD, GradeCode.VALUE_DIFFERS, reason, brief).with_caveat(caveat)
        reason = self._describe_rows(pairs, missing, extra, with_values=True)
        brief = self._describe_rows(pairs, missing, extra, with_values=False)
        return GradeResult(Grade.REVIEW, GradeCode.ROWS_DIFFER, reason, brief).with_caveat(caveat)

    def _grade_same(self, pairs: list[ColumnPair]) -> GradeResult:
        what = "value" if self._is_one_value_each else _row_count(self.truth)
        was_rounded = any(pair.truth.has_numbers and not pair.exact for pair in pairs)
        precision = ", to 4 significant digits" if was_rounded else ""
        same = GradeResult(Grade.GOOD, GradeCode.SAME_RESULT, f"The same {what} as the truth{precision}.")
        if order_differs(self.truth_query, [pair.truth for pair in pairs], [pair.model for pair in pairs]):
            return same.with_caveat(Caveat.OTHER_ORDER)
        return same

    def _name_columns(self, columns: Sequence[ComparedColumn], *, with_values: bool) -> str:
        """Write "column `region`", or "columns 2 and 3" where names would give data away."""
        if with_values or not self.names_are_data:
            names = [f"`{shortened(column.name, _LONGEST_NAME)}`" for column in columns]
        else:
            names = [str(column.position + 1) for column in columns]
        noun = "column" if len(names) == 1 else "columns"
        return f"{noun} {listed(names, _MOST_NAMED_COLUMNS)}"

    def _describe_rows(
        self, pairs: list[ColumnPair], missing: UnmatchedRows, extra: UnmatchedRows, *, with_values: bool
    ) -> str:
        """Say how the rows differ, such as "3 rows missing, for example ('south', 72)."."""
        sentences = []
        differing = []
        if missing.count == extra.count:
            differing = [pair for pair in pairs if not pair.may_agree]
        if differing:
            names = self._name_columns([pair.truth for pair in differing], with_values=with_values)
            sentences.append(f"Values differ in {names}.")

        if len(pairs) > _NARROW_ROW_COLUMNS:
            # Start the examples with the first column and those that are known to differ.
            pairs = list(dict.fromkeys([pairs[0], *differing, *pairs]))
        if missing.count:
            example = _for_example([pair.truth for pair in pairs], missing.first) if with_values else ""
            sentences.append(f"{counted(missing.count, 'row')} missing{example}.")
        if extra.count:
            example = _for_example([pair.model for pair in pairs], extra.first) if with_values else ""
            sentences.append(f"{counted(extra.count, 'extra row')}{example}.")
        return " ".join(sentences)


def _row_count(result: Result) -> str:
    count = counted(len(result.rows), "row")
    return f"over {count}" if result.truncated else count


def _for_example(columns: Sequence[ComparedColumn], row: int) -> str:
    cells = ", ".join(_cell_text(column, row) for column in columns)
    return f", for example ({shortened(cells, _LONGEST_EXAMPLE)})"


def _cell_text(column: ComparedColumn, row: int) -> str:
    """Write a cell. Text is quoted, since '7' is not 7 and a stray space should show."""
    cell = column.cells[row]
    text = shortened(exact_text(cell), _LONGEST_CELL)
    if isinstance(cell, str) and not column.kind.is_number:
        return shortened(repr(text), _LONGEST_CELL + len("''"))
    return text
