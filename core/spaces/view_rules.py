"""Decides what of a space's views and functions must be withheld, because their tables withhold it."""

from collections.abc import Collection, Iterator, Mapping

from core.spaces.spec import SpaceSpec
from core.sql.schema import ColumnRef
from core.warehouse.base import Lineage, Table, function_entry

TRUST = "If it is safe as it is, give it `trusted: true`."


class ViewRules:
    """Says which views and functions, and which of their columns, would show one person what their tables hide.

    `hidden` includes the columns that await a manager. `revealed` are the hidden columns that this person may see.
    """

    def __init__(
        self,
        spec: SpaceSpec,
        catalog: Mapping[str, Table],
        hidden: Collection[ColumnRef],
        revealed: Collection[str],
    ) -> None:
        self._spec = spec
        self._catalog = catalog
        self._hidden = hidden
        self._revealed = revealed
        self._filtered = {key for rule in spec.row_access for key in rule.rows}
        self._trusted = spec.trusted_tables
        self._trusted_functions = {function.name.lower() for function in spec.functions if function.trusted}

    def hidden_source(self, start: ColumnRef) -> ColumnRef | None:
        """The hidden column that a column is, or is made from at any depth."""
        pending = [start]
        seen = {start}
        while pending:
            column = pending.pop()
            if column in self._hidden:
                return column
            lineage = self._lineage(column.table)
            if lineage and str(column) not in self._revealed:
                sources = lineage.columns.get(column.column, set()) - seen
                seen |= sources
                pending += sorted(sources)
        return None

    def table_problem(self, key: str) -> str:
        """Why none of a table can be shown, and how to mend that. Empty if it can be."""
        for reached in self.reached_from(key):
            if problem := self._problem_in(reached, key):
                return f"{problem} {TRUST}"
            if reached != key and reached in self._filtered and not self._has_own_filter(key, reached):
                return (
                    f"It would show rows of {reached} that `row_access` filters. "
                    f"Give it a filter of its own, in rules that also name {reached}. {TRUST}"
                )
        return ""

    def function_problem(self, name: str) -> str:
        """Why a listed function cannot be called, and how to mend that. Empty if it can be."""
        if name.lower() in self._trusted_functions:
            return ""
        key = function_entry(name).key
        if self._spec.withholds and not self._lineage(key):
            return f"It could show what this space hides or filters, because its SQL cannot be read. {TRUST}"
        for reached in self.reached_from(key):
            if problem := self._problem_in(reached, key):
                return f"{problem} {TRUST}"
            if reached in self._filtered:
                return f"It would read past the row filter on {reached}. {TRUST}"
        return ""

    def reached_from(self, key: str) -> Iterator[str]:
        """The key itself, and every table, view and function under it. A trusted one is not looked into."""
        pending = [key]
        seen = {key}
        while pending:
            reached = pending.pop()
            yield reached
            if lineage := self._lineage(reached):
                functions = {function_entry(name).key for name in lineage.functions}
                below = (lineage.tables | functions) - seen
                seen |= below
                pending += sorted(below)

    def _problem_in(self, reached: str, key: str) -> str:
        """How `reached`, which is `key` or lies under it, could give away what is withheld. Empty if it cannot."""
        lineage = self._lineage(reached)
        if lineage is None:
            return ""
        subject = "It" if reached == key else f"It reads {reached}, which"
        cause = lineage.unknown_because or self._unknown_call(lineage)
        if cause and self._spec.withholds:
            return f"{subject} could show what this space hides or filters, because {cause}."
        for column in sorted(lineage.deciding):
            if source := self.hidden_source(column):
                use = "reads" if self._catalog[reached].is_function else "picks, joins, groups or orders its rows by"
                return f"{subject} {use} {source}, a column that is hidden or awaits `askwell space accept`."
        return ""

    def _unknown_call(self, lineage: Lineage) -> str:
        """Say which function that it calls cannot be looked into. Empty if all can be."""
        for name, is_built_in in sorted(lineage.functions.items()):
            if not is_built_in and function_entry(name).key not in self._catalog:
                return f"it calls {name}(), whose SQL cannot be read"
        return ""

    def _has_own_filter(self, key: str, filtered: str) -> bool:
        """Whether a manager has decided who sees which rows of a view, with the table under it in mind."""
        rules = [rule for rule in self._spec.row_access if key in rule.rows]
        return bool(rules) and all(filtered in rule.rows for rule in rules)

    def _lineage(self, key: str) -> Lineage | None:
        """What a view or a function is made from. None for a plain table, and for what a manager trusts."""
        if key in self._trusted or key not in self._catalog:
            return None
        return self._catalog[key].lineage
