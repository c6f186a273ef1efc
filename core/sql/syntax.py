"""Parses SQL into trees that mean the same when they are written out again.

sqlglot is built to translate, so it turns most calls into nodes of its own and may write them
back as other functions. Here a call stays as it was written, an `exp.Anonymous`, unless it is
in `_TYPED_CALLS` or has a syntax of its own.
"""

import re
from functools import cache
from typing import Any

from sqlglot import Dialect, exp
from sqlglot.errors import ParseError, TokenError
from sqlglot.parser import Parser
from sqlglot.tokenizer_core import Token, TokenType

from core.errors import QueryRefused
from core.sql.dialects import DIALECTS
from core.sql.identifiers import PLAIN_NAME
from core.sql.idioms import settle_idioms

MAX_LENGTH = 100_000
TOO_DEEP = "The query is nested too deeply. Flatten it, for example with WITH."
_NOT_SQL = "Syntax error: the text could not be read as SQL."
_CHARS_SHOWN_OF_ERROR = 40  # before the place of a syntax error, and again of the place itself

# Backtracking takes exponential time on some nested input, so the parser may step back only so far.
_BACKTRACK_ALLOWANCE = 5_000
_BACKTRACK_PER_TOKEN = 5

# The calls that keep sqlglot's own nodes, such as `exp.Sum`.
_TYPED_CALLS = (
    *("AVG", "COUNT", "LOWER", "MAX", "MIN", "SUM", "UPPER"),
    # sqlglot writes WITHIN GROUP and IGNORE NULLS properly only around its own nodes.
    *("MODE", "PERCENTILE_CONT", "PERCENTILE_DISC"),
    *("FIRST_VALUE", "LAG", "LAST_VALUE", "LEAD", "NTH_VALUE"),
)
_CALLS_WITH_KEYWORDS = ("CAST", "EXTRACT", "OVERLAY", "POSITION", "SUBSTRING", "TRIM", "TRY_CAST")

_END_OF_VALUE = re.compile(r"""[\w'")\]]""")
_NUL_OR_SURROGATE = re.compile("[\0\ud800-\udfff]")
_OPERATORS = (TokenType.DPIPE, TokenType.PLUS, TokenType.DASH, TokenType.STAR, TokenType.SLASH)
_JSON_ARROW_TOKENS = 4  # the column, the arrow, the key, and what follows


def statements(sql: str, dialect: str) -> list[exp.Expr]:
    """Parse every statement in the text, without comments. Nothing checks what they do."""
    if len(sql) > MAX_LENGTH:
        raise QueryRefused(f"The query has {len(sql):,} characters, and the limit is {MAX_LENGTH:,}. Shorten it.")
    if _NUL_OR_SURROGATE.search(sql):
        raise QueryRefused("The query holds a character that is not valid text. Remove it.")
    reader: Any = Dialect.get_or_raise(dialect)
    reader.to_json_path = lambda path: path  # A JSON path stays the string that it is.
    try:
        parser = _parser_class(dialect)(dialect=reader)
        trees = [tree for tree in parser.parse(_tokens(sql, reader), sql) if tree]
        if DIALECTS[dialect].is_server:
            for tree in trees:
                settle_idioms(tree, DIALECTS[dialect])
        return trees
    except RecursionError:
        raise QueryRefused(TOO_DEEP) from None
    except TokenError:
        raise QueryRefused("Syntax error: a quote or a comment is not closed, or a literal is malformed.") from None
    except ParseError as error:
        raise QueryRefused(_describe(error)) from None
    except Exception as error:  # Some malformed input trips sqlglot up before it can say why.
        raise QueryRefused(_NOT_SQL) from error


def split_at_parameters(sql: str, dialect: str) -> list[str]:
    """Split SQL into text and parameter names, in turn: `a = :x OR b` gives "a = ", "x", " OR b"."""
    pieces = []
    start = 0
    for token in _tokens(sql, Dialect.get_or_raise(dialect)):
        if token.token_type == TokenType.PLACEHOLDER and PLAIN_NAME.fullmatch(token.text):
            colon = token.start - 1
            pieces += [sql[start:colon], token.text]
            start = token.end + 1
    return [*pieces, sql[start:]]


