"""Databricks SQL, rewritten for the target's tables and in its dialect."""

import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass

from sqlglot import ErrorLevel, exp, parse
from sqlglot.errors import ParseError, SqlglotError, UnsupportedError

from core.errors import QueryRefused
from core.importers.genie.divergences import keep_meaning, replace_unknown_call
from core.importers.matching import TableMatching, TablePath
from core.spaces.dataset import Dataset
from core.sql.identifiers import needs_quotes
from core.sql.nodes import call_path, find_cte
from core.sql.results import Kind
from core.sql.syntax import TOO_DEEP
from core.warehouse.base import Table

DATABRICKS = "databricks"
_VARIABLE = re.compile(r"\$\{[^}]*\}")
_UNFILLED = "unfilled_variable"  # Stands in for `${catalog}`, which is not SQL.


@dataclass(frozen=True)
class Translation:
    """SQL in the target's dialect, and the names of its parameters in order."""

    sql: str
    parameters: tuple[str, ...]


class Translator:
    """Rewrites an export's SQL so that it reads the target's tables, in the target's dialect."""

    def __init__(self, matching: TableMatching, dataset: Dataset, functions: Mapping[TablePath, str | None]) -> None:
        """`functions` gives the target's name for each of the export's, unless it was left out."""
        self._matching = matching
        self._dataset = dataset
        self._functions = functions

    def translate(self, sql: str) -> Translation:
        """Translate a query, or an expression whose columns are qualified by their tables."""
        try:
            return self._translate(_parsed(sql))
        except RecursionError:
            raise QueryRefused(TOO_DEEP) from None
        except UnsupportedError as error:
            raise QueryRefused(f"It cannot be translated: {error}") from None
        except (SqlglotError, AttributeError, LookupError, TypeError, ValueError) as error:
            # A call with the wrong arguments, such as `year()`, trips sqlglot up before it can say what is wrong.
            near = f", near `{error.errors[0]['highlight']}`" if isinstance(error, ParseError) and error.errors else ""
            raise QueryRefused(f"It cannot be read as Databricks SQL{near}.") from None

    def _translate(self, tree: exp.Expr) -> Translation:
        # In brackets, the whole expression can be replaced like any part of it.
        root = exp.Paren(this=tree)
        for identifier in root.find_all(exp.Identifier):
            identifier.set("quoted", needs_quotes(identifier.name))
        self._translate_calls(root)
        for table in list(root.find_all(exp.Table)):
            if isinstance(table.this, exp.Identifier) and not _is_cte(table):
                self._retarget(table, root)
        for column in root.find_all(exp.Column):
            self._requalify(column)
        parameters = [_as_parameter(placeholder) for placeholder in list(root.find_all(exp.Placeholder, bfs=False))]
        sql = root.this.pop().sql(
            self._dataset.grant.dialect,
            pretty=isinstance(tree, exp.Query),
            comments=False,
            unsupported_level=ErrorLevel.RAISE,
        )
        if _UNFILLED in sql.lower():
            raise QueryRefused("It has a ${…} variable that was never filled in.")
        return Translation(sql, tuple(dict.fromkeys(parameters)))

    def _translate_calls(self, root: exp.Expr) -> None:
        """Rename the export's own functions, and mend or refuse whatever means something else on the target."""
        unknown = []
        # The innermost first, so that no call is moved before its turn.
        for call in reversed(list(root.find_all(exp.Anonymous))):
            if not self._rename(call):
                unknown.append(call)
        if any(call.name.lower() == "measure" for call in unknown):
            raise QueryRefused("MEASURE() needs a metric view's definition, which an export does not hold.")
        if self._dataset.grant.dialect != DATABRICKS:
            for call in unknown:
                replace_unknown_call(call)
            kinds = self._dataset.schema.kinds.items()
            keep_meaning(root, {name.casefold() for (_, name), kind in kinds if kind in (Kind.DECIMAL, Kind.FLOAT)})

    def _rename(self, call: exp.Anonymous) -> bool:
        """Give a call of one of the export's functions the target's name for it. False for any other call."""
        sources = _meant(call_path(call).split("."), self._functions)
        if not sources:
            return False
        name = self._functions[sources[0]] if len(sources) == 1 else None
        if name is None:
            raise QueryRefused(f"It calls {call.name}(), which was left out.")
        *schema, bare = name.split(".")
        renamed = exp.Anonymous(this=bare, expressions=call.expressions)
        place = call.parent
        if isinstance(place, exp.Table):
            place.set("db", _identifier(schema[0]) if schema else None)
            place.set("catalog", None)
            call.replace(renamed)
        else:
            whole = place if isinstance(place, exp.Dot) and call.arg_key == "expression" else call
            whole.replace(exp.Dot(this=_identifier(schema[0]), expression=renamed) if schema else renamed)
        return True

    def _retarget(self, node: exp.Table, root: exp.Expr) -> None:
        """Point a table of the query at the target's table."""
        table = self._target([part.name for part in node.parts])
        # Without its schema, the table would be taken for a CTE of the same name.
        shadowed = any(cte.alias.casefold() == table.name.casefold() for cte in root.find_all(exp.CTE))
        node.set("this", _identifier(table.name))
        node.set("db", _identifier(table.schema) if shadowed or table.key != table.name else None)
        node.set("catalog", None)

    def _requalify(self, column: exp.Column) -> None:
        """Shorten `catalog.schema.table.column` to the target's `table.column`."""
        qualifier = [part.name for part in column.parts[:-1]]
        names_a_table = column.db or not column.find_ancestor(exp.Select)
        # Any other qualifier is an alias, or a column with fields.
        if qualifier and names_a_table and _meant(qualifier, self._matching.candidates):
            column.set("table", _identifier(self._target(qualifier).name))
            column.set("db", None)
            column.set("catalog", None)

    def _target(self, parts: list[str]) -> Table:
        """The target's table for a name in the SQL. Refuses one that is unknown, ambiguous or left out."""
        name = ".".join(parts).replace(_UNFILLED, "${…}")
        sources = _meant(parts, self._matching.candidates)
        if not sources:
            raise QueryRefused(f"It reads {name}, which is not among the export's tables.")
        if len(sources) > 1:
            raise QueryRefused(f"{name} could be {' or '.join('.'.join(source) for source in sources)}.")
        table = self._matching.tables.get(sources[0])
        if table is None or table.key not in self._dataset.tables:
            raise QueryRefused(f"It reads {name}, which was left out.")
        return table


