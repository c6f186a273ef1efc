"""Reads SQL into trees that mean the same when they are written out again.

sqlglot is built to translate, so it turns most calls into nodes of its own and may write them back as other
functions. Here a call stays as it was written, an `exp.Anonymous`, unless it has its own syntax or is in `TYPED`.
"""

import re
from functools import cache
from typing import Any

from duckdb import connect
from sqlglot import Dialect, exp
from sqlglot.errors import ParseError, TokenError
from sqlglot.parser import Parser
from sqlglot.tokenizer_core import Token, TokenType

from core.errors import QueryRefused
from core.sql.dialects import AGGREGATES, DIALECTS
from core.sql.idioms import settle_idioms

MAX_LENGTH = 100_000
TOO_DEEP = "The query is nested too deeply. Flatten it, for example with WITH."
TYPED = (
    *("AVG", "COUNT", "LOWER", "MAX", "MIN", "SUM", "UPPER"),
    # sqlglot writes WITHIN GROUP and IGNORE NULLS properly only around its own nodes.
    *("MODE", "PERCENTILE_CONT", "PERCENTILE_DISC", "FIRST_VALUE", "LAG", "LAST_VALUE", "LEAD", "NTH_VALUE"),
)
OWN_SYNTAX = ("CAST", "EXTRACT", "OVERLAY", "POSITION", "SUBSTRING", "TRIM", "TRY_CAST")

_NAME = re.compile(r"[A-Za-z_]\w*", re.ASCII)
_END_OF_VALUE = re.compile(r"""[\w'")\]]""")
_UNREADABLE = re.compile("[\0\ud800-\udfff]")
_AROUND_CALLS = (exp.Filter, exp.IgnoreNulls, exp.RespectNulls, exp.WithinGroup)


def statements(sql: str, dialect: str) -> list[exp.Expr]:
    """Every statement in the text, without comments. Nothing is known yet about what they do."""
    if len(sql) > MAX_LENGTH:
        raise QueryRefused(f"The query has {len(sql):,} characters, and the limit is {MAX_LENGTH:,}. Shorten it.")
    if _UNREADABLE.search(sql):
        raise QueryRefused("The query holds a character that is not valid text. Remove it.")
    reader: Any = Dialect.get_or_raise(dialect)
    reader.to_json_path = lambda path: path  # It stays the string that it is.
    try:
        trees = list(filter(None, _parser(dialect)(dialect=reader).parse(_tokens(sql, reader), sql)))
        for tree in trees if DIALECTS[dialect].is_server else ():
            settle_idioms(tree, DIALECTS[dialect])
        return trees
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


def called(node: exp.Expr | None) -> str:
    """The whole path of a function that sqlglot takes as written, such as `finance.margin`, or an empty string."""
    if not isinstance(node, exp.Anonymous):
        return ""
    parent, path = node.parent, [node.name]
    if isinstance(parent, exp.Table) and node.arg_key == "this":
        path[:0] = filter(None, (parent.catalog, parent.db))
    elif isinstance(parent, exp.Dot) and node.arg_key == "expression":
        path[:0] = [parent.this.sql()]
    return ".".join(path).lower()


def split_at_parameters(sql: str, dialect: str) -> list[str]:
    """The text between parameters, with each parameter's name at the odd places."""
    pieces, start = [], 0
    for token in _tokens(sql, Dialect.get_or_raise(dialect)):
        if token.token_type == TokenType.PLACEHOLDER and _NAME.fullmatch(token.text):
            pieces += [sql[start : token.start - 1], token.text]
            start = token.end + 1
    return [*pieces, sql[start:]]


def is_aggregate(node: exp.Expr) -> bool:
    """Whether the node is a call that makes one value of many rows, and not over a window."""
    call = node
    while isinstance(call.parent, _AROUND_CALLS) and call.arg_key == "this":
        call = call.parent
    is_window = isinstance(call.parent, exp.Window) and call.arg_key == "this"
    return not is_window and (isinstance(node, exp.AggFunc) or call_name(node) in AGGREGATES)


def needs_quotes(name: str) -> bool:
    return not _NAME.fullmatch(name) or name.lower() in _reserved_words()


def written_name(name: str) -> str:
    return enclosed(name, '"') if needs_quotes(name) else name


def enclosed(text: str, mark: str) -> str:
    return mark + text.replace(mark, mark * 2) + mark


@cache
def _reserved_words() -> frozenset[str]:
    with connect() as database:
        query = "SELECT keyword_name FROM duckdb_keywords() WHERE keyword_category IN ('reserved', 'type_function')"
        return frozenset(word for (word,) in database.execute(query).fetchall()) | {"index", "transaction", "values"}


