"""What the guard has to know about each dialect."""

from dataclasses import dataclass
from fnmatch import fnmatchcase

from sqlglot import exp

from core.sql import functions


@dataclass(frozen=True)
class Facts:
    title: str
    functions: frozenset[str]
    table_functions: frozenset[str]
    denied: frozenset[str]  # glob patterns
    types: frozenset[str]  # built in, though sqlglot takes them for a user's
    implicit_columns: frozenset[str]  # the engine answers to these although no table has them
    lacks: tuple[type[exp.Expr], ...] = ()  # sqlglot would drop these, or only approximate them
    numeric_types: tuple[exp.DType, ...] = ()  # a cast to these means NUMERIC, which sqlglot would write otherwise
    quote: str = '"'
    ctes_see_all_siblings: bool = False  # even themselves and later ones, with no RECURSIVE
    in_takes_table: bool = False  # `x IN orders`
    has_dates: bool = True  # as a type, and its warehouse sets the space's time zone
    divides_whole: bool = False  # 7 / 2 is 3
    suggests_columns: bool = False  # its errors name columns that resemble a missing one
    names_results_by_text: bool = False  # an unnamed result is headed by its SQL, quotes and all

    def denies(self, function: str) -> bool:
        return any(fnmatchcase(function, pattern) for pattern in self.denied)


def words(text: str) -> frozenset[str]:
    return frozenset(text.split())


RESHAPING = words(functions.RESHAPING)

DIALECTS = {
    "duckdb": Facts(
        title="DuckDB",
        functions=words(functions.DUCKDB),
        table_functions=words(functions.DUCKDB_TABLES),
        denied=words(functions.DUCKDB_DENIED),
        types=words("bignum guid int4 int16 int32 int64 int128 time_ns uint8 uint16 uint32 uint64 uint128 varint"),
        implicit_columns=words("current_catalog current_role current_schema current_user rowid session_user user"),
        suggests_columns=True,
    ),
    "sqlite": Facts(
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
    ),
}
