"""The tables that measures are computed from, and the many-to-one joins that lead from one to another."""

from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property

from sqlglot import Dialect, exp

from core.measures.errors import CannotCompile
from core.sql.identifiers import needs_quotes
from core.sql.results import Kind
from core.sql.schema import ColumnRef, JoinKey
from core.words import name_words

MOST_JOINS = 6  # in one path
MOST_PATHS = 8  # to one table; two are already too many
_LABEL_WORDS = ("name", "nm", "title", "label")
_LAYER_WORDS = ("dim", "fact", "fct", "stg", "tbl")

Path = tuple[JoinKey, ...]


@dataclass(frozen=True)
class ColumnInfo:
    """A visible column."""

    name: str
    kind: Kind
    type: str = ""
    synonyms: tuple[str, ...] = ()
    format: str = ""


@dataclass(frozen=True)
class TableInfo:
    """A table, with its visible columns."""

    key: str
    path: tuple[str, ...]  # Its name, after its schema if it needs one.
    columns: Mapping[str, ColumnInfo]
    unique: tuple[tuple[str, ...], ...] = ()  # What the database itself holds unique.
    time: str = ""  # The date that its measures go by, as the space gives it.
    synonyms: tuple[str, ...] = ()

    @property
    def name(self) -> str:
        return self.path[-1]

    @cached_property
    def own_words(self) -> list[str]:
        """The words of its name in the singular, without a prefix such as `dim_`."""
        words = name_words(self.name)
        return words[1:] if len(words) > 1 and words[0] in _LAYER_WORDS else words

    @cached_property
    def row_name(self) -> str:
        """What one of its rows is called: "customer", also for `dim_cust` if it has that synonym."""
        own = " ".join(self.own_words)
        in_full = (" ".join(name_words(synonym)) for synonym in self.synonyms)
        return next((name for name in in_full if name.startswith(own) and " " not in name[len(own) :]), own)

    @cached_property
    def label(self) -> str | None:
        """The column that holds each row's name: `name` or `city_name` in cities, but not `region_name`."""
        for column in self.columns.values():
            *first, last = name_words(column.name) or [""]
            if column.kind is Kind.TEXT and last in _LABEL_WORDS and first in ([], ["full"], self.own_words):
                return column.name
        return None


