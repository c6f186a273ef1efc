"""What a query reads, gathered once for all the checks."""

from sqlglot import exp

from core.spaces.dataset import Dataset
from core.sql.grant import Checked
from core.sql.nodes import call_name
from core.sql.scopes import Scopes
from core.sql.values import holds_codes
from core.words import name_words


class QueryFacts:
    def __init__(self, query: Checked, dataset: Dataset) -> None:
        self.query, self.tree, self.dataset, self.schema = query, query.tree, dataset, dataset.schema
        self.scopes = scopes = Scopes(dataset.grant)
        self.tables = {key for table in self.tree.find_all(exp.Table) if (key := scopes.table_key(table))}
        self.places = scopes.stored_in(self.tree)
        self.literals = [node.name for node in self.tree.find_all(exp.Literal)]
        self.calls = {call_name(node) for node in self.tree.find_all(exp.Func)}
        self.reads_time = any(self.schema.kinds[place].is_time for place in self.places)
        self.near = set(self.schema.near(self.tables))
        # Without its aliases, which are only claims.
        names = [*self.tables, *(column for _, column in self.places), *self.literals]
        self.words = {word for name in names for word in name_words(name)}

    def is_label(self, node: exp.Expr) -> bool:
        """Whether it is a stored column that says what a row is, and measures nothing."""
        place = self.scopes.stored(node)
        if place is None:
            return False
        return (
            not self.schema.kinds[place].is_number or bool(self.schema.identifies(place)) or holds_codes(place.column)
        )

    def show(self, node: exp.Expr) -> str:
        return node.sql(self.query.dialect, normalize_functions="lower")[:120]
