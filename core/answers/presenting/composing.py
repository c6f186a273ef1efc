"""Fills in a model's sentence. Code writes each figure, and the figure's label unless that stands right beside it.

"North leads with {B1}."         North leads with $2.33M.
"The leader made {B1}."          The leader made $2.33M (North).
"South leads with {B1}."         DoesNotHold
"North leads with $2.4M."        DoesNotHold
"""

import re
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass

from core.answers.presenting.pieces import Copied, Mention, Piece, Reader
from core.answers.presenting.sheet import ENGLISH, DoesNotHold, Fact, Name, Sheet
from core.answers.presenting.wording import (
    CLAUSE_END,
    Given,
    direction_before,
    require_known_names,
    require_no_figures,
    require_true_claims,
)
from core.phrases import capitalised
from core.words import COMMON_WORDS, words

MOST_WORDS_TO_NAME = 6  # Between a figure and its name, in one clause.
MOST_WORDS_PAST_COMMA = 1  # As in "Tuesday is best, averaging {B1}", not counting words such as "at" and "the".

_SENTENCE_END = re.compile(r"(?<=[.!?])\s+|(?<=[。！？])|\n+")
_YES_OR_NO = re.compile(r"\s*(yes|no)\b[.,:!]\s*", re.IGNORECASE)
_LINK = re.compile(r"\s*\(?\s*(?:(?:in|for|at|by|from|on|of|en|pour|für|im|à|de)\s+)?(?:the\s+)?", re.IGNORECASE)
_SETS_AGAINST = re.compile(r"\b(than|ahead|followed|behind|against|versus|vs)\b")
_ALTERS_FROM_BEFORE = re.compile(r"(?:[0-9A-Za-z+−#]|(?<!\S)-|\d[.,]|\b(?:minus|negative) )$")
_ALTERS_FROM_AFTER = re.compile(r"[0-9A-Za-z×]|[.,]\d| (?:[kKMB]|bn|times)\b")


@dataclass(frozen=True)
class Sentence:
    """One sentence, filled in."""

    text: str
    sheets: tuple[Sheet, ...]  # Those whose figures it has.
    names_a_row: bool


class Composer:
    """Fills in what a model wrote about some sheets."""

    def __init__(self, sheets: Sequence[Sheet], given: Given) -> None:
        self._sheets = sheets
        self._given = given
        self._reader = Reader(sheets)

    def compose(self, text: str) -> str:
        """All of a short text. Raises DoesNotHold if any of it does not, or if it says nothing of the result."""
        opening = _YES_OR_NO.match(text)
        start = opening.end() if opening else 0
        sentences = [self.fill(pieces) for pieces in self.split(text[start:])]
        has_figures = any(sheet.shape.measures for sheet in self._sheets)
        if not any(each.sheets or (each.names_a_row and not has_figures) for each in sentences):
            raise DoesNotHold("it gives no figure")
        filled = " ".join(sentence.text for sentence in sentences)
        goes_on = opening is not None and opening[0].rstrip()[-1] in ",:"
        if goes_on and text[start : start + 1].islower():
            filled = text[start] + filled[1:]
        return f"{text[:start].strip()} {filled}".strip()

    def split(self, text: str) -> list[list[Piece | Copied]]:
        """The pieces of each sentence. A full stop within a name, as in "St. Ives", ends none."""
        sentences: list[list[Piece | Copied]] = [[]]
        for piece in self._reader.read(text):
            first, *others = _SENTENCE_END.split(piece) if isinstance(piece, str) else [piece]
            sentences[-1].append(first)
            sentences += [[other] for other in others]
        return [pieces for pieces in sentences if len(pieces) > 1 or str(pieces[0]).strip()]

    def fill(self, read: list[Piece | Copied]) -> Sentence:
        """Raises DoesNotHold."""
        pieces = _without_repeated_units(self._with_copies_resolved(read))
        require_no_figures(pieces, self._given)
        if self._sheets[0].language == ENGLISH:
            require_known_names(pieces, self._given, self._sheets)
        require_true_claims(pieces, self._sheets)

        text = " ".join("".join(_Labeller(pieces).texts()).split())
        sheets = dict.fromkeys(piece.sheet for piece in pieces if isinstance(piece, Fact))
        names_a_row = any(isinstance(piece, Mention) and not piece.is_column for piece in pieces)
        opens_with_name = not pieces[0] and isinstance(pieces[1], Mention) and not pieces[1].text.isalpha()
        return Sentence(text if opens_with_name else capitalised(text), tuple(sheets), names_a_row)

    def _with_copies_resolved(self, read: list[Piece | Copied]) -> list[Piece]:
        """Take each copied figure for a reference to its fact, so that it too gets its label."""
        pieces: list[Piece] = []
        for place, piece in enumerate(read):
            if not isinstance(piece, Copied):
                pieces.append(piece)
                continue
            before, after = words(str(read[place - 1]))[-1:], words(str(read[place + 1]))[:1]
            if self._given.allows("".join(before), piece.text.lower(), "".join(after)):
                pieces.append(Mention(piece.text, is_column=True))  # The asker's own number, as in "top 5".
                continue
            facts = list(piece.facts)
            neighbours = [*reversed(read[:place]), *read[place + 1 :]]
            for mention in (each for each in neighbours if isinstance(each, Mention)):
                facts = [fact for fact in facts if _owns(fact, mention)] or facts
            if len(facts) > 1:
                raise DoesNotHold(f"{piece.text} may be any of several facts")
            pieces.append(facts[0])
        return pieces


