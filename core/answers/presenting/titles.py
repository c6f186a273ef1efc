"""A column's name as a header, and as words in a sentence."""

import re

from core.answers.presenting.formats import PERCENTS
from core.phrases import capitalised
from core.sql.results import Heading
from core.words import spoken, stem

_CAPITALS = """acv aov api arpa arpu arr cac cogs cpa cpc cpm csat ctr dau ebitda eur fy gbp gmv id ip kpi ltv ly mau
    mrr mtd nps nrr q1 q2 q3 q4 qtd roas roi sku sla url usd utc vat wau ytd"""
_SPELLINGS = {word: word.upper() for word in _CAPITALS.split()}
_SPELLINGS |= {"yoy": "YoY", "mom": "MoM", "qoq": "QoQ", "wow": "WoW", "ids": "IDs", "pct": "%"}
_SPELLINGS |= {"avg": "average", "qty": "quantity", "amt": "amount", "cnt": "count"}
_CALLS = {"sum": "total", "avg": "average", "min": "lowest", "max": "highest", "median": "median"}
_SIMPLE_CALL = re.compile(r'(?P<function>\w+)\((?:\w+\.)?"?(?P<column>\w+)"?\)')
_BARE_COUNT = re.compile(r"n|count(_star)?(\(.*\))?", re.IGNORECASE)
_PREPOSITIONS = re.compile(r" (?:of|per|in|by|from|with|for|to|last|this) .*")


def title_of(column: Heading) -> str:
    """A header: `churn_rate_pct` is "Churn rate" once its cells have a % sign, and `mrr` is "MRR"."""
    words = noun_of(column)
    return capitalised(words) if words[:2].islower() or len(words) == 1 else words


def noun_of(column: Heading) -> str:
    """A column's name within a sentence, such as "average order value"."""
    if column.meaning.title:
        return column.meaning.title
    name = column.name
    if _BARE_COUNT.fullmatch(name):
        return "count"
    call = _SIMPLE_CALL.fullmatch(name)
    if call and call["function"].lower() in _CALLS:
        return f"{_CALLS[call['function'].lower()]} {in_words(call['column'])}"
    if not re.fullmatch(r"\w+", name):
        return name  # Someone wrote it for people, or it is a formula.
    words = in_words(name)
    if column.meaning.format in PERCENTS:
        return re.sub(r" (%|percent|percentage)$", "", words)
    return words or name


def in_words(name: str) -> str:
    """A name from SQL as people write it: `avg_mrr_ytd` is "average MRR YTD"."""
    return " ".join(_SPELLINGS.get(word, word) for word in spoken(name).split())


def is_plural(noun: str) -> bool:
    """Whether a noun takes "were": "orders" and "units sold" do, and "number of orders" does not."""
    words = _PREPOSITIONS.sub("", noun.lower()).split()
    if len(words) > 1 and words[-1].endswith(("ed", "sold", "paid", "sent")):
        words.pop()
    return bool(words) and stem(words[-1]) != words[-1]
