"""The kinds of node that a query may hold. Anything else, a kind new to sqlglot included, is refused."""

import re

from sqlglot import exp

from core.sql.dialects import DialectFeatures, words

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
_READS: dict[type[exp.Expr], tuple[type[exp.Expr], ...]] = {
    exp.CTE: QUERIES,
    exp.From: _SOURCES,
    exp.Join: _SOURCES,
    exp.Lateral: (exp.Subquery, exp.Unnest, exp.Anonymous),
    exp.Pivot: _SOURCES,
    exp.Subquery: _SOURCES,
}
# The text in these is escaped when it is written, or is checked with the parameters.
_FREE_TEXT = (exp.Literal, exp.Identifier, exp.ByteString, exp.National, exp.RawString, exp.Placeholder)
_WORD = re.compile(r"\w*", re.ASCII)
_WORDS = re.compile(r"[\w ]*", re.ASCII)
_SPAN = re.compile(r"[\w .:+-]+", re.ASCII)
ESCAPES = re.compile(r'[\\`"]')  # Engines differ on how a quoted name holds these.
# On a server, the name of any other type could be a table's, or lead to the catalog.
_PLAIN_TYPES = {
    *(*exp.DataType.NUMERIC_TYPES, *exp.DataType.TEXT_TYPES, *exp.DataType.TEMPORAL_TYPES),
    *(exp.DType[name] for name in words("ARRAY BINARY BOOLEAN INTERVAL JSON JSONB MAP STRUCT UUID VARBINARY")),
}


def is_allowed(node: exp.Expr, facts: DialectFeatures) -> bool:
    kind = type(node)
    if (kind not in _ALLOWED and kind not in facts.also) or isinstance(node, facts.lacks):
        return False
    read = node.this.expression if isinstance(node, exp.Lateral) and isinstance(node.this, exp.Dot) else node.this
    if kind in _READS and read and not isinstance(read, _READS[kind]):
        return False
    if facts.is_server and not _suits_server(node, facts):
        return False
    if isinstance(node, _FREE_TEXT):
        return True
    # Any other text is written as it is, so it must not be able to smuggle in SQL.
    chosen_freely = isinstance(node, exp.Var | exp.Anonymous) and not isinstance(node.parent, exp.WindowSpec)
    pattern = _WORD if chosen_freely else _WORDS
    return all(pattern.fullmatch(text) for text in node.args.values() if isinstance(text, str))


def _suits_server(node: exp.Expr, facts: DialectFeatures) -> bool:
    match node:
        case exp.Interval(this=exp.Literal(name=text)):
            return bool(_SPAN.fullmatch(text))  # sqlglot may write it without escapes.
        case exp.DataType():
            return node.this in _PLAIN_TYPES or isinstance(node.this, exp.Interval)
        case exp.Identifier(name=name):
            fits = not facts.longest_name or len(name.encode()) <= facts.longest_name
            return fits and (facts.is_proven or not ESCAPES.search(name))
        case exp.Table():
            return not node.args.get("only")  # It would be lost when the table becomes a subquery.
        case exp.Join():
            return facts.has_full_join or node.side != "FULL"
        case exp.In(expressions=[only]):
            # To ClickHouse, a lone name in the brackets may be a table's.
            return facts.is_proven or not isinstance(only.unnest(), exp.Column)
    return not node.args.get("settings") and not node.args.get("format")