def _without_repeated_units(pieces: list[Piece]) -> list[Piece]:
    """Drop a $ or a % that a model put on a figure, since code writes the unit. Refuse whatever else alters one."""
    pieces = list(pieces)
    for place, fact in enumerate(pieces):
        if not isinstance(fact, Fact):
            continue
        before, after = str(pieces[place - 1]).rstrip("$€£¥₹"), str(pieces[place + 1])
        after = re.sub(r"^ ?[$€£¥₹]", "", after)
        if fact.text.endswith("%"):
            after = re.sub(r"^ ?%", "", after)
        touches_another = place > 1 and not before.strip(" .,") and not before.endswith(", ")
        next_name = pieces[place + 2] if place + 2 < len(pieces) else ""
        following = after + next_name.text if isinstance(next_name, Mention) else after
        if _ALTERS_FROM_BEFORE.search(before) or _ALTERS_FROM_AFTER.match(following):
            raise DoesNotHold(f"it alters {fact.text}")
        if touches_another and (isinstance(pieces[place - 2], Fact) or not before.endswith(" ")):
            raise DoesNotHold(f"it runs {fact.text} into another figure")
        pieces[place - 1], pieces[place + 1] = before, after
    return pieces


def _row_names(fact: Fact) -> list[Name]:
    return [] if fact.row is None else fact.sheet.row_names(fact.row)


def _are_of_one_row(one: Fact, other: Fact) -> bool:
    return one.sheet is other.sheet and one.row is not None and one.row == other.row


def _owns(fact: Fact, mention: Mention) -> bool:
    """Whether a name is that of a fact's own row or column."""
    if mention.is_column:
        return fact.column is not None and mention.spelling in fact.sheet.column_name(fact.column).spellings
    if any(mention.spelling in name.spellings for name in _row_names(fact)):
        return True
    is_of_another_row = any(mention.spelling in name.spellings for name in fact.sheet.all_row_names())
    return not is_of_another_row and f" {' '.join(words(mention.text))} " in f" {' '.join(words(fact.sheet.about))} "