def _describe(error: ParseError) -> str:
    """A parser's error in words that a person or a model can act on."""
    if not error.errors:
        return _NOT_SQL
    first = error.errors[0]
    if "recursion depth" in first["description"]:
        return TOO_DEEP
    cause = re.sub(r" but got <Token.*", "", first["description"], flags=re.DOTALL)
    if "<" in cause:  # It names sqlglot's own classes.
        cause = "Something is missing or out of place"
    before = first["start_context"][-_CHARS_SHOWN_OF_ERROR:]
    place = first["highlight"][:_CHARS_SHOWN_OF_ERROR]
    near = " ".join(f"{before}{place}".split())
    return f'Syntax error on line {first["line"]}, at the end of "{near}": {cause.rstrip(".")}.'


def _tokens(sql: str, reader: Dialect) -> list[Token]:
    """Tokenize, with each `:name` as one token, so that it works wherever a value may stand."""
    tokens: list[Token] = []
    for token in reader.tokenize(sql):
        token.comments = []
        if token.token_type == TokenType.STRING and sql[token.start] == '"':
            # Otherwise `sum("Net Sales")` is a silent 0 on MySQL.
            token.token_type = TokenType.IDENTIFIER
        if tokens and _is_parameter(tokens[-1], token, sql):
            tokens.pop()  # the colon
            follows_interval = bool(tokens) and tokens[-1].token_type == TokenType.INTERVAL
            tokens += _parameter_tokens(token, sql, in_brackets=follows_interval)
        else:
            tokens.append(token)
    return tokens


def _is_parameter(colon: Token, name: Token, sql: str) -> bool:
    """Whether two tokens are `:name`, and not the colon of `words[1:n]` or `{'a':n}`."""
    return (
        colon.token_type == TokenType.COLON
        and name.start == colon.end + 1
        and bool(PLAIN_NAME.fullmatch(sql, name.start, name.end + 1))
        and not _END_OF_VALUE.match(sql[colon.start - 1 : colon.start])
    )


def _parameter_tokens(name: Token, sql: str, *, in_brackets: bool) -> list[Token]:
    pieces = [(TokenType.PLACEHOLDER, sql[name.start : name.end + 1])]
    if in_brackets:
        pieces = [(TokenType.L_PAREN, "("), *pieces, (TokenType.R_PAREN, ")")]
    return [Token(kind, text, name.line, name.col, name.start, name.end) for kind, text in pieces]


def _is_json_arrow(tokens: list[Token]) -> bool:
    """Whether an argument starts like `details -> 'colour'`, which sqlglot takes for a lambda."""
    if len(tokens) != _JSON_ARROW_TOKENS:
        return False
    _column, arrow, key, following = tokens
    return (
        arrow.token_type == TokenType.ARROW
        and key.token_type in (TokenType.STRING, TokenType.NUMBER)
        and following.token_type not in _OPERATORS  # `x -> 2 * x` is a lambda.
    )