class Tables:
    """The tables of a space, and the ways between them.

    `joins` has the most trusted joins first, such as the space's own before the database's foreign keys.
    A path through a more trusted group of joins is preferred to any other.
    """

    def __init__(self, dialect: str, tables: Iterable[TableInfo], joins: Sequence[Collection[JoinKey]]) -> None:
        self.dialect = dialect
        self.by_key = {table.key: table for table in tables}
        self._rank: dict[JoinKey, int] = {}
        self._leaving: defaultdict[str, list[JoinKey]] = defaultdict(list)
        for rank, group in enumerate(joins):
            for join in group:
                if join not in self._rank and join.many.table != join.one.table:
                    self._rank[join] = rank
                    self._leaving[join.many.table].append(join)
        self._referred_to: dict[str, ColumnRef] = {}  # By table, the column that the most trusted join leads to.
        for join in self._rank:
            self._referred_to.setdefault(join.one.table, join.one)
        self._paths: dict[str, dict[str, list[Path]]] = {}
        self._keywords = _keywords_of(dialect)

        names = Counter(table.name.lower() for table in self.by_key.values())
        self.aliases = {
            key: table.name if names[table.name.lower()] == 1 else "_".join(table.path)
            for key, table in self.by_key.items()
        }
        self.names_in_use = {*self.aliases.values(), *names}

    def column(self, ref: ColumnRef) -> ColumnInfo:
        return self.by_key[ref.table].columns[ref.column]

    def called(self, name: str) -> list[TableInfo]:
        """The tables that people might mean by a name such as "customer"."""
        return self._by_spoken_name.get(tuple(name_words(name)), [])

    @cached_property
    def _by_spoken_name(self) -> dict[tuple[str, ...], list[TableInfo]]:
        found: dict[tuple[str, ...], list[TableInfo]] = {}
        for table in self.by_key.values():
            for words in {tuple(table.own_words), *(tuple(name_words(name)) for name in (table.key, *table.synonyms))}:
                found.setdefault(words, []).append(table)
        return found

    # Names in SQL

    def identifier(self, name: str) -> exp.Identifier:
        """A name, in quotes unless every engine would read it the same without."""
        is_plain = name == name.lower() and not needs_quotes(name) and name not in self._keywords
        return exp.to_identifier(name, quoted=not is_plain)

    def name_sql(self, name: str) -> str:
        return self.identifier(name).sql(self.dialect)

    def column_node(self, ref: ColumnRef) -> exp.Column:
        return exp.Column(this=self.identifier(ref.column), table=self.identifier(self.aliases[ref.table]))

    def column_sql(self, ref: ColumnRef) -> str:
        return self.column_node(ref).sql(self.dialect, copy=False)

    def column_path_sql(self, ref: ColumnRef) -> str:
        """A column as a request's condition names it."""
        return ".".join(map(self.name_sql, (*self.by_key[ref.table].path, ref.column)))

    def table_sql(self, key: str) -> str:
        """A table as it stands in FROM."""
        table = self.by_key[key]
        path = ".".join(map(self.name_sql, table.path))
        return path if self.aliases[key] == table.name else f"{path} AS {self.name_sql(self.aliases[key])}"

    # Joins

    def reaches(self, start: str, goal: str) -> bool:
        """Whether each row of `start` has at most one row of `goal`."""
        return goal in self._paths_from(start)

    def reached_from(self, start: str) -> list[str]:
        """The table itself, then the tables on its "one" side, the nearest first."""
        return list(self._paths_from(start))

    def parents(self, table: str) -> list[str]:
        """The tables that it is joined to directly, on its "one" side."""
        return list(dict.fromkeys(join.one.table for join in self._leaving[table]))

    def children(self, table: str) -> list[str]:
        """The tables on its "many" side, at any distance."""
        return [key for key in self.by_key if key != table and self.reaches(key, table)]

    def has_rows_for(self, start: str, goal: str) -> bool:
        """Whether a row of `start` has rows of `goal` on its "many" side, as an order has products."""
        return any(self.reaches(child, goal) for child in self.children(start))

    def finest(self, tables: Collection[str]) -> str | None:
        """The one of these tables that reaches all the others: items, among items, orders and products."""
        for start in sorted(tables):
            if all(self.reaches(start, goal) for goal in tables):
                return start
        return None

    def path(self, start: str, goal: str, via: Collection[ColumnRef] = ()) -> Path:
        """The joins from `start` to `goal`, which it must reach. Raises if there are several ways."""
        return self.choose(self._paths_from(start)[goal], via, f"from {start} to {goal}")

    def choose(self, paths: Sequence[Path], via: Collection[ColumnRef], between: str) -> Path:
        """The path that `via` names, or else the most trusted. Raises if that leaves several."""
        named = [path for path in paths if any(join.many in via for join in path)]
        candidates = named or paths
        best = min(map(self._least_trust, candidates))
        candidates = [path for path in candidates if self._least_trust(path) == best]
        if len(candidates) == 1:
            return candidates[0]
        shared = set.intersection(*map(set, candidates))
        forks = [next((join for join in path if join not in shared), path[0]) for path in candidates]
        choices = dict.fromkeys(fork.many for fork in forks)
        raise CannotCompile(
            f"There are several ways {between}, and they may give different figures. "
            f"Say which is meant: {' or '.join(f'via {choice}' for choice in choices)}."
        )

    def key_column(self, table: str) -> ColumnRef | None:
        """The one column that tells a table's rows apart, if it has such a column."""
        if table in self._referred_to:
            return self._referred_to[table]
        info = self.by_key[table]
        declared = [ColumnRef(table, *key) for key in info.unique if len(key) == 1]
        return next((key for key in declared if key.column in info.columns), None)

    def is_reference(self, column: ColumnRef) -> bool:
        """Whether a column holds the key of another table."""
        return any(join.many == column for join in self._leaving[column.table])

    def is_referred_to(self, table: str) -> bool:
        return table in self._referred_to

    def is_known_unique(self, column: ColumnRef) -> bool:
        """Whether the database itself keeps a column from repeating."""
        return (column.column,) in self.by_key[column.table].unique

    def _least_trust(self, path: Path) -> int:
        return max((self._rank[join] for join in path), default=0)

    def _paths_from(self, start: str) -> dict[str, list[Path]]:
        if start in self._paths:
            return self._paths[start]
        found: dict[str, list[Path]] = {start: [()]}
        frontier: list[tuple[str, Path]] = [(start, ())]
        for _ in range(MOST_JOINS):
            longer = []
            for table, path in frontier:
                visited = {start, *(join.one.table for join in path)}
                for join in self._leaving[table]:
                    goal = join.one.table
                    if goal not in visited and len(found.get(goal, ())) < MOST_PATHS:
                        found.setdefault(goal, []).append((*path, join))
                        longer.append((goal, (*path, join)))
            frontier = longer
        self._paths[start] = found
        return found


def _keywords_of(dialect: str) -> set[str]:
    """The words that a dialect's parser may take for something other than a name. Those of types are safe."""
    known = Dialect.get_or_raise(dialect)
    types = known.parser_class.TYPE_TOKENS
    words = {word.lower() for word, token in known.tokenizer_class.KEYWORDS.items() if token not in types}
    return words | {"interval"}
