"""The kinds of node that a query may hold. Anything else is refused, also a kind new to sqlglot.

To allow a construct, add its sqlglot class here, or to one dialect's `extra_nodes`.
"""

import re

from sqlglot import exp

from core.sql.dialects import DialectFeatures, word_set

_STRUCTURE = """
Alias Aliases CTE Cube Distinct Except Fetch From Group GroupingSets Having Intersect Join Lateral Limit LimitOptions
Offset Order Ordered Pivot PivotAlias Qualify Rollup Select Subquery Table TableAlias TableSample Union Unnest
UnpivotColumns Values Where With
"""
_VALUES = """
Array BitString Boolean Bracket ByteString Column ColumnDef Columns Comprehension DataType DataTypeParam Dot HexString
Identifier Interval Kwarg Lambda Literal Map National Null Paren Placeholder PositionalColumn PropertyEQ RawString Slice
Star Struct ToMap Tuple Var
"""
_OPERATORS = """
Abs Add All And Any ArrayContainedBy ArrayContainsAll ArrayOverlaps AtTimeZone Between BitwiseAnd BitwiseLeftShift
BitwiseNot BitwiseOr BitwiseRightShift Collate CosineDistance DPipe Distance Div EQ Escape Exists GT GTE Glob ILike In
IntDiv Is JSONExtract JSONExtractScalar LT LTE Like Mod Mul NEQ Neg Not NullSafeEQ NullSafeNEQ Or Pow RegexpFullMatch
RegexpILike RegexpLike StartsWith Sub
"""
_CALLS = """
Anonymous Avg Case Cast Count CurrentDate CurrentTime CurrentTimestamp Extract Filter FirstValue Greatest If IgnoreNulls
Lag LastValue Lead Least Localtime Localtimestamp Lower Max Min Mode NthValue Overlay PercentileCont PercentileDisc
RespectNulls StrPosition Substring Sum Trim TryCast Upper Window WindowSpec WithinGroup
"""
_ALLOWED = frozenset(getattr(exp, name) for name in (_STRUCTURE + _VALUES + _OPERATORS + _CALLS).split())

QUERIES = (exp.Select, exp.SetOperation, exp.Subquery, exp.Pivot, exp.Values)
_SOURCES = (exp.Table, exp.Lateral, exp.Unnest, *QUERIES)
# Where the engine expects a table, only what the guard examines as one may stand.
_MAY_READ: dict[type[exp.Expr], tuple[type[exp.Expr], ...]] = {
    exp.CTE: QUERIES,
    exp.From: _SOURCES,
    exp.Join: _SOURCES,
    exp.Lateral: (exp.Subquery, exp.Unnest, exp.Anonymous),
    exp.Pivot: _SOURCES,
    exp.Subquery: _SOURCES,
}
# The text in these is escaped when it is written, or is checked with the parameters.
_FREE_TEXT = (exp.Literal, exp.Identifier, exp.ByteString, exp.National, exp.RawString, exp.Placeholder)
_ONE_WORD = re.compile(r"\w*", re.ASCII)
_WORDS = re.compile(r"[\w ]*", re.ASCII)
_INTERVAL_TEXT = re.compile(r"[\w .:+-]+", re.ASCII)
QUOTE_OR_BACKSLASH = re.compile(r'[\\`"]')  # Engines differ on how a quoted name holds these.
# On a server, the name of any other type could be a table's, or lead to the catalog.
_PLAIN_TYPES = {
    *exp.DataType.NUMERIC_TYPES,
    *exp.DataType.TEXT_TYPES,
    *exp.DataType.TEMPORAL_TYPES,
    *(exp.DType[name] for name in word_set("ARRAY BINARY BOOLEAN INTERVAL JSON JSONB MAP STRUCT UUID VARBINARY")),
}


def is_allowed(node: exp.Expr, features: DialectFeatures) -> bool:
    """Whether one node may stand in a query. Its children are judged by themselves."""
    if type(node) not in _ALLOWED and type(node) not in features.extra_nodes:
        return False
    if isinstance(node, features.unsupported_nodes):
        return False
    if type(node) in _MAY_READ and not _reads_known_source(node):
        return False
    if features.is_server and not _is_allowed_on_server(node, features):
        return False
    return isinstance(node, _FREE_TEXT) or _holds_only_words(node)


def _reads_known_source(node: exp.Expr) -> bool:
    source = node.this
    if isinstance(node, exp.Lateral) and isinstance(source, exp.Dot):
        source = source.expression  # the call in `LATERAL finance.f(x)`
    return not source or isinstance(source, _MAY_READ[type(node)])


def _holds_only_words(node: exp.Expr) -> bool:
    """Whether the node's own text, which is written out unescaped, cannot smuggle in SQL."""
    # A query's author picks these freely. Other text is the parser's keywords, such as CURRENT ROW.
    is_free_name = isinstance(node, exp.Var | exp.Anonymous) and not isinstance(node.parent, exp.WindowSpec)
    pattern = _ONE_WORD if is_free_name else _WORDS
    return all(pattern.fullmatch(text) for text in node.args.values() if isinstance(text, str))


def _is_allowed_on_server(node: exp.Expr, features: DialectFeatures) -> bool:
    match node:
        case exp.Interval(this=exp.Literal(name=text)):
            return bool(_INTERVAL_TEXT.fullmatch(text))  # sqlglot may write it without escapes.
        case exp.DataType():
            return node.this in _PLAIN_TYPES or isinstance(node.this, exp.Interval)
        case exp.Identifier(name=name):
            if features.longest_name and len(name.encode()) > features.longest_name:
                return False
            return features.is_proven or not QUOTE_OR_BACKSLASH.search(name)
        case exp.Table():
            return not node.args.get("only")  # It would be lost when the table becomes a subquery.
        case exp.Join():
            return features.has_full_join or node.side != "FULL"
        case exp.In(expressions=[only]):
            # To ClickHouse, a lone name in the brackets may be a table's.
            return features.is_proven or not isinstance(only.unnest(), exp.Column)
    # ClickHouse's SETTINGS and FORMAT, and the FORMAT of a cast.
    return not node.args.get("settings") and not node.args.get("format")
