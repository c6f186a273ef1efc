"""Writes the figures that are worked out from other columns or other rows: changes, shares and windows."""

from core.measures.arithmetic import divided
from core.measures.dates import DateWriter
from core.measures.definitions import Catalog
from core.measures.formulas import Measure
from core.measures.names import AGGREGATED, ColumnNames
from core.measures.plan import Figure, Plan, Target
from core.measures.request import WindowKind


class DerivedFigures:
    """The SQL for a plan's derived figures. It reads the aggregated ones by their names."""

    def __init__(self, plan: Plan, catalog: Catalog, names: ColumnNames) -> None:
        self._plan = plan
        self._dialect = catalog.dialect
        self._dates = DateWriter(catalog.dialect, catalog.calendar, catalog.timezone)
        self._names = names

    @property
    def are_needed(self) -> bool:
        return any(target.figure not in AGGREGATED for target in self._plan.targets)

    @property
    def is_in_period(self) -> str | None:
        """The condition that drops the periods which were read only for a moving figure's sake."""
        plan = self._plan
        if plan.grain and plan.span.start and plan.is_moving:
            return f"{self._names[plan.grain]} >= {self._dates.literal(plan.span.start)}"
        return None

    def select_list(self) -> list[str]:
        """Every column of the result."""
        columns = [self._names[group] for group in self._plan.by]
        for target in self._plan.targets:
            name = self._names[target]
            columns.append(name if target.figure in AGGREGATED else f"{self._sql(target)} AS {name}")
        return columns

    def _sql(self, target: Target) -> str:
        measure = target.measure
        match target.figure:
            case Figure.CHANGE:
                return self._change(measure)
            case Figure.GROWTH:
                earlier = self._names[Target(measure, Figure.EARLIER)]
                return divided(self._change(measure), f"abs({earlier})", self._dialect)
            case Figure.SHARE:
                return self._share(measure)
            case _:
                return self._window(measure)

    def _change(self, measure: Measure) -> str:
        value, earlier = self._names[Target(measure)], self._names[Target(measure, Figure.EARLIER)]
        if measure.adds_up_over_time and not measure.is_count:
            return f"coalesce({value} - {earlier}, {value}, -{earlier})"  # A total with no rows is nothing.
        return f"({value} - {earlier})"

    def _share(self, measure: Measure) -> str:
        plan = self._plan
        value = self._names[Target(measure)]
        if plan.share_conditions:
            return divided(self._names[Target(measure, Figure.PART)], value, self._dialect)
        if plan.grain and plan.dimensions:
            total = f"sum({value}) OVER (PARTITION BY {self._names[plan.grain]})"
        elif self.is_in_period:
            total = f"sum(CASE WHEN {self.is_in_period} THEN {value} END) OVER ()"
        else:
            total = f"sum({value}) OVER ()"
        return divided(value, total, self._dialect)

    def _window(self, measure: Measure) -> str:
        window = self._plan.window
        assert window
        value = self._names[Target(measure)]
        if window.kind is not WindowKind.MOVING_AVERAGE:
            return f"sum({value}) {self._over()}"
        if measure.is_zero_without_rows:
            return divided(f"coalesce(sum({value}) {self._over()}, 0)", str(window.length), self._dialect)
        return f"avg(CAST({value} AS DOUBLE)) {self._over()}"

    def _over(self) -> str:
        """The OVER clause for a group's periods up to this one."""
        window, grain = self._plan.window, self._plan.grain
        assert window and grain
        others = self._names.groups_besides(grain)
        partition = f"PARTITION BY {', '.join(others)} " if others else ""
        order = self._names[grain]
        if self._plan.span.is_all_time:
            # Rows with no date come last. Some engines sort NULL first, and would add them to every period.
            order = f"CASE WHEN {order} IS NULL THEN 1 ELSE 0 END, {order}"
        first = window.length - 1 if window.length else "UNBOUNDED"
        return f"OVER ({partition}ORDER BY {order} ROWS BETWEEN {first} PRECEDING AND CURRENT ROW)"
