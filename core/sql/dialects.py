"""What the guard has to know about each dialect, as in `DIALECTS["postgres"].quote`."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from fnmatch import fnmatchcase

from sqlglot import Dialect, exp

from core.sql import functions, server_functions


@dataclass(frozen=True)
class DialectFeatures:
    """What one engine allows, and where it differs from the others. Get one from `DIALECTS`."""

    title: str
    is_server: bool = False  # It is reached by URL, unlike DuckDB and SQLite.
    is_proven: bool = True  # Our tests run on the engine, so we know how it reads odd names.

    # What a query may use.
    functions: frozenset[str] = frozenset()  # the built-in ones that only compute
    table_functions: frozenset[str] = frozenset()  # those that may stand in FROM
    denied: frozenset[str] = frozenset()  # glob patterns for functions that reach beyond the data
    types: frozenset[str] = frozenset()  # built in, though sqlglot takes them for a user's
    extra_nodes: tuple[type[exp.Expr], ...] = ()  # harmless constructs of its own
    unsupported_nodes: tuple[type[exp.Expr], ...] = ()  # sqlglot would drop or only approximate these
    has_full_join: bool = True

    # How it reads names.
    quote: str = '"'
    longest_name: int | None = None  # in bytes, if it cuts longer ones in silence
    implicit_columns: frozenset[str] = frozenset()  # It answers to these although no table has them.
    ctes_see_all_siblings: bool = False  # even themselves and later ones, with no RECURSIVE
    in_takes_table: bool = False  # `x IN orders` reads that table.
    dots_run_code: bool = False  # `a.b` may be a call. See qualified.py.
    having_sees_aliases: bool = False
    groups_by_key: bool = False  # GROUP BY a primary key covers its table, and the key is enforced.
    suggests_columns: bool = False  # Its errors name columns that resemble a missing one.
    names_results_by_text: bool = False  # An unnamed result is headed by its SQL, quotes and all.
    names_results_by_source: bool = False  # An unnamed `at::date` is called at.

    # Dates and numbers.
    has_dates: bool = True  # as a type
    has_zone: bool = True  # Its warehouse can set the session's time zone.
    today: str = "current_date"  # the SQL for today's date
    divides_whole: bool = False  # 7 / 2 is 3.
    rounds_quotients: bool = False  # 1.0 / 30 is 0.0. See quotients.py.
    one: str = "1.0"  # the factor that makes a division keep its whole fraction

    # Where sqlglot needs help. See syntax.py and idioms.py.
    numeric_types: tuple[exp.DType, ...] = ()  # A cast to these must be written as NUMERIC.
    calls_with_keywords: tuple[str, ...] = ()  # as in `GROUP_CONCAT(a SEPARATOR ',')`
    unit_arguments: Mapping[str, int] = field(default_factory=dict)  # where a call takes a bare `day`
    has_filter: bool = True  # `sum(x) FILTER (WHERE ...)`
    intervals_are_literal: bool = False  # `INTERVAL (n) DAY` is not its SQL.
    regexp_by_position: bool = False  # sqlglot writes REGEXP as a function that MariaDB lacks.

    def denies(self, function: str) -> bool:
        """Whether a function is known to reach files, the catalog or settings."""
        return any(fnmatchcase(function, pattern) for pattern in self.denied)


def word_set(text: str) -> frozenset[str]:
    """The words of a text, as a set."""
    return frozenset(text.split())


AGGREGATES = word_set(functions.AGGREGATES)
RESHAPING = AGGREGATES | word_set(functions.MAKING_ROWS)  # calls that change the number of rows

# Each engine escapes these strings in its own way, and sqlglot does not always follow.
_ODD_STRINGS = (exp.ByteString, exp.National, exp.RawString)
_EMULATED = (*_ODD_STRINGS, exp.Columns, exp.Pivot, exp.Qualify)  # what no tested server has


def _unproven(name: str) -> DialectFeatures:
    """The least that can be assumed of a dialect that no test runs on."""
    dialect = Dialect.get_or_raise(name)
    return DialectFeatures(
        title=type(dialect).__name__,
        functions=word_set(server_functions.STANDARD),
        unsupported_nodes=(*_ODD_STRINGS, exp.Columns, exp.Pivot),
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


_PROVEN = {
    "duckdb": DialectFeatures(
        title="DuckDB",
        functions=word_set(functions.DUCKDB),
        table_functions=word_set(functions.DUCKDB_TABLES),
        denied=word_set(functions.DUCKDB_DENIED),
        types=word_set("bignum guid int4 int16 int32 int64 int128 time_ns uint8 uint16 uint32 uint64 uint128 varint"),
        implicit_columns=word_set("current_catalog current_role current_schema current_user rowid session_user user"),
        suggests_columns=True,
    ),
    "sqlite": DialectFeatures(
        title="SQLite",
        functions=word_set(functions.SQLITE),
        table_functions=word_set(functions.SQLITE_TABLES),
        denied=word_set(functions.SQLITE_DENIED),
        types=word_set("numeric"),
        implicit_columns=word_set("_rowid_ oid rowid"),
        unsupported_nodes=(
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
        functions=word_set(server_functions.POSTGRES),
        table_functions=word_set(server_functions.POSTGRES_TABLES),
        denied=word_set(server_functions.POSTGRES_DENIED),
        unsupported_nodes=(*_EMULATED, exp.IgnoreNulls, exp.TableSample, exp.TryCast),
        extra_nodes=(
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
        functions=word_set(server_functions.MYSQL),
        denied=word_set(server_functions.MYSQL_DENIED),
        unsupported_nodes=(*_EMULATED, exp.IgnoreNulls, exp.TableSample, exp.TryCast, exp.Unnest),
        extra_nodes=(exp.Concat, exp.GroupConcat, exp.Xor),
        calls_with_keywords=("GROUP_CONCAT",),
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
        functions=word_set(server_functions.TRINO),
        denied=word_set(server_functions.TRINO_DENIED),
        unsupported_nodes=(*_EMULATED, exp.JSONExtract, exp.PercentileCont, exp.PercentileDisc),
        divides_whole=True,
        names_results_by_text=True,
        rounds_quotients=True,
        one="1e0",  # 1.0 is a decimal with one place, and so is 1.0 / 30.
        is_server=True,
        intervals_are_literal=True,
    ),
}


def _refined(name: str, least: DialectFeatures) -> DialectFeatures:
    """Add what an untested engine's driver and sqlglot show about it."""
    match name:
        case "snowflake":
            return replace(
                least,
                functions=word_set(server_functions.SNOWFLAKE),
                unit_arguments=dict.fromkeys(word_set("date_part date_trunc dateadd datediff"), 0),
                has_zone=True,
            )
        case "databricks":
            return replace(
                least,
                functions=word_set(server_functions.DATABRICKS),
                unit_arguments=dict.fromkeys(word_set("dateadd datediff timestampadd timestampdiff"), 0),
                dots_run_code=False,
                has_zone=True,
            )
        case "bigquery":
            return replace(
                least,
                functions=word_set(server_functions.BIGQUERY),
                unit_arguments={
                    **dict.fromkeys(word_set("date_trunc datetime_trunc timestamp_trunc"), 1),
                    **dict.fromkeys(word_set("date_diff datetime_diff timestamp_diff"), 2),
                },
                dots_run_code=False,
            )
        case "clickhouse":
            return replace(least, functions=word_set(server_functions.CLICKHOUSE), has_zone=True)
    return least


class _Dialects(dict[str, DialectFeatures]):
    """Features by sqlglot's name for the dialect. An untested one is filled in on first use."""

    def __missing__(self, name: str) -> DialectFeatures:
        return self.setdefault(name, _refined(name, _unproven(name)))


DIALECTS = _Dialects(_PROVEN)
