"""The menus under an answer from measures: what they offer, and the request that each choice makes."""

import hashlib
from dataclasses import dataclass, replace
from datetime import date
from enum import StrEnum
from functools import lru_cache

from core.errors import QueryError
from core.measures.calendar import Grain
from core.measures.definitions import Catalog
from core.measures.dimensions import dimensions_for, grain_named
from core.measures.plan import Plan, plan_request
from core.measures.reading import period_label, reading_of
from core.measures.request import Comparison, MeasureRequest, parse_request
from core.phrases import capitalised, listed

MOST_DIMENSIONS = 60  # The nearest ones. Any other can be asked for in words.
KEPT_MENUS = 256
PERIODS = (
    "today",
    "yesterday",
    "last 7 days",
    "last 30 days",
    "this week",
    "last week",
    "this month",
    "last month",
    "last 3 months",
    "last 12 months",
    "this quarter",
    "last quarter",
    "this year",
    "last year",
)
FISCAL_PERIODS = ("this fiscal quarter", "last fiscal quarter", "this fiscal year", "last fiscal year")
COMPARISONS = {Comparison.PREVIOUS: "against the period before", Comparison.YEAR: "against a year before"}


class MenuKind(StrEnum):
    """The part of a request that a menu changes. Messages in Slack and queued jobs hold the values."""

    BREAKDOWN = "breakdown"
    GRAIN = "grain"
    PERIOD = "period"
    COMPARISON = "comparison"


_NONE = {
    MenuKind.BREAKDOWN: "no breakdown",
    MenuKind.GRAIN: "not over time",
    MenuKind.PERIOD: "all time",
    MenuKind.COMPARISON: "no comparison",
}


@dataclass(frozen=True)
class MenuChoice:
    """One option of a menu. It sets its own part of a request, so picks from two menus add up."""

    kind: MenuKind
    words: tuple[str, ...]  # As the request has them. With none, it takes that part away.
    label: str

    @property
    def id(self) -> str:
        """What the option carries."""
        return hashlib.sha256(repr([word.lower() for word in self.words]).encode()).hexdigest()[:12]

    def applied_to(self, request: MeasureRequest) -> MeasureRequest:
        word = next(iter(self.words), "")
        grains = tuple(name for name in request.by if grain_named(name))
        dimensions = tuple(name for name in request.by if name not in grains)
        match self.kind:
            case MenuKind.BREAKDOWN:
                return _broken_down(request, (*grains, *self.words))
            case MenuKind.GRAIN:
                return _broken_down(request, (*self.words, *dimensions))
            case MenuKind.PERIOD:
                return replace(request, period=word)
            case MenuKind.COMPARISON:
                return replace(request, compare=Comparison(word) if word else None)


@dataclass(frozen=True)
class Menu:
    """The choices that work for a request, and the one that it has now."""

    kind: MenuKind
    choices: tuple[MenuChoice, ...]
    chosen: MenuChoice


@lru_cache(maxsize=KEPT_MENUS)
def menus_for(request: str, first_request: str, catalog: Catalog, today: date) -> tuple[Menu, ...]:
    """The menus that have something to offer. Raises QueryError if the request no longer compiles."""
    plan = plan_request(parse_request(request), catalog, today)
    menus = []
    for kind in MenuKind:
        chosen = _choice_in(plan, kind)
        candidates = choices_for(kind, plan, first_request, catalog)
        working = [each for each in candidates if each.id == chosen.id or _works(each, plan, catalog)]
        if len(working) > 1:
            menus.append(Menu(kind, tuple(working), chosen))
    return tuple(menus)


def choices_for(kind: MenuKind, plan: Plan, first_request: str, catalog: Catalog) -> list[MenuChoice]:
    """All that a menu might offer. What was first asked for stays among it, as the way back."""
    own = [_choice_in(plan, kind)]
    if first_request and (first := _plan_or_none(parse_request(first_request), catalog, plan.today)):
        own.append(_choice_in(first, kind))
    usual = [_choice(kind, (), ""), *_usual_choices(kind, plan, catalog)]
    usual_ids = {each.id for each in usual}
    unusual = {each.id: each for each in own if each.id not in usual_ids}
    return [*unusual.values(), *usual]


