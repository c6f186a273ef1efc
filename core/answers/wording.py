"""What a question calls for, as far as its words show. The plain words are English; any other is left unexplained."""

import re
from functools import cached_property

from core.answers.presenting.figures import NUMBER_WORDS
from core.answers.prompting.context import Context
from core.answers.prompting.mentions import OPERATIONS
from core.sql.schema import ColumnRef
from core.words import name_words, terms, words

# They shape a query, but never call for a filter or a table of their own.
PLAIN_WORDS = terms(
    """above after along alphabetical alphabetically ascending before below between biggest both but calculate
    common compute contain containing corresponding database descending display either equal every fewer fewest find
    greater greatest higher id including larger less letter lower name named old older oldest ordered out over
    overall respective row same smaller smallest sort sorted substring table together under unique
    younger youngest"""
)
_IMPERATIVE = re.compile(r"(^|[.?] )return\b", re.IGNORECASE)  # Anywhere else, it is something that customers do.


def numbers_in(text: str) -> set[float]:
    digits = re.findall(r"[0-9]+(?:\.[0-9]+)?", re.sub(r"(?<=\d),(?=\d{3})", "", text))
    return {*map(float, digits), *(NUMBER_WORDS[word] for word in words(text) if word in NUMBER_WORDS)}


class Wording:
    def __init__(self, text: str, context: Context, *, follows_up: bool = False) -> None:
        self.follows_up = follows_up  # so the text holds earlier questions, whose wishes may have been withdrawn
        self.text, self.context, self.schema = text, context, context.dataset.schema
        self.terms, self.numbers = terms(text), numbers_in(text)
        self.mentions = context.names.in_question(text)
        self.tables = {table for mention in self.mentions for table in mention.tables}
        self.values = context.values.named(text) if context.values else []
        # Words that may be a column's name by chance.
        self.unspecific = OPERATIONS | terms("id", *(holders[0].value for holders in self.values))

    @cached_property
    def unexplained(self) -> set[str]:
        """Words such as "active" or "loyal", which could account for anything that a query does."""
        named = {word for mention in self.mentions for word in mention.words}
        left = terms(_IMPERATIVE.sub("", self.text)) - named - self.unspecific - PLAIN_WORDS - NUMBER_WORDS.keys()
        return {word for word in left if not word.isdigit() and (len(word) > 1 or not word.isascii())}

    def lacks(self, place: ColumnRef) -> bool:
        """Whether the question asks for what has none of this table, rather than none of this column."""
        after = re.findall(r"\b(?:without|no|(?:not|n['’]t) have) (?:any |an? )?(\w+(?: \w+)?)", self.text.lower())
        lacking = [mention for text in after for mention in self.context.names.in_question(text)]
        return any(place.table in each.tables for each in lacking) and not any(
            place in m.columns for m in self.mentions
        )

    def may_need(self, table: str, beside: set[str]) -> bool:
        """Whether anything in the question or the space could call for this table, given those others."""
        own = set(name_words(table)) - {word for other in beside for word in name_words(other)}
        # "Who ordered?" speaks of `orders`.
        is_spoken_of = table in self.tables or {word[:4] for word in own} & {word[:4] for word in self.terms}
        if self.unexplained or is_spoken_of or set(name_words(table)) <= self.context.guidance:
            return True
        holders = [{*each.tables, *(key for key, _ in each.columns)} for each in self.mentions]
        holders += [{value.table for value in each} for each in self.values]
        # A table can stand in for one that it refers to.
        reach = {table, *(one.table for many, one in self.schema.joins if many.table == table)}
        return any(reach & tables and not beside & tables for tables in holders)
