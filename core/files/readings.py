"""The ways to understand a cell's text, such as day-first dates or decimal commas.

Each is SQL over the text `v`, and gives NULL where the text does not fit.
"""

from dataclasses import dataclass
from enum import Enum, auto

from core.files.csv_cells import CURRENCY, SIGN, UNIT
from core.sql.duckdb_text import literal


class ColumnContent(Enum):
    """What a column holds, unless it is text. The value is how messages say it."""

    NUMBER = "numbers"
    BOOLEAN = "true and false"
    DATE = "dates"


class Convention(Enum):
    """A choice that a file makes once for all of its columns."""

    DECIMAL_POINT = auto()
    DECIMAL_COMMA = auto()
    DAY_FIRST = auto()
    MONTH_FIRST = auto()


@dataclass(frozen=True)
class CellReading:
    """One way to understand a cell's text, such as a date with its day first."""

    sql: str
    meaning: ColumnContent
    convention: Convention | None = None
    has_short_year: bool = False
    is_loose: bool = False  # Versions and codes are written like it too.


def where_matches(pattern: str, value: str) -> str:
    return f"CASE WHEN regexp_full_match(v, {literal(pattern)}) THEN {value} END"


def _number(decimal_mark: str, group_marks: str) -> str:
    """Gives the number as plain text, so that no digit is lost before its type is known."""
    mark, group = f"[{decimal_mark}]", f"[{group_marks}]"
    in_thousands = rf"[1-9]\d{{0,2}}({group}\d{{3}})+"
    in_lakhs = rf"[1-9]\d?({group}\d\d)+{group}\d{{3}}"
    # An exponent needs a sign or a fraction, since 1e5 is more often a product's code.
    with_exponent = rf"\d+({mark}\d+[eE][-+]?|[eE][-+])\d+"
    size = rf"((\d+|{in_thousands}|{in_lakhs})({mark}\d+)?|{mark}\d+|{with_exponent}|[iI]nf(inity)?)"
    # Without its space, CAD100 is more often a product's code too.
    before = rf"(({SIGN})\pZ*|({CURRENCY})\pZ+)?"
    after = rf"(\pZ*{UNIT})?"
    signed = rf"[-−–+]?\pZ?{before}{size}"
    in_brackets = rf"\({before}{size}{after}\)"
    minus_after = rf"{size}{after}-"
    amount = f"{before}({signed}|{in_brackets}|{minus_after}){after}"

    digits = f"translate(regexp_replace(v, {literal(f'{UNIT}|[{group_marks}()+]')}, '', 'g'), '−–', '--')"
    sign = r"CASE WHEN regexp_matches(v, '\(|-\D*$') THEN '-' ELSE '' END"
    spelled = where_matches(amount, f"{sign} || replace(rtrim({digits}, '-'), '{decimal_mark}', '.')")
    zero = where_matches(rf"{UNIT}\pZ*-|-\pZ*{UNIT}", "'0'")  # as Excel's Accounting format writes it
    # Most numbers are plain, and are spared the long pattern.
    plain = r"-?\d+(\.\d+)?" if decimal_mark == "." else r"-?\d+"
    return f"CASE WHEN regexp_full_match(v, {literal(plain)}) THEN v ELSE coalesce({spelled}, {zero}) END"


_CLOCKS = ("", " %H:%M", " %H:%M:%S", " %H:%M:%S.%f", " %I:%M %p", " %I:%M:%S %p", " %I:%M%p", " %I:%M:%S%p")
_ISO_TIME = r"[ T]\d\d?:\d\d(:\d\d(\.\d+)?)?"
_LONG_YEAR = r"[^:]*\b\d{4}\b.*"
_NAMED_MONTH_FORMATS = ("%d %b %Y", "%d-%b-%Y", "%d/%b/%Y", "%d %B %Y", "%b %d, %Y", "%B %d, %Y", "%b %d %Y")
_NAMED_MONTH_SHORT_YEAR = r"\d\d?[-/ ]\pL+\.?[-/ ]\d\d(,? \d\d?:.*)?"
_NO_WEEKDAY = r"regexp_replace(v, '(?i)^(mon|tue|wed|thu|fri|sat|sun)[a-z]*\.?,? ', '')"
_PLAIN_MONTH = rf"regexp_replace({_NO_WEEKDAY}, '(?i)\b(?:(sep)t\b\.?|([a-z]{{3}})\.)', '\1\2')"  # Sept and Jan.