class _VerbatimParser(Parser):
    """The methods that we override in every dialect's parser."""

    _tokens_retreated = 0

    def _retreat(self, index: int) -> None:
        self._tokens_retreated += max(self._index - index, 0)
        if self._tokens_retreated > _BACKTRACK_ALLOWANCE + _BACKTRACK_PER_TOKEN * len(self._tokens):
            raise RecursionError
        super()._retreat(index)

    def _warn_unsupported(self) -> None:
        """Log nothing, since the guard refuses what sqlglot cannot read."""

    def _parse_lambda(self, alias: bool = False) -> exp.Expr | None:
        if _is_json_arrow(self._tokens[self._index : self._index + _JSON_ARROW_TOKENS]):
            return self._parse_order(self._parse_disjunction())
        return super()._parse_lambda(alias)

    def _parse_function_args(self, alias: bool = False) -> list[exp.Expr]:
        """Keep `a` and `','` apart in `string_agg(DISTINCT a, ',' ORDER BY a)`.

        sqlglot puts both under the DISTINCT, and would write them as one value.
        """
        arguments = super()._parse_function_args(alias)
        if not arguments:
            return arguments
        first, *later = arguments
        distinct = first.this if isinstance(first, exp.Order) else first
        if not isinstance(distinct, exp.Distinct) or len(distinct.expressions) <= 1:
            return arguments
        value, *others = distinct.expressions
        distinct.set("expressions", [value])
        if isinstance(first, exp.Order):
            first.set("this", others.pop())  # ORDER BY follows the last argument.
            others.append(first)
        return [distinct, *others, *later]

    def _parse_simplified_pivot(self, is_unpivot: bool | None = None) -> Any:
        """Read `PIVOT ... ORDER BY x` as `SELECT * FROM (PIVOT ...) ORDER BY x`."""
        pivot = super()._parse_simplified_pivot(is_unpivot)
        if not self._match_set((TokenType.ORDER_BY, TokenType.LIMIT), advance=False):
            return pivot
        select = exp.select("*").from_(exp.Subquery(this=pivot), copy=False)
        return self._parse_query_modifiers(select)


@cache
def _parser_class(dialect: str) -> type[Parser]:
    """The dialect's parser, changed to leave a query as it was written."""
    base = Dialect.get_or_raise(dialect).parser_class
    features = DIALECTS[dialect]
    specially_parsed = _TYPED_CALLS + _CALLS_WITH_KEYWORDS + features.calls_with_keywords
    type_literals = dict(base.TYPE_LITERAL_PARSERS)
    if features.is_server:
        type_literals[exp.DType.DECIMAL] = _parse_decimal_literal
    settings = {
        "FUNCTIONS": _only(base.FUNCTIONS, (*_TYPED_CALLS, "COLUMNS")),
        "FUNCTION_PARSERS": _only(base.FUNCTION_PARSERS, specially_parsed),
        "NO_PAREN_FUNCTION_PARSERS": _without(base.NO_PAREN_FUNCTION_PARSERS, "IF"),
        "EXTRACT_FUNCTIONS": {},
        "PLACEHOLDER_PARSERS": {**base.PLACEHOLDER_PARSERS, TokenType.PLACEHOLDER: _parse_parameter},
        "TYPE_CONVERTERS": {**base.TYPE_CONVERTERS, **dict.fromkeys(features.numeric_types, _as_numeric)},
        "TYPE_LITERAL_PARSERS": type_literals,
        # To MySQL `||` is OR, but whoever writes it means to join text.
        "DISJUNCTION": _without(base.DISJUNCTION, TokenType.DPIPE),
        # Otherwise a comma comes back as CROSS JOIN, which forbids SQLite to reorder the tables.
        "JOINS_HAVE_EQUAL_PRECEDENCE": False,
    }
    return type(f"Verbatim{base.__name__}", (_VerbatimParser, base), settings)


def _only(setting: dict[str, Any], kept: tuple[str, ...]) -> dict[str, Any]:
    return {key: value for key, value in setting.items() if key in kept}


def _without(setting: dict[Any, Any], dropped: object) -> dict[Any, Any]:
    return {key: value for key, value in setting.items() if key != dropped}


def _parse_parameter(parser: Parser) -> exp.Expr:
    return exp.Placeholder(this=parser._prev.text)


def _as_numeric(_: exp.DataType) -> exp.DataType:
    return exp.DataType(this=exp.DType.USERDEFINED, kind="NUMERIC")


def _parse_decimal_literal(parser: Parser, text: exp.Expr, _: exp.DataType) -> exp.Expr:
    """Read `DECIMAL '1.25'` as `(1.25)`. sqlglot makes a cast, which some engines round to 1."""
    if not re.fullmatch(r"-?[0-9]+(\.[0-9]+)?", text.name):
        parser.raise_error("Expected a number")
    return exp.Paren(this=exp.Literal.number(text.name))
