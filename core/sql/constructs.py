"""The kinds of node that a query may hold. Anything else, a kind new to sqlglot included, is refused."""

from sqlglot import exp

_STRUCTURE = """
Alias Aliases CTE Cube Distinct Except Fetch From Group GroupingSets Having Intersect Join Lateral Limit LimitOptions
Offset Order Ordered Pivot PivotAlias Qualify Rollup Select Subquery Table TableAlias TableSample Union Unnest
UnpivotColumns Values Where With
"""
_VALUES = """
Array Boolean Bracket ByteString BitString Column ColumnDef Columns Comprehension DataType DataTypeParam Dot HexString
Identifier Interval JSONPath JSONPathKey JSONPathRoot JSONPathSubscript JSONPathWildcard JSONPathRecursive Kwarg Lambda
Literal Map National Null Paren Placeholder PositionalColumn PropertyEQ RawString Slice Star Struct ToMap Tuple Var
"""
_OPERATORS = """
Abs Add All And Any ArrayContainedBy ArrayContainsAll ArrayOverlaps AtTimeZone Between BitwiseAnd BitwiseLeftShift
BitwiseNot BitwiseOr BitwiseRightShift Collate CosineDistance DPipe Distance Div EQ Escape Exists GT GTE Glob ILike In
IntDiv Is JSONExtract JSONExtractScalar LT LTE Like Mod Mul NEQ Neg Not NullSafeEQ NullSafeNEQ Or Pow RegexpFullMatch
RegexpILike RegexpLike StartsWith Sub
"""
_CALLS = """
Anonymous Avg Case Cast Count CurrentDate CurrentTime CurrentTimestamp Extract Filter If IgnoreNulls Localtime
Localtimestamp Lower Max Min Overlay RespectNulls StrPosition Substring Sum Trim TryCast Upper Window WindowSpec
WithinGroup
"""
ALLOWED: frozenset[type[exp.Expr]] = frozenset(
    getattr(exp, name) for name in (_STRUCTURE + _VALUES + _OPERATORS + _CALLS).split()
)

QUERIES = (exp.Select, exp.SetOperation, exp.Subquery, exp.Pivot, exp.Values)
# These hold text that is escaped when it is written. Text in any other node is written as it is.
ESCAPED = (exp.Literal, exp.Identifier, exp.ByteString, exp.JSONPathKey, exp.National, exp.RawString)
