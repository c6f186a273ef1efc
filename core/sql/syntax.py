"""Reads SQL into trees that mean the same when they are written out again.

sqlglot is built to translate, so it turns most calls into nodes of its own and may write them back as other
functions. Here a call stays as it was written, an `exp.Anonymous`, unless it has its own syntax or is in `TYPED`.
"""

import re
from functools import cache
from typing import Any, cast

from sqlglot import Dialect, exp
from sqlglot.errors import ParseError, TokenError
from sqlglot.parser import Parser
from sqlglot.tokens import Token, TokenType

from core.errors import QueryRefused

MAX_LENGTH = 100_000
TOO_DEEP = "The query is nested too deeply. Flatten it, for example with WITH."
TYPED = ("AVG", "COUNT", "LOWER", "MAX", "MIN", "SUM", "UPPER")
OWN_SYNTAX = ("CAST", "EXTRACT", "OVERLAY", "POSITION", "SUBSTRING", "TRIM", "TRY_CAST")

_NAME = re.compile(r"[A-Za-z_]\w*", re.ASCII)
_END_OF_VALUE = re.compile(r"""[\w'")\]]""")
_UNREADABLE = re.compile("[\0\ud800-\udfff]")


def statements(sql: str, dialect: str) -> list[exp.Expr]:
    """Every statement in the text, without comments. Nothing is known yet about what they do."""
    if len(sql) > MAX_LENGTH:
        raise QueryRefused(f"The query has {len(sql):,} characters, and the limit is {MAX_LENGTH:,}. Shorten it.")
    if _UNREADABLE.search(sql):
        raise QueryRefused("The query holds a character that is not valid text. Remove it.")
    try:
        tokens = _mark_parameters(Dialect.get_or_raise(dialect).tokenize(sql), sql)
        return [tree for tree in _parser(dialect)(dialect=dialect).parse(tokens, sql) if tree]
    except QueryRefused:
        raise
    except RecursionError:
        raise QueryRefused(TOO_DEEP) from None
    except TokenError:
        raise QueryRefused("Syntax error: a quote or a comment is not closed, or a literal is malformed.") from None
    except ParseError as error:
        raise QueryRefused(_describe(error)) from None
    except Exception as error:  # Some malformed input trips sqlglot up before it can say what is wrong.
        raise QueryRefused("Syntax error: the text could not be read as SQL.") from error


def call_name(node: exp.Expr | None) -> str:
    """The function that a node calls, in lower case, or an empty string."""
    if isinstance(node, exp.Anonymous):
        return node.name.lower()
    return node.sql_name().lower() if isinstance(node, exp.Func) else ""


def _describe(error: ParseError) -> str:
    if not error.errors:
        return "Syntax error: the text could not be read as SQL."
    found = error.errors[0]
    cause = re.sub(r" but got <Token.*", "", found["description"], flags=re.DOTALL)
    if "<" in cause:  # It names sqlglot's own classes.
        cause = "Something is missing or out of place"
    near = " ".join(f"{found['start_context'][-40:]}{found['highlight'][:40]}".split())
    return f'Syntax error on line {found["line"]}, at the end of "{near}": {cause.rstrip(".")}.'


def _mark_parameters(tokens: list[Token], sql: str) -> list[Token]:
    """Make each `:name` one token, so that it works under any name and wherever a value may stand."""
    marked: list[Token] = []
    for token in tokens:
        token.comments = []
        if not (marked and _names_parameter(marked[-1], token, sql)):
            marked.append(token)
            continue
        marked.pop()
        name = sql[token.start : token.end + 1]
        pieces = [(TokenType.PLACEHOLDER, name)]
        if marked and marked[-1].token_type == TokenType.INTERVAL:
            pieces = [(TokenType.L_PAREN, "("), *pieces, (TokenType.R_PAREN, ")")]
        marked += [Token(kind, text, token.line, token.col, token.start, token.end) for kind, text in pieces]
    return marked


def _names_parameter(colon: Token, token: Token, sql: str) -> bool:
    return (
        colon.token_type == TokenType.COLON
        and token.start == colon.end + 1
        and bool(_NAME.fullmatch(sql, token.start, token.end + 1))
        and not _END_OF_VALUE.match(sql[colon.start - 1 : colon.start])  # as in `words[1:n]` or `{'a':n}`
    )


@cache
def _parser(dialect: str) -> type[Parser]:
    base: Any = Dialect.get_or_raise(dialect).parser_class

    class Verbatim(base):  # type: ignore[misc]
        FUNCTIONS = {name: base.FUNCTIONS[name] for name in (*TYPED, "COLUMNS")}  # noqa: RUF012
        FUNCTION_PARSERS = {  # noqa: RUF012
            name: parser for name, parser in base.FUNCTION_PARSERS.items() if name in (*TYPED, *OWN_SYNTAX)
        }
        NO_PAREN_FUNCTION_PARSERS = {  # noqa: RUF012
            name: parser for name, parser in base.NO_PAREN_FUNCTION_PARSERS.items() if name != "IF"
        }
        PLACEHOLDER_PARSERS = {  # noqa: RUF012
            **base.PLACEHOLDER_PARSERS,
            TokenType.PLACEHOLDER: lambda self: exp.Placeholder(this=self._prev.text),
        }
        # Else a comma comes back as CROSS JOIN, which forbids SQLite to choose the order of the tables.
        JOINS_HAVE_EQUAL_PRECEDENCE = False
        retreats = 0

        def _retreat(self, index: int) -> None:
            # Backtracking takes exponential time on some nested input.
            self.retreats += max(self._index - index, 0)
            if self.retreats > 5_000 + 5 * len(self._tokens):
                self.retreats = -MAX_LENGTH  # The parser retreats again as it unwinds.
                raise QueryRefused(TOO_DEEP)
            super()._retreat(index)

        def _warn_unsupported(self) -> None:
            """The guard refuses what sqlglot cannot read, so the log need not hear of it."""

        def _parse_function_args(self, alias: bool = False) -> list[exp.Expr]:
            arguments: list[exp.Expr] = super()._parse_function_args(alias)
            # In `string_agg(DISTINCT a, ',' ORDER BY a)`, sqlglot would make one value of `a` and `','`.
            first = arguments[0] if arguments else None
            distinct = first.this if isinstance(first, exp.Order) else first
            if isinstance(distinct, exp.Distinct) and len(distinct.expressions) > 1:
                head, *rest = distinct.expressions
                distinct.set("expressions", [head])
                if isinstance(first, exp.Order):
                    first.set("this", rest.pop())
                    rest.append(first)
                arguments[:1] = [distinct, *rest]
            return arguments

    return cast(type[Parser], Verbatim)