def _describe(error: ParseError) -> str:
    if not error.errors:
        return "Syntax error: the text could not be read as SQL."
    found = error.errors[0]
    if "recursion depth" in found["description"]:
        return TOO_DEEP
    cause = re.sub(r" but got <Token.*", "", found["description"], flags=re.DOTALL)
    if "<" in cause:  # It names sqlglot's own classes.
        cause = "Something is missing or out of place"
    near = " ".join(f"{found['start_context'][-40:]}{found['highlight'][:40]}".split())
    return f'Syntax error on line {found["line"]}, at the end of "{near}": {cause.rstrip(".")}.'


def _tokens(sql: str, reader: Dialect) -> list[Token]:
    """Each `:name` is one token, so that it works under any name and wherever a value may stand."""
    marked: list[Token] = []
    for token in reader.tokenize(sql):
        token.comments = []
        if token.token_type == TokenType.STRING and sql[token.start] == '"':
            token.token_type = TokenType.IDENTIFIER  # Else `sum("Net Sales")` is a silent 0 on MySQL.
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


def _is_json_arrow(tokens: list[Token]) -> bool:
    """Whether an argument starts like `details -> 'colour'`, which sqlglot takes for a lambda."""
    kinds = [token.token_type for token in tokens]
    return (
        len(kinds) == 4
        and kinds[1] == TokenType.ARROW
        and kinds[2] in (TokenType.STRING, TokenType.NUMBER)
        and kinds[3] not in (TokenType.DPIPE, TokenType.PLUS, TokenType.DASH, TokenType.STAR, TokenType.SLASH)
    )


class _Verbatim(Parser):
    """What changes in every dialect's parser."""

    _retreats = 0

    def _retreat(self, index: int) -> None:
        # Backtracking takes exponential time on some nested input.
        self._retreats += max(self._index - index, 0)
        if self._retreats > 5_000 + 5 * len(self._tokens):
            raise RecursionError
        super()._retreat(index)

    def _warn_unsupported(self) -> None:
        """The guard refuses what sqlglot cannot read, so the log need not hear of it."""

    def _parse_lambda(self, alias: bool = False) -> exp.Expr | None:
        if _is_json_arrow(self._tokens[self._index : self._index + 4]):
            return self._parse_order(self._parse_disjunction())
        return super()._parse_lambda(alias)

    def _parse_function_args(self, alias: bool = False) -> list[exp.Expr]:
        arguments = super()._parse_function_args(alias)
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

    def _parse_simplified_pivot(self, is_unpivot: bool | None = None) -> Any:
        pivot = super()._parse_simplified_pivot(is_unpivot)
        if not self._match_set((TokenType.ORDER_BY, TokenType.LIMIT), advance=False):
            return pivot
        return self._parse_query_modifiers(exp.select("*").from_(exp.Subquery(this=pivot), copy=False))


def _decimal(parser: Parser, text: exp.Expr, _: exp.DataType) -> exp.Expr:
    """sqlglot makes a cast of `DECIMAL '1.25'`, which some engines round to 1."""
    if not re.fullmatch(r"-?[0-9]+(\.[0-9]+)?", text.name):
        parser.raise_error("Expected a number")
    return exp.Paren(this=exp.Literal.number(text.name))


@cache
def _parser(dialect: str) -> type[Parser]:
    base, facts = Dialect.get_or_raise(dialect).parser_class, DIALECTS[dialect]
    numeric = dict.fromkeys(facts.numeric_types, lambda _: exp.DataType(this=exp.DType.USERDEFINED, kind="NUMERIC"))
    own_syntax = TYPED + OWN_SYNTAX + facts.own_syntax
    settings = {
        "FUNCTIONS": {name: build for name, build in base.FUNCTIONS.items() if name in (*TYPED, "COLUMNS")},
        "FUNCTION_PARSERS": {name: read for name, read in base.FUNCTION_PARSERS.items() if name in own_syntax},
        "NO_PAREN_FUNCTION_PARSERS": {
            name: read for name, read in base.NO_PAREN_FUNCTION_PARSERS.items() if name != "IF"
        },
        "EXTRACT_FUNCTIONS": {},
        "PLACEHOLDER_PARSERS": {
            **base.PLACEHOLDER_PARSERS,
            TokenType.PLACEHOLDER: lambda parser: exp.Placeholder(this=parser._prev.text),
        },
        "TYPE_CONVERTERS": {**base.TYPE_CONVERTERS, **numeric},
        "TYPE_LITERAL_PARSERS": base.TYPE_LITERAL_PARSERS | ({exp.DType.DECIMAL: _decimal} if facts.is_server else {}),
        # To MySQL `||` is OR, but whoever writes it means to join text.
        "DISJUNCTION": {token: kind for token, kind in base.DISJUNCTION.items() if token != TokenType.DPIPE},
        # Else a comma comes back as CROSS JOIN, which forbids SQLite to choose the order of the tables.
        "JOINS_HAVE_EQUAL_PRECEDENCE": False,
    }
    return type(f"Verbatim{base.__name__}", (_Verbatim, base), settings)