def _meant(parts: list[str], paths: Iterable[TablePath]) -> list[TablePath]:
    """The paths that a name in the SQL may stand for.

    Catalogs often differ between an export's lists and its SQL, so they only settle a tie.
    """
    written = [part.casefold() for part in parts]
    fitting = [path for path in paths if _fits(written[-2:], path)]
    return [path for path in fitting if _fits(written, path)] or fitting


def _identifier(name: str) -> exp.Identifier:
    return exp.to_identifier(name, quoted=needs_quotes(name))


def _parsed(sql: str) -> exp.Expr:
    trees = [tree for tree in parse(_VARIABLE.sub(_UNFILLED, sql), DATABRICKS) if tree]
    trees = [tree for tree in trees if not isinstance(tree, exp.Semicolon)]
    if len(trees) != 1:
        raise QueryRefused(f"It has {len(trees)} SQL statements, and needs exactly one.")
    return trees[0]


def _fits(written: list[str], path: TablePath) -> bool:
    """Whether a name agrees with a path as far as both go. A `${variable}` agrees with any qualifier."""
    source = [_VARIABLE.sub(_UNFILLED, part) for part in path]
    qualifiers = zip(reversed(written[:-1]), reversed(source[:-1]), strict=False)
    return written[-1] == source[-1] and all(one == other or _UNFILLED in one + other for one, other in qualifiers)


def _is_cte(table: exp.Table) -> bool:
    # Databricks scopes a CTE as DuckDB does.
    return bool(find_cte(table, "duckdb"))


def _as_parameter(placeholder: exp.Placeholder) -> str:
    """Write a placeholder as `:name` in any dialect, and return the name. `:days.min` becomes `:days_min`."""
    node = placeholder.parent
    name = placeholder.name
    if not placeholder.this:
        raise QueryRefused("It has a `?` for a parameter, which needs a name.")
    if isinstance(node, exp.Dot) and node.name.lower() in ("min", "max"):
        name = f"{name}_{node.name.lower()}"
    else:
        node = placeholder
    node.replace(exp.var(f":{name}"))
    return name
