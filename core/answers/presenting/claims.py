"""Hold a model's prose against the rows and the SQL. Pure, and strict: doubtful prose is dropped, the table stands."""

import re
from collections.abc import Collection
from decimal import Decimal

from core.answers.periods import dates, falls_in, named_periods, periods_hold, without_dates
from core.answers.presenting.figures import Figure, figures
from core.answers.presenting.formats import number
from core.answers.presenting.shape import shape_of
from core.sql.results import Result
from core.words import terms

Rows = frozenset[int]

_ARITHMETIC = re.compile(
    r"\b(twice|half|halved|doubled?|tripled?|(a|one|two|three)[ -](third|fifth)s?|a quarter of"
    r"|respectively|dozens?|hundreds?|(?<!\d )(thousand|million|billion)s?)\b"
)
_FELL = re.compile(r"\b(fell|fall|down|loss|lost|drop|decreas|declin|lower|less|below|minus|negative|deficit)")
_HIGHEST = re.compile(r"\b(highest|(?<!at )most|largest|biggest|greatest|peak\w*|top|best|leads?|led|maximum)\b")
_LOWEST = re.compile(r"\b(lowest|(?<!at )least|smallest|fewest|worst|minimum)\b")
_OVERALL = re.compile(r"\b(total\w*|overall|altogether|combined|in all|sum|average)\b")
_COMPARED = re.compile(r"\b(?:(more|higher|larger|greater|ahead)|less|fewer|lower|smaller|behind)\b.*\b(?:than|of)\b")
_BOUNDS = re.compile(r"\b(over|above|under|below|than|least|most|exceed\w*|top|first|last|past|within|between|and)\W*$")
_CURRENCY = re.compile(r"[$€£¥₹]|\b(?:dollars?|euros?|pounds?|usd|eur|gbp)\b")
_IS_SHARE = re.compile(r"%|pct|percent|rate|share|ratio|margin|growth|change")
_MOVED = re.compile(r"\b(fell|dropp|decreas|declin|down|rose|gr[eo]w|increas|up\b)")
_IS_CHANGE = re.compile(r"change|growth|diff|delta|increase|decrease|drop|gain| - ")
_IS_ENGLISH = re.compile(r"\b(the|is|was|are|were|with|has|had)\b")
_PROPER_NOUN = re.compile(r"(?<=[a-z,] )[A-Z][a-z]{2,}")
_EXCLUSIVE_END = re.compile(r"<(?!=)[^'<>]*'\d{4}-\d\d-01[^']*'")
_SENTENCE_END = re.compile(r"[.!?;](?:\s|$)|。")
_CLAUSE_END = re.compile(r",\s|\b(?:and|while|but|whereas|followed by|than|then)\b")
# Each mention of a row is replaced by one private-use character.
_FIRST_MARK = 0xE000
_MARK = re.compile("[\ue000-\uf8ff]")


def supported(prose: str, result: Result, conditions: str, question: str, *, partial: bool = False) -> bool:
    """`conditions` is the SQL's filters and limit. `partial` says that the writer did not see every row."""
    return _Check(result, _EXCLUSIVE_END.sub("", conditions), question.lower(), partial).holds(_MARK.sub("", prose))