class _Labeller:
    """Writes out the pieces of one sentence, from left to right."""

    def __init__(self, pieces: list[Piece]) -> None:
        self._pieces = pieces
        self._used: set[int] = set()  # The names that follow their figures, and so are no later figure's.
        values = defaultdict(set)
        for fact in pieces:
            if isinstance(fact, Fact) and fact.value is not None and not fact.tail:
                values[fact.text].add(fact.value)
        self._alike = {text for text, different in values.items() if len(different) > 1}

    def texts(self) -> list[str]:
        texts = []
        for place, piece in enumerate(self._pieces):
            if isinstance(piece, Fact):
                texts.append(self._labelled(place, piece))
            else:
                texts.append(piece if isinstance(piece, str) else piece.text)
        return texts

    def _labelled(self, place: int, fact: Fact) -> str:
        labels = [name.text for name in self._unsaid_rows(place, fact)]
        if self._is_column_unsaid(place, fact):
            assert fact.column is not None
            labels.append(fact.sheet.column_name(fact.column).text)
        label = f" ({', '.join(labels)})" if labels else ""
        follows_verb = direction_before(str(self._pieces[place - 1])) is not None

        if fact.subject and label:
            return f"{'to ' if follows_verb else ''}{fact.subject.text}{label}, {fact.text}"
        if follows_verb and fact.size:
            return fact.size + label
        if fact.text in self._alike and fact.value is not None and not fact.tail:
            return fact.sheet.in_full(fact) + label
        return fact.text + self._tail(place, fact) + label

    def _tail(self, place: int, fact: Fact) -> str:
        """Such as " in total", unless the words on either side of the figure say so."""
        if not fact.tail:
            return ""
        *_, word = fact.tail.split()
        before = " ".join(each for each in self._pieces[:place] if isinstance(each, str))
        after = str(self._pieces[place + 1])
        nearby = f"{CLAUSE_END.split(before)[-1]} {CLAUSE_END.split(after)[0]}".lower()
        if word in nearby or (fact.unit == "share" and after.startswith(" of ")):
            return ""
        return fact.tail if fact.sheet.language == ENGLISH else f" ({fact.tail.strip()})"

    # Rows

    def _unsaid_rows(self, place: int, fact: Fact) -> list[Name]:
        """The labels of a figure's row that do not stand beside it. Raises if another row's does."""
        needed = _row_names(fact) if len(fact.sheet.result.rows) > 1 else []
        tied_on = self._names_after(place, fact)
        return _missing(needed, tied_on + self._names_before(place, fact, needed, tied_on))

    def _names_before(self, place: int, fact: Fact, needed: list[Name], tied_on: list[Mention]) -> list[Mention]:
        said: list[Mention] = []
        gap = 0
        is_past_comma = False
        for at in reversed(range(place)):
            piece = self._pieces[at]
            if isinstance(piece, str):
                *earlier, nearest = CLAUSE_END.split(piece)
                if re.search(r"\s[A-Z]", nearest):
                    break  # Some other name, perhaps a translated one.
                gap += len([word for word in words(nearest) if word not in COMMON_WORDS])
                if earlier and (is_past_comma or gap > MOST_WORDS_PAST_COMMA or len(earlier) > 1 or ";" in piece):
                    break
                is_past_comma = is_past_comma or bool(earlier)
            elif isinstance(piece, Fact):
                if not _are_of_one_row(piece, fact):
                    break
                # That figure has its labels, in one way or another.
                return [Mention(name.text) for name in needed]
            elif piece.is_column:
                continue
            elif gap > MOST_WORDS_TO_NAME or (at in self._used and not _owns(fact, piece)):
                break
            elif is_past_comma and fact.row is None:
                break  # "North leads, of {B total} in all."
            elif _owns(fact, piece):
                said.append(piece)
            elif (is_past_comma and tied_on) or (said and not _missing(needed, said)):
                break
            else:
                raise DoesNotHold(f"{fact.text} is not of {piece.text}")
        return said

    def _names_after(self, place: int, fact: Fact) -> list[Mention]:
        said = []
        gap = ""
        for at in range(place + 1, len(self._pieces)):
            piece = self._pieces[at]
            if isinstance(piece, Fact) and (piece.column == fact.column or not _are_of_one_row(piece, fact)):
                break
            name = self._pieces[at + 1] if at + 1 < len(self._pieces) else None
            if piece == ", from " and isinstance(name, Mention) and _owns(fact, name):
                continue  # "The highest is {B1}, from North."
            if isinstance(piece, str) and CLAUSE_END.search(piece):
                break
            if isinstance(piece, str):
                gap += piece
            elif isinstance(piece, Fact) or piece.is_column:
                gap = ""
            elif _owns(fact, piece):
                if _LINK.fullmatch(gap):
                    said.append(piece)
                    self._used.add(at)
                    gap = ""
            elif _LINK.fullmatch(gap) or not (_SETS_AGAINST.search(gap) or self._leads_to_figure(at)):
                raise DoesNotHold(f"{fact.text} is not of {piece.text}")
            else:
                break
        return said

    def _leads_to_figure(self, place: int) -> bool:
        for piece in self._pieces[place + 1 :]:
            if isinstance(piece, Fact) or (isinstance(piece, str) and CLAUSE_END.search(piece)):
                return isinstance(piece, Fact)
        return False

    # Columns

    def _is_column_unsaid(self, place: int, fact: Fact) -> bool:
        """Whether a figure needs its column's name. Raises if it is given another's, as in "{B1} orders"."""
        after = self._pieces[place + 2] if place + 2 < len(self._pieces) else None
        gap = str(self._pieces[place + 1])
        if isinstance(after, Mention) and after.is_column and gap.strip() in ("", "in", "(") and _LINK.fullmatch(gap):
            if not _owns(fact, after) and not fact.subject:
                raise DoesNotHold(f"{fact.text} is not {after.text}")
            self._used.add(place + 2)
            return False

        for at in reversed(range(place)):
            piece = self._pieces[at]
            if isinstance(piece, Fact) and (piece.sheet, piece.column) == (fact.sheet, fact.column):
                return False
            if isinstance(piece, Fact):
                break
            if isinstance(piece, Mention) and piece.is_column and not any(map(str.isdigit, piece.text[:1])):
                if _owns(fact, piece) or fact.column is None:
                    return False
                if fact.sign is not None and fact.unit == "%":
                    break  # "Revenue grew {C1}" names what has changed.
                if at == place - 2 and len(words(str(self._pieces[at + 1]))) <= 1 and at not in self._used:
                    raise DoesNotHold(f"{fact.text} is not {piece.text}")
                return True
        return fact.sheet.needs_column_name(fact)


def _missing(needed: list[Name], said: list[Mention]) -> list[Name]:
    return [name for name in needed if not any(mention.spelling in name.spellings for mention in said)]
