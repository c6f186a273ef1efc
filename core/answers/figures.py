"""Hold a model's prose against the rows and the SQL. Pure, and strict: doubtful prose is dropped, the table stands."""

import calendar
import re
from collections.abc import Collection, Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from datetime import date
from decimal import Decimal

from core.answers.shape import number, shape_of
from core.spaces.words import words
from core.sql.results import Result, Row

_ISO_DATE = re.compile(r"\b(\d{4})-(\d\d)(?:-(\d\d))?(?!\d)")
_FIGURE = re.compile(
    r"(?P<minus>(?<![\w)])[-−][$€£¥]?)?(?P<digits>\d+(?:[.,'’]\d+|[ \u00a0\u202f]\d{3}(?!\d))*)\s?"
    r"(?P<unit>%|percent|(?:k|m|mm|bn|b|thousand|millions?|billions?|trillions?)\b|[万億亿])?",
    re.IGNORECASE,
)
_POWERS = {"k": 3, "thousand": 3, "m": 6, "mm": 6, "million": 6, "b": 9, "bn": 9, "billion": 9, "trillion": 12}
_POWERS |= {"万": 4, "億": 8, "亿": 8}
NUMBER_WORDS = dict(
    zip(
        """zero one two three four five six seven eight nine ten eleven twelve thirteen fourteen fifteen sixteen
        seventeen eighteen nineteen twenty thirty forty fifty sixty seventy eighty ninety""".split(),  # noqa: SIM905
        [*range(21), *range(30, 100, 10)],
        strict=True,
    )
)
_ARITHMETIC = re.compile(
    r"\b(twice|half|halved|doubled?|tripled?|(a|one|two|three)[ -](third|fifth)s?|a quarter of|dozens?|hundreds?"
    r"|(?<!\d )(thousand|million|billion)s?)\b"
)
# English, French, Spanish, German, Italian and Portuguese, without accents.
_MONTHS = {
    name: month
    for month, names in enumerate(
        """january jan janvier enero januar gennaio janeiro, february feb fevrier febrero februar febbraio fevereiro,
        march mars marzo marz marco, april apr avril abril aprile, may mai mayo maggio maio,
        june jun juin junio juni giugno junho, july jul juillet julio juli luglio julho, august aug aout agosto,
        september sep sept septembre septiembre settembre setembro,
        october oct octobre octubre oktober ottobre outubro, november nov novembre noviembre novembro,
        december dec decembre diciembre dezember dicembre dezembro""".split(","),  # noqa: SIM905
        1,
    )
    for name in names.split()
}
_MONTH = "|".join(_MONTHS)
_DAY = re.compile(
    rf"(?<![\d.,])(?P<before>\d\d?)(?:st|nd|rd|th|er|\.)? (?:of |de )?(?P<month>{_MONTH})\b"
    rf"|\b(?P<named>{_MONTH})\.? (?P<after>\d\d?)(?:st|nd|rd|th)?\b(?![.,]\d)"
    r"|(?P<numbered>\d\d?)月(?:(?P<ordinal>\d\d?)日)?"
)
_WEEKDAYS = [name.lower() for name in calendar.day_name]
_RELATIVE = re.compile(r"\b(?:(?:last|this|next|previous|past) (?:week|month|quarter|year)|today|yesterday)\b")
_QUARTER = re.compile(r"\bq([1-4])\b|\b(first|second|third|fourth) quarter\b")
_FELL = re.compile(r"\b(fell|fall|down|loss|lost|drop|decreas|declin|lower|less|below|minus|negative|deficit)")
_HIGHEST = re.compile(r"\b(highest|(?<!at )most|largest|biggest|greatest|peak\w*|leads?|led|maximum)\b")
_LOWEST = re.compile(r"\b(lowest|(?<!at )least|smallest|fewest|minimum)\b")
_OVERALL = re.compile(r"\b(total\w*|overall|altogether|combined|in all|sum|average)\b")
_CLAUSE_END = re.compile(r"[.,;](?:\s|$)|\b(?:and|while|but|whereas|followed by|than|then)\b")


@dataclass(frozen=True)
class Figure:
    readings: tuple[Decimal, ...]  # 1.234 is a thousand times more in German
    percent: bool
    is_change: bool = False

    def is_among(self, values: Iterable[Decimal], given: Collection[Decimal]) -> bool:
        """To the last digit written: 1.2 million stands for anything that rounds to it.

        A row count or a filter's number may be repeated, but is never a share or a change.
        """
        if not self.percent and not self.is_change and any(reading in given for reading in self.readings):
            return True
        scales = (1, 100) if self.percent else (1,)
        bounds = [(reading, Decimal(5).scaleb(int(reading.as_tuple().exponent) - 1)) for reading in self.readings]
        return any(abs(value * s - reading) <= slack for value in values for reading, slack in bounds for s in scales)


def figures(text: str) -> Iterator[Figure]:
    for match in _FIGURE.finditer(text):
        unit, digits = (match["unit"] or "").lower(), re.sub(r"[\s'’]", "", match["digits"])
        readings = [
            Decimal(digits.replace(group, "").replace(point, ".")).scaleb(_POWERS.get(unit.rstrip("s"), 0))
            for group, point in (",.", ".,")
            if re.fullmatch(rf"(\d+|[1-9]\d{{0,2}}([{group}]\d{{3}})+)([{point}]\d+)?", digits)
        ]
        if text.isascii() and len(readings) == 2 and re.search(r"\b(the|is|was|are|were|of|with|has)\b", text):
            del readings[1]
        signed = (reading.copy_negate() if match["minus"] else reading for reading in readings)
        yield Figure(tuple(signed), unit in ("%", "percent"), text[: match.start()].endswith(" by "))
    # "One" is more often a pronoun than a count, and "cent" or "ten" mean other things elsewhere.
    for word in re.findall(r"[a-z]+", text.lower()):
        if word in NUMBER_WORDS and word != "one":
            yield Figure((Decimal(NUMBER_WORDS[word]),), False)


