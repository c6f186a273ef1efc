"""The numbers in a piece of prose, however they are written."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from decimal import Decimal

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


@dataclass(frozen=True)
class Figure:
    readings: tuple[Decimal, ...]  # 1.234 is a thousand times more in German
    percent: bool
    start: int
    end: int

    def is_among(self, values: Iterable[Decimal]) -> bool:
        """To the last digit written: 1.2 million stands for anything that rounds to it."""
        bounds = [(reading, Decimal(5).scaleb(int(reading.as_tuple().exponent) - 1)) for reading in self.readings]
        return any(abs(value - reading) <= slack for value in values for reading, slack in bounds)


def figures(text: str) -> Iterator[Figure]:
    for match in _FIGURE.finditer(text):
        unit, digits = (match["unit"] or "").lower(), re.sub(r"[\s'’]", "", match["digits"])
        readings = [
            Decimal(digits.replace(group, "").replace(point, ".")).scaleb(_POWERS.get(unit.rstrip("s"), 0))
            for group, point in (",.", ".,")
            if re.fullmatch(rf"(\d+|[1-9]\d{{0,2}}([{group}]\d{{3}})+)([{point}]\d+)?", digits)
        ]
        if len(readings) == 2 and re.search(r"\b(the|is|was|are|were|of|with|has)\b", text):
            del readings[1]
        signed = (reading.copy_negate() if match["minus"] else reading for reading in readings)
        yield Figure(tuple(signed), unit in ("%", "percent"), *match.span())
    # "One" is more often a pronoun than a count, and "cent" or "ten" mean other things elsewhere.
    for word in re.finditer(r"[a-z]+", text.lower()):
        if word[0] in NUMBER_WORDS and word[0] != "one":
            yield Figure((Decimal(NUMBER_WORDS[word[0]]),), False, *word.span())
