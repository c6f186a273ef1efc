"""Works out a definition that is not saved yet, so that its editor can see whether it is right."""

from dataclasses import dataclass

from core.measures.definitions import Term
from core.measures.formulas import Measure
from core.measures.reading import reading_of
from core.measures.request import MeasureRequest
from core.spaces.dataset import Dataset
from core.spaces.measure_catalog import plan_of
from core.sql.grant import Checked
from core.sql.results import Result

PERIOD = "last month"
MOST_ROWS = 6


@dataclass(frozen=True)
class Preview:
    """What a definition gives. With no result, `text` says why there is none; otherwise it is the reading."""

    text: str
    result: Result | None = None
    query: Checked | None = None


async def preview_definition(name: str, dataset: Dataset) -> Preview:
    """A measure's value, or the first suitable measure broken down by a filter or a dimension."""
    catalog = dataset.measures
    if problem := catalog.problems.get(name):
        return Preview(f"It runs, but is only a hint to the model, since code cannot compute it. {problem}")
    found = catalog.find(name)
    if isinstance(found, Measure):
        return await _value_of(found, (), dataset)
    assert isinstance(found, Term)
    for measure in catalog.measures:
        if all(catalog.tables.reaches(fact, table) for fact in measure.facts for table in found.expression.tables):
            return await _value_of(measure, (name,), dataset)
    return Preview("It runs. There is no measure yet that it could break down.")


async def _value_of(measure: Measure, by: tuple[str, ...], dataset: Dataset) -> Preview:
    """For last month, or for all time if the measure has no date or that month has nothing."""
    if all(aggregate.time for aggregate in measure.aggregates):
        recent = await _run(MeasureRequest((measure.name,), by, period=PERIOD), dataset)
        if recent.result and any(row[-1] is not None and str(row[-1]).strip("0.") for row in recent.result.rows):
            return recent
    return await _run(MeasureRequest((measure.name,), by), dataset)


async def _run(request: MeasureRequest, dataset: Dataset) -> Preview:
    checked = dataset.check(str(request))
    plan = plan_of(checked)
    assert plan
    reading = reading_of(plan, dataset.measures)
    if dataset.space.visibility.filters:
        reading += ", in the rows that you may see"
    return Preview(reading, await dataset.run(checked, MOST_ROWS), checked)
