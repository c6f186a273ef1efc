"""Who may see a stored result: one rule, for every surface and every prompt.

A result is shown only to a reader who could read today all that it read when it was worked out.
"""

from dataclasses import dataclass, replace
from functools import lru_cache

from sqlglot import exp

from core.access import Visibility
from core.errors import AskwellError, NotAllowed, QueryError
from core.measures.request import is_request
from core.spaces.dataset import Dataset, Space
from core.spaces.datasets import Datasets
from core.spaces.revisions import Spaces
from core.sql.grant import Grant, GrantedTable
from core.sql.guard import parse
from core.sql.reads import NOTHING, Reads, reads_of

WITHHELD = "That answer read rows or columns that you may not see now. Ask the question again."


@dataclass(frozen=True)
class Provenance:
    """What a stored result was worked out from."""

    revision: int | None  # None while nothing has been read
    visibility: Visibility
    reads: Reads | None = None  # None when it was not recorded, so that `sql` must tell
    sql: str | None = None

    @classmethod
    def of(cls, space: Space, reads: Reads) -> "Provenance":
        """The provenance of a result that has just been worked out in this space."""
        return cls(space.revision, space.visibility, reads)


@dataclass
class ResultAccess:
    """Holds stored results against a reader's present grant. `space` is always the space as opened for that reader."""

    spaces: Spaces
    datasets: Datasets

    async def require(self, space: Space, provenance: Provenance) -> None:
        if not await self.decide(space, provenance):
            raise NotAllowed(WITHHELD)

    async def allows(self, space: Space, provenance: Provenance) -> bool:
        """For lists and prompts, which go without a result rather than wait until it can be decided."""
        try:
            return await self.decide(space, provenance)
        except AskwellError:
            return False

    async def decide(self, space: Space, provenance: Provenance) -> bool:
        """Whether the reader may see the result. Raises when only the data can tell, and it is out of reach."""
        if provenance.revision is None:
            return provenance.reads == NOTHING or space.visibility.covers(provenance.visibility)
        then = await self.spaces.at(space.name, provenance.revision)
        same_rules = then.revision == space.revision or then.spec.readable == space.spec.readable
        nothing_lost = same_rules and space.visibility.covers(provenance.visibility)
        # A result with no record of what it read may be from before views were held to their tables' rules.
        if nothing_lost and (provenance.reads or not space.spec.withholds):
            return True

        reads = self._reads(then, provenance) or _all_that_was_shown(then)
        if not _rules_allow(space, reads, then, provenance.visibility):
            return False
        if not space.spec.withholds:
            return True
        return _data_allows(await self.datasets.of(replace(space, uploads=())), reads)

    def _reads(self, then: Space, provenance: Provenance) -> Reads | None:
        """None when it may have quoted anything."""
        if provenance.reads:
            return None if provenance.reads.anything else provenance.reads
        if not provenance.sql or is_request(provenance.sql):
            return None
        dialect = self.datasets.warehouse(then.spec.data, then.spec.timezone).dialect
        return _reads_in(provenance.sql, then, dialect)


@lru_cache(maxsize=10_000)
def _reads_in(sql: str, then: Space, dialect: str) -> Reads | None:
    """What a query read at an earlier revision, going by the columns that the space knew then."""
    tables = {}
    for key, columns in _all_that_was_shown(then).columns.items():
        schema, _, name = key.rpartition(".")
        tables[key] = GrantedTable(schema, name, columns)
    functions = {function.name.lower(): function.columns for function in then.spec.functions}
    try:
        tree = parse(sql, dialect)
    except QueryError:
        return None
    for table in tree.find_all(exp.Table):
        # A listed key leaves out the default schema, which a query may name.
        if f"{table.db}.{table.name}".lower() not in map(str.lower, tables):
            table.set("db", None)
    return reads_of(tree, Grant(dialect, then.spec.timezone, tables, functions))


def _all_that_was_shown(then: Space) -> Reads:
    """Everything that a revision let everyone read. What a rule revealed is in the visibility."""
    hidden = then.spec.hidden_columns
    columns = {
        key: tuple(name for name in then.accepted_columns.get(key, ()) if (key, name) not in hidden)
        for key in then.spec.tables
    }
    return Reads(columns, tuple(function.name.lower() for function in then.spec.functions))


def _rules_allow(space: Space, reads: Reads, then: Space, visibility_then: Visibility) -> bool:
    """Whether the space's own rules let the reader have these tables, columns, rows and functions."""
    if not reads.columns.keys() <= space.spec.tables.keys():
        return False
    if not set(reads.functions) <= {function.name.lower() for function in space.spec.functions}:
        return False
    for key, name in space.spec.hidden_columns:
        if name in reads.columns.get(key, ()) and f"{key}.{name}" not in space.visibility.revealed:
            return False
    # Under row rules the model was shown the asker's own values, and its SQL may repeat them whatever it reads.
    governed = {key for rule in then.spec.row_access for key in rule.rows}
    filters = tuple((key, rows) for key, rows in space.visibility.filters if key in reads.columns or key in governed)
    return replace(space.visibility, filters=filters).covers(visibility_then)


def _data_allows(dataset: Dataset, reads: Reads) -> bool:
    """Whether the reader's grant still has what was read. It knows more than the rules, such as what a view shows.

    A table or a column that is simply gone from the data hides nothing.
    """
    for key, names in reads.columns.items():
        table = dataset.catalog.get(key)
        if table is None or table.problem:
            continue
        if key not in dataset.grant.tables:
            return False
        if set(names) & set(dataset.grant.tables[key].hidden):
            return False
    return set(reads.functions) <= dataset.grant.functions.keys()
