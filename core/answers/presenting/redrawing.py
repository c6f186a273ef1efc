"""Gives an answer another chart, with no new query."""

from dataclasses import replace

from core.answers.outcome import Outcome
from core.answers.presenting.charts import ChartWish, chart_for


def redrawn(outcome: Outcome, wish: ChartWish | None) -> Outcome:
    """The outcome with the chart that is wished for. The wish stays with its query, for when that runs again."""
    if wish is None or outcome.result is None or outcome.query is None:
        return outcome
    _, earlier_notes = chart_for(outcome.result, outcome.query.chart)
    chart, notes = chart_for(outcome.result, wish)
    kept = [note for note in outcome.notes if note not in earlier_notes]
    return replace(outcome, query=replace(outcome.query, chart=wish), chart=chart, notes=(*kept, *notes))
