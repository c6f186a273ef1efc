"""Comparing people's words with names and stored values."""

import re
import unicodedata
from collections.abc import Iterable

from core.similar import similar_names

_MIN_SIMILARITY = 60  # of 100, for a name to be suggested

# Scripts written without spaces are taken a character at a time.
_UNSPACED = "\u0e00-\u0e7f\u3040-\u30ff\u3400-\u9fff"
_WORD = re.compile(rf"[{_UNSPACED}]|[^\W_{_UNSPACED}]+")
_ACCENT = re.compile("[\u0300-\u036f]")
# What `words` drops or FILLER holds, and yet changes a question: "over -3%", "US orders", "plan A".
_TELLING = re.compile(r"[<>=≤≥≠%+#$€£¥]|!=|(?<!\w)-(?=\d)|\bUS\b|(?<=\s)[AS]\b")
_CAMEL_HUMP = re.compile(r"(?<=[a-z])(?=[A-Z])")

COMMON_WORDS = frozenset(
    """a about all also an and any are as at be been by can did do does each for from get give had has have how i in
    is it its last list many me more most much my no not now of on only or our per please show tell than that the
    their them there these they this those to top us was we were what when where which who whose why with you""".split()  # noqa: SIM905
)
# Unlike the words that retrieval skips, none of these can change what is asked.
FILLER = {"a", "are", "can", "did", "do", "give", "have", "is", "me", "our", "please", "s", "show", "tell", "the"}
FILLER |= {"there", "us", "was", "we", "were", "what", "you"}
_SMALL_NUMBERS = """zero one two three four five six seven eight nine ten eleven twelve thirteen fourteen fifteen
    sixteen seventeen eighteen nineteen twenty thirty forty fifty sixty seventy eighty ninety"""
NUMBER_WORDS = dict(zip(_SMALL_NUMBERS.split(), [*range(21), *range(30, 100, 10)], strict=True))


def words(text: str) -> list[str]:
    """Split a text into words without case, accents or punctuation: "São Paulo!" gives ["sao", "paulo"]."""
    if not text.isascii():
        text = unicodedata.normalize("NFC", _ACCENT.sub("", unicodedata.normalize("NFKD", text)))
    return _WORD.findall(text.casefold())


def stem(word: str) -> str:
    """Take the plural off a word: "categories" gives "category", and "status" stays."""
    if (len(word) <= 3 and word != "ids") or not word.endswith("s") or word.endswith(("ss", "us", "is")):
        return word
    if word.endswith("ies"):
        return word[:-3] + "y"
    return word[:-2] if word.endswith(("sses", "xes", "ches", "shes", "tuses")) else word[:-1]


def terms(*texts: str) -> set[str]:
    """The words that say what a text is about."""
    return {stem(word) for word in words(_CAMEL_HUMP.sub(" ", " ".join(texts))) if word not in COMMON_WORDS}


def name_words(name: str) -> list[str]:
    """The parts of a table's or a column's name, in the singular."""
    return [stem(word) for word in words(_CAMEL_HUMP.sub(" ", name))]


def gist(question: str) -> tuple[str, ...]:
    """A key for a question, which two wordings share only when they surely ask the same."""
    return *(stem(word) for word in words(question) if word not in FILLER), *_TELLING.findall(question)


def spoken(name: str) -> str:
    """A table or column name as one would say it."""
    return _CAMEL_HUMP.sub(" ", name).replace("_", " ").lower()


def did_you_mean(name: str, known: Iterable[str]) -> str:
    """A sentence to append to an error, such as " Did you mean `orders`?", or "" if no name is close."""
    similar = similar_names(name, known, limit=1, min_score=_MIN_SIMILARITY)
    return f" Did you mean `{similar[0]}`?" if similar else ""
