"""What a model may not say in its own words: numbers, and in English also directions, ranks and unknown names.

Code writes those. Where a model writes one anyway, it stands only if the facts beside it say the same.
"""

import re
import unicodedata
from collections.abc import Sequence
from dataclasses import dataclass

from core.answers.presenting.changes import sign_of
from core.answers.presenting.pieces import Mention, Piece
from core.answers.presenting.sheet import DoesNotHold, Fact, Sheet
from core.answers.presenting.times import YEARS
from core.words import NUMBER_WORDS, words

CLAUSE_END = re.compile(r"[,;:–—，；：、]|\b(?:and|but|while|whereas|then)\b", re.IGNORECASE)

_UP = """up|rose|rises?|risen|rising|gr[eo]ws?|grown|growing|increas\\w+|climb\\w*|jump\\w*|spik\\w+|surg\\w+|gain\\w*
    |higher|more|above|ahead|exceed\\w*|greater|larger|beats?"""
_DOWN = """down|fell|falls?|fallen|falling|drop\\w*|decreas\\w+|declin\\w+|dip\\w*|shr[aiu]nk\\w*|slump\\w*|lost
    |lower|less|fewer|below|behind|smaller|trail\\w*"""
_DIRECTION = re.compile(rf"\b(?:(?P<up>{_UP})|{_DOWN})\b", re.IGNORECASE | re.VERBOSE)
_RANK = re.compile(
    r"""\b(?: (?P<highest>highest|(?<!at\ )most|largest|biggest|greatest|strongest|fastest|peak\w*|leads?|led|leading
                         |top(?!\ ?(\d|$)))
            | (?P<lowest>lowest|(?<!at\ )least|smallest|fewest|weakest|slowest)
            | best|worst )\b""",
    re.IGNORECASE | re.VERBOSE,
)
_IDIOM = re.compile(r"\b((made|makes?|sign\w+|adds?) up|(broken|breaks?) down)$")
_SWEEPING = re.compile(r"\b(every|each|all|always|steadily|consistently|not|never)\b|n['’]t\b", re.IGNORECASE)
_AMOUNT = re.compile(
    r"\b(twice|half|halved|doubled?|tripled?|thirds?|fifths?|dozens?|hundreds?|thousands?|[mb]illions?|percent"
    r"|respectively|only (one|such)|the only)\b|[十百千万萬億亿%‰]|[$€£¥₹](?!\d)",
    re.IGNORECASE,
)
_TOKEN = re.compile(r"[^\W_]+(?:[.,]\d+[^\W_]*)*%?")
_QUANTITY = re.compile(r"(?:q|fy)?(?P<digits>\d[\d,]*(?:\.\d+)?)(?P<suffix>[km%]?)")
_POWERS = {"k": 1000, "m": 1_000_000}
_PROPER_NAME = re.compile(r"\b[A-Z][a-z]{2,}")


@dataclass(frozen=True)
class Given:
    """What a sentence may repeat: the question, and the numbers by which its query picked the rows."""

    question: str
    numbers: frozenset[float] = frozenset()
    background: str = ""  # The space's instructions, how the question was read, and so on.

    def allows(self, before: str, token: str, after: str) -> bool:
        """Whether a number is a year of the query, or a bound such as "90 days" that the asker gave and it uses."""
        value = _value_of(token)
        if value is None:
            return token[:1].isalpha() and token in _tokens(self.background)  # A code, such as SPRING20.
        if value not in self.numbers:
            return False
        if token.isdecimal() and int(token) in YEARS:
            return True
        is_period = token[0].isalpha() and token[-1].isdigit()  # "Q3" means the same anywhere.
        asked = ["", *_tokens(self.question), ""]
        for word_before, word, word_after in zip(asked, asked[1:], asked[2:], strict=False):
            is_in_place = is_period or (before != "" and before == word_before) or (after != "" and after == word_after)
            if _value_of(word) == value and word.endswith("%") == token.endswith("%") and is_in_place:
                return True
        return False


