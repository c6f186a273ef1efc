"""Read a model's reply: a query, however it is wrapped, or one of the labelled replies that the prompt offers."""

import re
from dataclasses import dataclass, replace
from enum import Enum

from core.errors import QueryRefused
from core.sql.guard import parse


class Intent(Enum):
    """What a reply does. The values are the labels that the prompt offers."""

    QUERY = "SQL"  # Or a request for measures.
    LOOK = "LOOK"
    CLARIFY = "CLARIFY"
    DECLINE = "CANNOT"
    ABOUT = "ABOUT"
    CHAT = "CHAT"
    UNREADABLE = ""


@dataclass(frozen=True)
class ModelReply:
    """A reply, without its label and its wrapping."""

    intent: Intent
    text: str
    assumption: str = ""


_LABEL = re.compile(r"^[\s*`#-]*(CLARIFY|CANNOT|ABOUT|CHAT)\b[\s*`]*:?[\s*]*(.*)", re.DOTALL | re.MULTILINE)
_LOOK = re.compile(r"[\s*`#-]*LOOK\b[*`]*:[\s*]*(.*)", re.DOTALL)
_ASSUMING = re.compile(r"^[ \t*-]*ASSUMING\b[*]*:[ *]*(.*)$", re.MULTILINE)
_REQUEST = re.compile(r"(MEASURES?[ \t]*:.*?)(?:\n\s*\n|\Z)", re.DOTALL | re.IGNORECASE)
_FENCED_REQUEST = re.compile(r"^[ \t`]*(MEASURES?:.*?)(?:\n\s*\n|```|\Z)", re.DOTALL | re.MULTILINE)
_FENCE = re.compile(r"```+(?:[ \t]*[\w-]*[ \t]*\r?\n|sql\b)?(.*?)(?:```|\Z)", re.DOTALL | re.IGNORECASE)
_WITH = r"(?i:with\s+(?:recursive\s+)?\S+(?:\s*\([^()]*\))?\s+as\s*(?:(?:not\s+)?materialized\s*)?\()"
_VERBS = "SELECT|FROM|VALUES|PIVOT|UNPIVOT|INSERT|UPDATE|DELETE|DROP|CREATE|ALTER|COPY|ATTACH|PRAGMA|SET|SHOW|DESCRIBE"
_OPENS_LINE = re.compile(rf"^[ \t]*(?P<sql>[(\s]*(?:{_WITH}|(?:{_VERBS}|select)\s))", re.MULTILINE)
_WITHIN_LINE = re.compile(rf"(?P<sql>{_WITH}|\bSELECT\s)")
_CLAUSES = "select|from|where|group|order|having|limit|join|left|right|inner|on|and|or|union|with|qualify|when|else"
_PROSE_BEGINS = re.compile(
    rf"[;\n`][.\s]*(?=[*#>\s]*(?!(?i:{_CLAUSES}|{_VERBS})\b)(?:[^\W\d_][a-zà-ÿ'’]*[:,*]*(?: [a-zà-ÿ'’]+){{2}}"
    r"|[A-Z][a-z]+\**[:!]|[^\x00-\x7f]))"
)


def read_reply(reply: str, dialect: str) -> ModelReply:
    """Read what a model wrote. A bare SQL statement, fenced or not, is always understood."""
    if look := _LOOK.match(reply):
        inner = _read(look[1], dialect)
        return (
            ModelReply(Intent.LOOK, inner.text)
            if inner.intent is Intent.QUERY
            else ModelReply(Intent.UNREADABLE, reply)
        )
    assumption = " ".join(match[1].strip() for match in _ASSUMING.finditer(reply))
    return replace(_read(_ASSUMING.sub("", reply).strip(), dialect), assumption=assumption)


def _read(reply: str, dialect: str) -> ModelReply:
    if request := _REQUEST.match(reply.strip()) or _FENCED_REQUEST.search(reply):
        return ModelReply(Intent.QUERY, request[1].strip())
    if label := _LABEL.match(reply):
        return _labelled(label)
    if _parses(reply, dialect) and _OPENS_LINE.search(reply.upper()):
        return ModelReply(Intent.QUERY, reply)
    fenced = [block.strip() for block in _FENCE.findall(reply) if _OPENS_LINE.search(block.upper())]
    if fenced:
        # A model that corrects itself ends on the query that it means.
        return ModelReply(Intent.QUERY, fenced[-1])
    starts = [_OPENS_LINE.search(reply), _WITHIN_LINE.search(reply)]
    # Only the first start of each sort is tried: a later one would be a subquery of a broken statement.
    statements = [_statement(reply[start.start("sql") :], dialect) for start in starts if start]
    if len(statements) == 2 and statements[0] in statements[1] and not _is_prose(statements[1]):
        return ModelReply(Intent.QUERY, statements[1])
    if statements:
        return ModelReply(Intent.QUERY, statements[0])
    if label := _LABEL.search(reply):
        return _labelled(label)
    return ModelReply(Intent.CLARIFY if reply.endswith(("?", "？")) else Intent.UNREADABLE, reply)


def _labelled(label: re.Match[str]) -> ModelReply:
    return ModelReply(Intent(label[1]), label[2].partition("```")[0].strip())


def _statement(text: str, dialect: str) -> str:
    """Cut off what follows the statement, but only prose: cutting at a broken clause would change its meaning."""
    whole = text.strip().rstrip("`.")
    if _parses(whole, dialect):
        return whole
    cuts = (text[: prose.start()].strip().rstrip("`") for prose in _PROSE_BEGINS.finditer(text))
    return next((cut for cut in cuts if _parses(cut, dialect)), whole)


def _is_prose(statement: str) -> bool:
    """Such as "SELECT statement:", from a sentence that introduces the query."""
    return statement.partition("\n")[0].rstrip().endswith((":", "."))


def _parses(sql: str, dialect: str) -> bool:
    try:
        parse(sql, dialect)
    except QueryRefused:
        return False
    return True