class _Check:
    def __init__(self, result: Result, conditions: str, question: str, partial: bool) -> None:
        self.result, self.shape, self.question, self.partial = result, shape_of(result), question, partial
        self.headings = " ".join(column.name for column in result.columns).replace("_", " ").lower()
        self.names: dict[str, set[int]] = {}
        for at, row in enumerate(result.rows):
            for index, cell in enumerate(row):
                if cell is not None and (index in self.shape.labels or number(cell) is None):
                    self.names.setdefault(str(cell), set()).add(at)
        self.stated = f"{conditions} {self.headings} {' '.join(self.names)}".lower()
        self.filtered = {Decimal(n) for n in re.findall(r"\d+(?:\.\d+)?", without_dates(conditions + self.headings))}
        self.years = {Decimal(day.year) for day in dates(self.stated)} | {n for n in self.filtered if 1900 <= n < 2100}
        self.everything = frozenset(range(len(result.rows)))
        self.marks: list[Rows] = []

    def holds(self, prose: str) -> bool:
        prose = self._mark_names(prose)
        if not periods_hold(prose, self.stated, self.question, self.result):
            return False
        text = self._mark_periods(prose.lower())
        strangers = (name.lower() for name in _PROPER_NOUN.findall(prose) if name.lower() in text)
        if _IS_ENGLISH.search(text) and any(name not in self.stated + self.question for name in strangers):
            return False
        unknown_money = any(sign not in self.stated + self.question for sign in _CURRENCY.findall(text))
        if unknown_money or _ARITHMETIC.search(text):
            return False
        # The answer to "how many" must be in it, or "there are none" would pass.
        own = self._values(self.everything, self.shape.measures, text)
        if (
            len(self.result.rows) == 1
            and any(own)
            and not any(self._is_in(each, self.everything, text) for each in figures(text))
        ):
            return False
        return all(self._figures_hold(each) and self._ranks_hold(each) for each in _SENTENCE_END.split(text))

    def _mark(self, rows: Collection[int]) -> str:
        self.marks.append(frozenset(rows))
        return chr(_FIRST_MARK + len(self.marks) - 1)

    def _mark_names(self, prose: str) -> str:
        """A name such as "Route 66" or "Half Moon" is no figure. Short numbers might be, and are left."""
        for name in sorted(self.names, key=len, reverse=True):
            if len(name) > 2 and not dates(name) and name.lower() in prose.lower():
                whole = rf"(?<![0-9A-Za-z])(?<!\d[.,]){re.escape(name)}(?![0-9A-Za-z]|[.,-]\d)"
                prose = re.sub(whole, self._mark(self.names[name]), prose, flags=re.IGNORECASE)
        return prose

    def _mark_periods(self, text: str) -> str:
        for period in reversed(named_periods(text)):
            rows = {at for name, ats in self.names.items() if falls_in(name, period[0]) for at in ats}
            text = text[: period.start()] + (self._mark(rows) if rows else "") + text[period.end() :]
        return text

    def _mentions(self, text: str) -> list[Rows]:
        return [self.marks[ord(mark) - _FIRST_MARK] for mark in _MARK.findall(text)]

    def _figures_hold(self, sentence: str) -> bool:
        """Either every figure follows the row that it is from, or every figure comes before it."""
        claimed = sorted(
            (each for each in figures(sentence) if not self._is_given(each, sentence)), key=lambda f: f.start
        )
        if not claimed:
            return True
        if not _MARK.search(sentence):
            of_all = _OVERALL.search(sentence) and (self.partial or len(self.result.rows) > 1)
            return not of_all and all(self._is_in(each, self.everything, sentence) for each in claimed)
        edges = [0, *(at for each in claimed for at in (each.start, each.end)), len(sentence)]
        gaps = [self._mentions(sentence[start:end]) for start, end in zip(edges[::2], edges[1::2], strict=True)]
        return self._pair_up(claimed, gaps[:-1], sentence) or self._pair_up(
            claimed[::-1], [gap[::-1] for gap in gaps[:0:-1]], sentence
        )

    def _pair_up(self, claimed: list[Figure], mentions_before: list[list[Rows]], sentence: str) -> bool:
        rows: Rows = frozenset()
        for figure, mentions in zip(claimed, mentions_before, strict=True):
            for at, mention in enumerate(mentions):
                # "North in March" narrows it down, and "North and South" moves on.
                rows = (rows & mention if at else mention) or mention
            if not self._is_in(figure, rows, sentence):
                return False
        return True

    def _is_given(self, figure: Figure, sentence: str) -> bool:
        """A year, a filter's bound or the number of rows, used as such."""
        before, after = sentence[: figure.start], sentence[figure.end :]
        if figure.percent or before.endswith(" by "):
            return False
        if self.years.intersection(figure.readings) or (
            self.filtered.intersection(figure.readings) and _BOUNDS.search(before)
        ):
            return True
        counted = terms("row", "result", *(self.result.columns[index].name for index in self.shape.labels))
        is_count = not self.shape.measures or _BOUNDS.search(before) or counted & terms(*after.split()[:2])
        return bool(is_count) and len(self.result.rows) in figure.readings and not _MARK.search(before)

    def _is_in(self, figure: Figure, rows: Rows, sentence: str) -> bool:
        columns = self._columns_beside(figure, sentence)
        if sentence[: figure.start].endswith(" by ") and _MOVED.search(sentence):
            columns = [index for index in columns if _IS_CHANGE.search(self.result.columns[index].name.lower())]
        if not figure.percent:
            return figure.is_among(self._values(rows, columns, sentence))
        shares = [index for index in columns if _IS_SHARE.search(self.result.columns[index].name.lower())]
        fractions = [value * 100 for value in self._values(rows, columns, sentence) if abs(value) <= 1]
        return figure.is_among([*fractions, *self._values(rows, shares, sentence)])

    def _columns_beside(self, figure: Figure, sentence: str) -> Collection[int]:
        """The measure that is named right after a figure or just before it, or else any column."""
        following, preceding = re.match(r"\s*(\w*)", sentence[figure.end :]), sentence[: figure.start].split()[-2:]
        for near in (terms(following[1] if following else ""), terms(*preceding)):
            if named := [index for index in self.shape.measures if near & terms(self.result.columns[index].name)]:
                return named
        return range(len(self.result.columns))

    def _values(self, rows: Rows, columns: Collection[int], sentence: str) -> list[Decimal]:
        found = [
            value for at in rows for index in columns if (value := number(self.result.rows[at][index])) is not None
        ]
        return found + [-value for value in found if value < 0 and _FELL.search(sentence)]

    def _ranks_hold(self, sentence: str) -> bool:
        """What is called the highest, the lowest or more than another must be so, by some measure."""
        mentions, measures = self._mentions(sentence), self.shape.measures
        if len(self.result.rows) == 1 or not measures:
            return True

        def by(rows: Rows, index: int) -> list[Decimal]:
            return self._values(rows, [index], "") or [Decimal(0)]

        if (compared := _COMPARED.search(sentence)) and len(mentions) == 2:
            more, less = mentions if compared[1] else mentions[::-1]
            if not any(min(by(more, index)) > max(by(less, index)) for index in measures):
                return False
        for clause in _CLAUSE_END.split(sentence):
            named = self._mentions(clause) or (mentions if len(mentions) == 1 else [])
            for claim, pick in ((_HIGHEST, max), (_LOWEST, min)):
                if named and claim.search(clause) and not re.search(r"\b(second|third|next)\b", clause):
                    rows = frozenset.intersection(*named) or named[0]
                    if not any(pick(by(rows, index)) == pick(by(self.everything, index)) for index in measures):
                        return False
        return True