def require_no_figures(pieces: Sequence[Piece], given: Given) -> None:
    """Refuse a number in the model's own words, unless it only repeats what was asked."""
    for place, piece in enumerate(pieces):
        if not isinstance(piece, str):
            continue
        tokens = [*_edge_word(pieces, place - 1, -1), *_tokens(piece), *_edge_word(pieces, place + 1, 0)]
        for before, token, after in zip(tokens, tokens[1:], tokens[2:], strict=False):
            is_number = token in NUMBER_WORDS and token != "one"  # That is more often a pronoun.
            if (is_number or any(map(_is_numeral, token))) and not given.allows(before, token, after):
                raise DoesNotHold(f"{token} is no fact")
        if _AMOUNT.search(re.sub(r"(?<=\d)%", "", piece)) or re.search("[{}]", piece):
            raise DoesNotHold("it works something out by itself")


def require_known_names(pieces: Sequence[Piece], given: Given, sheets: Sequence[Sheet]) -> None:
    """Refuse a name in an English sentence, such as a region or a month, that nothing has mentioned."""
    known = set(words(f"{given.question} {given.background}"))
    for sheet in sheets:
        known.update(words(" ".join([sheet.about, str(sheet)])))
    for place, piece in enumerate(pieces):
        if not isinstance(piece, str):
            continue
        for name in _PROPER_NAME.finditer(piece):
            opens_sentence = place == 0 and not any(map(str.isalpha, name.string[: name.start()]))
            if not opens_sentence and name[0].lower() not in known:
                raise DoesNotHold(f"{name[0]} is not in the result")


def direction_before(text: str) -> int | None:
    """The direction that some words end in, as "revenue rose by " does."""
    for match in _DIRECTION.finditer(text):
        if text[match.end() :].strip() in ("", "by", "about", "by about"):
            return 1 if match["up"] else -1
    return None


def require_true_claims(pieces: Sequence[Piece], sheets: Sequence[Sheet]) -> None:
    """Refuse a word such as "fell" or "highest" that the facts of its clause do not bear out."""
    for place, piece in enumerate(pieces):
        if not isinstance(piece, str):
            continue
        for match in _DIRECTION.finditer(piece):
            clause = _Clause(pieces, place, match)
            is_idiom = _IDIOM.search(piece[: match.end()])
            if not is_idiom and (clause.is_sweeping or _direction(clause) != (1 if match["up"] else -1)):
                raise DoesNotHold(f"nothing bears out “{match[0]}”")
        for match in _RANK.finditer(piece):
            signs = [1] if match["highest"] else [-1] if match["lowest"] else [1, -1]
            if not _is_ranked(_Clause(pieces, place, match), signs, sheets):
                raise DoesNotHold(f"nothing bears out “{match[0]}”")


class _Clause:
    """The pieces around one word of a sentence, each side nearest first."""

    def __init__(self, pieces: Sequence[Piece], place: int, word: re.Match[str]) -> None:
        self.earlier = [word.string[: word.start()], *reversed(pieces[:place])]
        self.later = [word.string[word.end() :], *pieces[place + 1 :]]
        self.before = self._until_end(self.earlier, -1)
        self.after = self._until_end(self.later, 0)
        own_words = " ".join(piece for piece in (*self.before, *self.after) if isinstance(piece, str))
        self.is_sweeping = _SWEEPING.search(own_words) is not None
        self.is_denied = re.search(r"\b(not|never)\b|n['’]t\b", own_words) is not None

    @staticmethod
    def _until_end(pieces: list[Piece], nearest_part: int) -> list[Piece]:
        for count, piece in enumerate(pieces):
            if isinstance(piece, str) and CLAUSE_END.search(piece):
                return [*pieces[:count], CLAUSE_END.split(piece)[nearest_part]]
        return pieces


