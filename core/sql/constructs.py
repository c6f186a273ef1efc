"""The kinds of node that a query may hold. Anything else, a kind new to sqlglot included, is refused."""

import re

from sqlglot import exp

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


def is_allowed(node: exp.Expr) -> bool:
    kind = type(node)
    if kind not in _ALLOWED or (kind in _READS and node.this and not isinstance(node.this, _READS[kind])):
        return False
    if isinstance(node, _FREE_TEXT):
        return True
    # Any other text is written as it is, so it must not be able to smuggle in SQL.
    chosen_freely = isinstance(node, exp.Var | exp.Anonymous) and not isinstance(node.parent, exp.WindowSpec)
    pattern = _WORD if chosen_freely else _WORDS
    return all(pattern.fullmatch(text) for text in node.args.values() if isinstance(text, str))
