"""What the guard has to know about each dialect."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from fnmatch import fnmatchcase

from sqlglot import Dialect, exp

from core.sql import functions, server_functions


@dataclass(frozen=True)
class DialectFeatures:
    title: str
    functions: frozenset[str]
    table_functions: frozenset[str] = frozenset()
    denied: frozenset[str] = frozenset()  # glob patterns
    types: frozenset[str] = frozenset()  # built in, though sqlglot takes them for a user's
    implicit_columns: frozenset[str] = frozenset()  # the engine answers to these although no table has them
    lacks: tuple[type[exp.Expr], ...] = ()  # sqlglot would drop these, or only approximate them
    numeric_types: tuple[exp.DType, ...] = ()  # a cast to these means NUMERIC, which sqlglot would write otherwise
    quote: str = '"'
    ctes_see_all_siblings: bool = False  # even themselves and later ones, with no RECURSIVE
    in_takes_table: bool = False  # `x IN orders`
    has_dates: bool = True  # as a type
    divides_whole: bool = False  # 7 / 2 is 3
    rounds_quotients: bool = False  # 1.0 / 30 is 0.0
    groups_by_key: bool = False  # GROUP BY a primary key covers its table, and the key is enforced
    having_sees_aliases: bool = False
    suggests_columns: bool = False  # its errors name columns that resemble a missing one
    names_results_by_text: bool = False  # an unnamed result is headed by its SQL, quotes and all
    names_results_by_source: bool = False  # an unnamed `at::date` is called at, and `count(*)` is called count
    today: str = "current_date"
    one: str = "1.0"  # what makes a division keep its whole fraction
    is_server: bool = False
    is_proven: bool = True  # tests run on the engine, so we know how it reads odd names
    also: tuple[type[exp.Expr], ...] = ()  # harmless constructs of its own
    own_syntax: tuple[str, ...] = ()  # calls with keywords among their arguments
    unit_arguments: Mapping[str, int] = field(default_factory=dict)  # where a call takes a bare `day` or `month`
    longest_name: int | None = None  # in bytes, if it cuts longer ones in silence
    dots_run_code: bool = False
    has_filter: bool = True  # `sum(x) FILTER (WHERE ...)`
    has_full_join: bool = True
    has_zone: bool = True  # its warehouse can set the session's time zone
    intervals_are_literal: bool = False  # `INTERVAL (n) DAY` is not its SQL
    regexp_by_position: bool = False  # sqlglot writes REGEXP as a function that MariaDB lacks

    def denies(self, function: str) -> bool:
        return any(fnmatchcase(function, pattern) for pattern in self.denied)


def words(text: str) -> frozenset[str]:
    return frozenset(text.split())


AGGREGATES = words(functions.AGGREGATES)
RESHAPING = AGGREGATES | words(functions.MAKING_ROWS)

# Each engine escapes these strings in its own way, and sqlglot does not always follow.
_ODD_STRINGS = (exp.ByteString, exp.National, exp.RawString)
_EMULATED = (*_ODD_STRINGS, exp.Columns, exp.Pivot, exp.Qualify)


def _unproven(name: str) -> DialectFeatures:
    """The least that can be assumed of a dialect."""
    dialect = Dialect.get_or_raise(name)
    return DialectFeatures(
        title=type(dialect).__name__,
        functions=words(server_functions.STANDARD),
        lacks=(*_ODD_STRINGS, exp.Columns, exp.Pivot),
        quote="`" if dialect.IDENTIFIER_START == "`" else '"',
        in_takes_table=True,
        divides_whole=dialect.TYPED_DIVISION,
        is_server=True,
        is_proven=False,
        dots_run_code=True,
        has_filter=False,
        has_full_join=not isinstance(dialect, Dialect["mysql"]),
        has_zone=False,
        intervals_are_literal=dialect.generator_class.SINGLE_STRING_INTERVAL,
    )


_KNOWN = {
    "duckdb": DialectFeatures(
        title="DuckDB",
        functions=words(functions.DUCKDB),
        table_functions=words(functions.DUCKDB_TABLES),
        denied=words(functions.DUCKDB_DENIED),
        types=words("bignum guid int4 int16 int32 int64 int128 time_ns uint8 uint16 uint32 uint64 uint128 varint"),
        implicit_columns=words("current_catalog current_role current_schema current_user rowid session_user user"),
        suggests_columns=True,
    ),
    "sqlite": DialectFeatures(
        title="SQLite",
        functions=words(functions.SQLITE),
        table_functions=words(functions.SQLITE_TABLES),
        denied=words(functions.SQLITE_DENIED),
        types=words("numeric"),
        implicit_columns=words("_rowid_ oid rowid"),
        lacks=(
            exp.Extract,
            exp.Interval,
            exp.Lateral,
            exp.Pivot,
            exp.Qualify,
            exp.TableSample,
            exp.TryCast,
            exp.Unnest,
        ),
        numeric_types=(exp.DType.BOOLEAN, exp.DType.DECIMAL),
        quote="`",  # In double quotes, a misspelt column would silently become a string.
        ctes_see_all_siblings=True,
        in_takes_table=True,
        has_dates=False,
        divides_whole=True,
        names_results_by_text=True,
        today="date('now')",
    ),
    "postgres": DialectFeatures(
        title="PostgreSQL",
        functions=words(server_functions.POSTGRES),
        table_functions=words(server_functions.POSTGRES_TABLES),
        denied=words(server_functions.POSTGRES_DENIED),
        lacks=(*_EMULATED, exp.IgnoreNulls, exp.TableSample, exp.TryCast),
        also=(
            *(exp.JSONPath, exp.JSONPathKey, exp.JSONPathRoot, exp.JSONPathSubscript),
            *(exp.JSONBContainsTopKey, exp.JSONBExtract, exp.JSONBExtractScalar, exp.SimilarTo),
        ),
        divides_whole=True,
        is_server=True,
        names_results_by_source=True,
        groups_by_key=True,
        longest_name=63,
        dots_run_code=True,
        intervals_are_literal=True,
    ),
    "mysql": DialectFeatures(
        title="MySQL",
        functions=words(server_functions.MYSQL),
        denied=words(server_functions.MYSQL_DENIED),
        lacks=(*_EMULATED, exp.IgnoreNulls, exp.TableSample, exp.TryCast, exp.Unnest),
        also=(exp.Concat, exp.GroupConcat, exp.Xor),
        own_syntax=("GROUP_CONCAT",),
        unit_arguments={"timestampadd": 0, "timestampdiff": 0},
        quote="`",
        names_results_by_text=True,
        is_server=True,
        has_filter=False,
        has_full_join=False,
        regexp_by_position=True,
        groups_by_key=True,
        having_sees_aliases=True,
    ),
    "trino": DialectFeatures(
        title="Trino",
        functions=words(server_functions.TRINO),
        denied=words(server_functions.TRINO_DENIED),
        lacks=(*_EMULATED, exp.JSONExtract, exp.PercentileCont, exp.PercentileDisc),
        divides_whole=True,
        names_results_by_text=True,
        rounds_quotients=True,
        one="1e0",  # 1.0 is a decimal with one place, and so is 1.0 / 30.
        is_server=True,
        intervals_are_literal=True,
    ),
}

# What is known of these comes from their drivers' source and from sqlglot.
_REFINEMENTS: dict[str, Callable[[DialectFeatures], DialectFeatures]] = {
    "snowflake": lambda facts: replace(
        facts,
        functions=words(server_functions.SNOWFLAKE),
        unit_arguments=dict.fromkeys(words("date_part date_trunc dateadd datediff"), 0),
        has_zone=True,
    ),
    "databricks": lambda facts: replace(
        facts,
        functions=words(server_functions.DATABRICKS),
        unit_arguments=dict.fromkeys(words("dateadd datediff timestampadd timestampdiff"), 0),
        dots_run_code=False,
        has_zone=True,
    ),
    "bigquery": lambda facts: replace(
        facts,
        functions=words(server_functions.BIGQUERY),
        unit_arguments={
            f"{kind}_{action}": at
            for kind in ("date", "datetime", "timestamp")
            for action, at in (("trunc", 1), ("diff", 2))
        },
        dots_run_code=False,
    ),
    "clickhouse": lambda facts: replace(facts, functions=words(server_functions.CLICKHOUSE), has_zone=True),
}


class _Dialects(dict[str, DialectFeatures]):
    def __missing__(self, name: str) -> DialectFeatures:
        facts = _unproven(name)
        return self.setdefault(name, _REFINEMENTS[name](facts) if name in _REFINEMENTS else facts)


DIALECTS = _Dialects(_KNOWN)