def question_for(plan: Plan, catalog: Catalog) -> str:
    """A request as someone might ask it. Unlike its reading, it says "last month", so it stays true."""
    dates = period_label(plan, catalog.calendar)
    words = plan.request.period or dates
    if plan.request.compare:
        words += f", {COMPARISONS[plan.request.compare]}"
    before, _, after = reading_of(replace(plan, shift=None), catalog).rpartition(f", {dates}")
    return f"{before}, {words}{after}"


def _usual_choices(kind: MenuKind, plan: Plan, catalog: Catalog) -> list[MenuChoice]:
    is_fiscal = catalog.calendar.fiscal_year_starts != 1
    match kind:
        case MenuKind.BREAKDOWN:
            facts = {aggregate.fact for aggregate in plan.aggregates}
            dimensions = dimensions_for(catalog, facts)[:MOST_DIMENSIONS]
            labels = [each.label for each in dimensions]
            # Two tables may each have a "status".
            names = {each.name: each.label if labels.count(each.label) == 1 else each.name for each in dimensions}
            return [_choice(kind, (name,), f"by {label}") for name, label in names.items()]
        case MenuKind.GRAIN:
            grains = [grain for grain in Grain if is_fiscal or not grain.is_fiscal]
            return [_choice(kind, (str(grain),), f"by {grain.spoken}") for grain in grains]
        case MenuKind.PERIOD:
            periods = (*PERIODS, *FISCAL_PERIODS) if is_fiscal else PERIODS
            return [_choice(kind, (period,), period) for period in periods]
        case MenuKind.COMPARISON:
            return [_choice(kind, (str(each),), label) for each, label in COMPARISONS.items()]


def _choice_in(plan: Plan, kind: MenuKind) -> MenuChoice:
    """The choice that a request has made."""
    request = plan.request
    if kind is MenuKind.BREAKDOWN and plan.dimensions:
        labels = [each.label for each in plan.dimensions]
        return _choice(kind, tuple(each.name for each in plan.dimensions), f"by {listed(labels, len(labels))}")
    if kind is MenuKind.GRAIN and plan.grain:
        return _choice(kind, (str(plan.grain),), f"by {plan.grain.spoken}")
    if kind is MenuKind.PERIOD and request.period:
        return _choice(kind, (request.period,), request.period)
    if kind is MenuKind.COMPARISON and request.compare:
        return _choice(kind, (str(request.compare),), COMPARISONS[request.compare])
    return _choice(kind, (), "")


def _choice(kind: MenuKind, words: tuple[str, ...], label: str) -> MenuChoice:
    return MenuChoice(kind, words, capitalised(label or _NONE[kind]))


def _broken_down(request: MeasureRequest, by: tuple[str, ...]) -> MeasureRequest:
    """The request with another breakdown. A ranking goes with the groups that it was about."""
    ranking = request.ranking if by else None
    if ranking and (ranking.per not in by or len(by) == 1):
        ranking = replace(ranking, per="")
    return replace(request, by=by, ranking=ranking)


def _works(choice: MenuChoice, plan: Plan, catalog: Catalog) -> bool:
    """Whether the request would still compile. It plans only, since writing each query would take too long."""
    changed = _plan_or_none(choice.applied_to(plan.request), catalog, plan.today)
    if changed is None:
        return False
    try:
        for aggregate in changed.aggregates:
            for table in {table for dimension in changed.dimensions for table in dimension.tables}:
                catalog.tables.path(aggregate.fact, table, changed.via | aggregate.via)
    except QueryError:
        return False  # There are several ways to it.
    return True


def _plan_or_none(request: MeasureRequest, catalog: Catalog, today: date) -> Plan | None:
    try:
        return plan_request(request, catalog, today)
    except QueryError:
        return None