def supported(prose: str, result: Result, conditions: str, question: str, *, partial: bool = False) -> bool:
    """`conditions` is the SQL's filters and limit. `partial` says that the writer did not see every row."""
    headings = " ".join(column.name for column in result.columns).replace("_", " ")
    cells = [str(cell) for row in result.rows for cell in row if cell is not None]
    texts = {cell for cell in cells if number(cell) is None}
    stated = f"{conditions} {headings} {' '.join(texts)}".lower()
    # A name such as "Route 66" or "Half Moon" is no figure.
    bare = prose
    for text in sorted(texts, key=len, reverse=True):
        if len(text) > 2 and not _ISO_DATE.match(text):
            bare = re.sub(rf"(?<!\w){re.escape(text)}(?!\w)", "_", bare) if text in bare else bare
    lowered = bare.lower()
    if _ARITHMETIC.search(lowered) or (partial and _OVERALL.search(lowered) and not _OVERALL.search(headings.lower())):
        return False
    if not _periods_hold(bare, stated, question.lower(), result):
        return False
    asked_for = re.findall(r"\d+(?:\.\d+)?", _ISO_DATE.sub("", f"{conditions} {headings}"))
    given = [Decimal(n) for n in (len(result.rows), *asked_for, *(day.year for day in _dates(stated)))]
    values = _numbers(result.rows)
    if _FELL.search(lowered):
        values += [-value for value in values if value < 0]
    if not all(figure.is_among(values, given) for figure in figures(_undated(lowered))):
        return False
    return all(_attributed(clause, result, given) for clause in _CLAUSE_END.split(prose))


def _undated(text: str) -> str:
    """Without the periods, which are checked as periods."""
    return _DAY.sub("", _QUARTER.sub("", _ISO_DATE.sub("", text)))


def _numbers(rows: Iterable[Row]) -> list[Decimal]:
    return [value for row in rows for cell in row if (value := number(cell)) is not None]


def _periods_hold(prose: str, stated: str, question: str, result: Result) -> bool:
    lowered = prose.lower()
    if any(match[0] not in stated for match in _ISO_DATE.finditer(prose)):
        return False
    days = _dates(stated)
    months = {day.month for day in days} | {_MONTHS[word] for word in words(stated) if word in _MONTHS}
    quarters = {(month + 2) // 3 for month in months} | {int(q) for q in re.findall(r"q([1-4])\b", stated)}
    # A number stands for a month or a quarter only where the query speaks of one.
    numbered = {int(n) for n in re.findall(r"\b\d\d?\b", stated)}
    numbered |= {c for row in result.rows for i in shape_of(result).periods if isinstance(c := row[i], int)}
    months |= numbered if re.search(r"month|%m", stated) else set()
    quarters |= numbered if "quarter" in stated else set()
    named = words(re.sub(r"\bmay\b", "", prose))
    if any(_MONTHS[word] not in months for word in named if word in _MONTHS):
        return False
    for day in _DAY.finditer(lowered):
        month = int(day["numbered"] or _MONTHS[day["month"] or day["named"]])
        of_month = int(day["before"] or day["after"] or day["ordinal"] or 0)
        if not any(known.month == month and of_month in (0, known.day) for known in days):
            return False
    if any(word not in stated for word in named if word in _WEEKDAYS):
        return False
    for digit, ordinal in _QUARTER.findall(lowered):
        if int(digit or ("first", "second", "third", "fourth").index(ordinal) + 1) not in quarters:
            return False
    is_relative = re.search(r"current_|now|today", stated)
    return all(is_relative and period in question for period in _RELATIVE.findall(lowered))


def _dates(text: str) -> list[date]:
    found = []
    for year, month, day in _ISO_DATE.findall(text):
        with suppress(ValueError):
            found.append(date(int(year), int(month), int(day or 1)))
    return found


def _attributed(clause: str, result: Result, given: list[Decimal]) -> bool:
    """A clause that names rows may only give their figures, and call them highest or lowest if they are."""
    shape, lowered = shape_of(result), clause.lower()
    rows = [row for row in result.rows if any(_names(lowered, str(row[index])) for index in shape.labels)]
    if not rows or len(result.rows) == 1:
        return True
    own = [abs(value) for value in _numbers(rows)]
    labels = [Decimal(n) for row in rows for index in shape.labels for n in re.findall(r"\d+", str(row[index]))]
    for figure in figures(_undated(lowered)):
        if not figure.is_among([*own, *(-value for value in own)], labels + given):
            return False
    for claim, pick in ((_HIGHEST, max), (_LOWEST, min)):
        if shape.measures and claim.search(lowered) and not re.search(r"\b(second|third|next)\b", lowered):
            columns = [(index, _numbers((row[index],) for row in result.rows)) for index in shape.measures]
            if not any(number(row[index]) == pick(values) for index, values in columns if values for row in rows):
                return False
    return True


def _names(clause: str, label: str) -> bool:
    if (days := _dates(label)) and _ISO_DATE.match(label):
        years = re.findall(r"\b(?:19|20)\d\d\b", clause)
        in_words = any(_MONTHS.get(word) == days[0].month for word in words(clause))
        return label[:7] in clause or (in_words and (not years or str(days[0].year) in years))
    return len(label) > 1 and bool(re.search(rf"(?<![\w.,]){re.escape(label.lower())}(?![\w]|[.,]\d)", clause))
