"""Tells a limit that the asker gave from one that the model added, which the CSV then leaves out."""

import re

from sqlglot import exp

from core.sql.clauses import row_limit
from core.sql.grant import Checked
from core.words import NUMBER_WORDS, words


def unasked_limit(query: Checked, asked: str) -> int | None:
    """The query's limit, unless the asker typed that number. A limit of one answers "which is the largest"."""
    limit = row_limit(query)
    if limit == 1 and query.tree.find(exp.Order, exp.AggFunc):
        return None
    digits = re.findall(r"[0-9]+", re.sub(r"(?<=\d),(?=\d{3})", "", asked))
    typed = {*map(int, digits), *(NUMBER_WORDS[word] for word in words(asked) if word in NUMBER_WORDS)}
    return None if limit in typed else limit