def _direction(clause: _Clause) -> int | None:
    """Which way the figures around a word such as "rose" or "below" go."""
    after = _facts(clause.after)
    nearest = next(iter(after or _facts(clause.before)), None)
    if nearest is None:
        return None
    if nearest.sign is not None:
        return nearest.sign
    following = clause.after[0]
    link = following.split()[0] if isinstance(following, str) and following.split() else ""
    if link in ("from", "to") and len(after) > 1:
        first, second = after[:2]
        return _difference(second, first) if link == "from" else _difference(first, second)
    if len(after) > 1:
        between = clause.after[clause.after.index(after[0]) + 1 :]
        if str(between[0]).split()[:1] == ["than"]:  # "Higher at {B1} than South at {B2}".
            return _difference(*after[:2])
    if after and link in ("from", "than", "of", "the", "on"):
        differences = (_difference(earlier, nearest) for earlier in _facts(clause.earlier))
        return next((each for each in differences if each is not None), None)
    # "Rose to {B5}" says what it became, where "rose {B5}" would make a change of it.
    leading = clause.after[clause.after.index(nearest) - 1] if after else ""
    if str(leading).endswith(" to ") and nearest.row is not None and nearest.column is not None:
        return nearest.sheet.step(nearest.row, nearest.column)
    return None


def _difference(one: Fact, other: Fact) -> int | None:
    if one.value is None or other.value is None or one.unit != other.unit:
        return None
    return sign_of(one.value - other.value)


def _is_ranked(clause: _Clause, signs: list[int], sheets: Sequence[Sheet]) -> bool:
    """Whether the row that a clause is about has the highest, or the lowest, of the measure that it names."""
    if clause.is_denied:
        return False
    if all(len(sheet.result.rows) == 1 for sheet in sheets):
        return True  # The query picked the row.
    own = [*clause.before, *clause.after]
    around = [*own, *clause.earlier, *clause.later]
    subject = next((piece for piece in around if _is_of_a_row(piece)), None)
    named = {piece.spelling for piece in own if isinstance(piece, Mention) and piece.is_column}
    for sheet in sheets:
        rows = _rows_of(subject, sheet)
        figures = [fact for fact in _facts([*own, *clause.later]) if fact.sheet is sheet and fact.row in rows]
        columns = [index for index in sheet.shape.measures if sheet.column_name(index).spellings & named]
        columns = columns or [fact.column for fact in figures[:1] if fact.column is not None]
        if not columns and sheet.shape.subject is not None:
            columns = [sheet.shape.subject]
        rows = [fact.row for fact in figures[:1] if fact.row is not None] or rows
        if any(sheet.is_extreme(row, index, sign) for row in rows for index in columns for sign in signs):
            return True
    return False


def _is_of_a_row(piece: Piece) -> bool:
    return (isinstance(piece, Mention) and not piece.is_column) or (isinstance(piece, Fact) and piece.row is not None)


def _rows_of(subject: Piece | None, sheet: Sheet) -> list[int]:
    if isinstance(subject, Fact):
        return [subject.row] if subject.sheet is sheet and subject.row is not None else []
    if not isinstance(subject, Mention):
        return []
    rows = range(len(sheet.result.rows))
    return [row for row in rows if any(subject.spelling in name.spellings for name in sheet.row_names(row))]


def _facts(pieces: Sequence[Piece]) -> list[Fact]:
    return [piece for piece in pieces if isinstance(piece, Fact)]


def _tokens(text: str) -> list[str]:
    return _TOKEN.findall(text.lower())


def _edge_word(pieces: Sequence[Piece], place: int, end: int) -> list[str]:
    """The word of a neighbouring name that touches some text, or an empty one."""
    neighbour = pieces[place] if 0 <= place < len(pieces) else None
    tokens = _tokens(neighbour.text) if isinstance(neighbour, Mention) else []
    return [tokens[end] if tokens else ""]


def _is_numeral(character: str) -> bool:
    return unicodedata.category(character).startswith("N")


def _value_of(token: str) -> float | None:
    if token in NUMBER_WORDS:
        return float(NUMBER_WORDS[token])
    match = _QUANTITY.fullmatch(token)
    return float(match["digits"].replace(",", "")) * _POWERS.get(match["suffix"], 1) if match else None