def _dates(pattern: str, *days: str, text: str = "v") -> str:
    """Text that has the pattern, in one of these formats, with or without a time of day."""
    formats = ", ".join(literal(day + clock) for day in days for clock in _CLOCKS)
    # Some programs put a comma between the day and the time.
    without_comma = rf"regexp_replace({text}, ',( \d\d?:)', '\1')"
    return where_matches(pattern, f"try_strptime({without_comma}, [{formats}])")


def _short_year(separator: str, convention: Convention) -> CellReading:
    order = ["%d", "%m", "%y"] if convention is Convention.DAY_FIRST else ["%m", "%d", "%y"]
    pattern = rf"\d\d?[{separator}]\d\d?[{separator}]\d\d(,? \d\d?:.*)?"
    sql = _dates(pattern, separator.join(order))
    return CellReading(sql, ColumnContent.DATE, convention, has_short_year=True, is_loose=separator != "/")


_ISO_DATE = where_matches(rf"\d{{4}}[-/]\d\d?[-/]\d\d?({_ISO_TIME})?", "TRY_CAST(v AS TIMESTAMP)")
_OTHER_YEAR_FIRST = _dates(r"\d{4}.*[mM日].*", "%Y-%m-%d", "%Y/%m/%d", "%Y年%m月%d日")

DECIMAL_POINT = CellReading(_number(".", r",'’\pZ"), ColumnContent.NUMBER, Convention.DECIMAL_POINT)
DECIMAL_COMMA = CellReading(_number(",", r".'’\pZ"), ColumnContent.NUMBER, Convention.DECIMAL_COMMA)
MONTH = CellReading(
    where_matches(_LONG_YEAR, f"try_strptime({_PLAIN_MONTH}, ['%b %Y', '%B %Y', '%b-%Y', '%B-%Y', '%m/%Y'])"),
    ColumnContent.DATE,
    is_loose=True,
)
SHORT_MONTH = CellReading(
    where_matches(r"\pL+\.?(-| ')\d\d", f"try_strptime({_PLAIN_MONTH}, ['%b-%y', '%B-%y', '%b ''%y'])"),
    ColumnContent.DATE,
    has_short_year=True,
    is_loose=True,
)
READINGS = (
    DECIMAL_POINT,
    DECIMAL_COMMA,
    CellReading("CASE lower(v) WHEN 'true' THEN true WHEN 'false' THEN false END", ColumnContent.BOOLEAN),
    CellReading(f"coalesce({_ISO_DATE}, {_OTHER_YEAR_FIRST})", ColumnContent.DATE),
    CellReading(_dates(r"(19|20)\d\d\..*", "%Y.%m.%d"), ColumnContent.DATE, is_loose=True),
    CellReading(
        _dates(rf"\d\d?\D{_LONG_YEAR}", "%d/%m/%Y", "%d-%m-%Y", "%d.%m.%Y"), ColumnContent.DATE, Convention.DAY_FIRST
    ),
    CellReading(_dates(rf"\d\d?\D{_LONG_YEAR}", "%m/%d/%Y", "%m-%d-%Y"), ColumnContent.DATE, Convention.MONTH_FIRST),
    CellReading(_dates(_LONG_YEAR, *_NAMED_MONTH_FORMATS, text=_PLAIN_MONTH), ColumnContent.DATE),
    _short_year("/", Convention.DAY_FIRST),
    _short_year("/", Convention.MONTH_FIRST),
    _short_year("-", Convention.DAY_FIRST),
    _short_year("-", Convention.MONTH_FIRST),
    _short_year(".", Convention.DAY_FIRST),
    CellReading(
        _dates(_NAMED_MONTH_SHORT_YEAR, "%d-%b-%y", "%d/%b/%y", "%d %b %y", "%d %B %y", text=_PLAIN_MONTH),
        ColumnContent.DATE,
        has_short_year=True,
    ),
    MONTH,
    SHORT_MONTH,
)
