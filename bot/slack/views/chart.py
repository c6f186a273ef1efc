"""A plot as Slack's own chart block when it fits one, and otherwise as a PNG."""

from collections.abc import Iterable
from typing import Any

from bot.slack.blocks import Block
from core.answers.outcome import Outcome
from core.answers.presenting import charts
from core.answers.presenting.charts import Plot
from core.phrases import shortened
from core.words import spoken

# The limits of Slack's chart block.
MOST_POINTS = 20
LONGEST_LABEL = 20
LONGEST_TITLE = 50

# The PNG. Its sizes are in pixels, before scaling.
LONGEST_PNG_TITLE = 80
MOST_MARKED_POINTS = 40  # A longer line has no dots on it.
WIDTH = 620
LINE_CHART_HEIGHT = 280
LEAST_BAR_CHART_HEIGHT = 160
BAR_HEIGHT = 16
SLACK_BLUE = "#1264a3"

VegaSpec = dict[str, Any]


def plot_of(outcome: Outcome) -> Plot | None:
    """What to draw for an answer, if it has a chart."""
    if not outcome.result or not outcome.chart:
        return None
    return charts.plot(outcome.result, outcome.chart)


def chart_title(plot: Plot) -> str:
    """Such as "Revenue by order month"."""
    text = f"{spoken(plot.y_title)} by {spoken(plot.x_title)}"
    return text[0].upper() + text[1:]


def fits_chart_block(plot: Plot) -> bool:
    """Whether Slack's own chart block can show a plot truthfully."""
    labels = _short_labels(plot.labels)
    names = _short_labels(plot.series)
    if len(labels) > MOST_POINTS:
        return False
    if len(set(labels)) < len(labels) or len(set(names)) < len(names):
        return False
    if any(not name.strip() for name in names):
        return False
    # Slack needs a point for every category, and a gap is not a zero.
    return all(None not in values for values in plot.series.values())


def chart_blocks(plot: Plot) -> list[Block]:
    """Slack's own chart block, or no block if the plot does not fit one."""
    if not fits_chart_block(plot):
        return []
    labels = _short_labels(plot.labels)
    series = []
    for name, values in plot.series.items():
        points = [{"label": label, "value": value} for label, value in zip(labels, values, strict=True)]
        series.append({"name": shortened(name, LONGEST_LABEL), "data": points})
    chart = {"type": plot.kind, "series": series, "axis_config": {"categories": labels}}
    return [{"type": "data_visualization", "title": shortened(chart_title(plot), LONGEST_TITLE), "chart": chart}]


def png_chart(plot: Plot) -> bytes:
    """Draw a plot with Vega-Lite. It is slow, so call it in a thread."""
    import vl_convert  # It starts a JavaScript engine, which most answers never need.

    points = _points(plot)
    is_line = plot.kind == "line"
    height = LINE_CHART_HEIGHT if is_line else max(LEAST_BAR_CHART_HEIGHT, BAR_HEIGHT * len(points))
    spec = {
        "title": {"text": shortened(chart_title(plot), LONGEST_PNG_TITLE), "anchor": "start"},
        "data": {"values": points},
        "mark": {"type": plot.kind, "color": SLACK_BLUE, "point": is_line and len(plot.labels) <= MOST_MARKED_POINTS},
        "encoding": _encoding(plot),
        "width": WIDTH,
        "height": height,
        "padding": 16,
        "config": {"view": {"stroke": None}, "axis": {"labelFontSize": 11, "gridColor": "#eee"}},
    }
    return vl_convert.vegalite_to_png(spec, scale=2, allowed_base_urls=[])


def _short_labels(labels: Iterable[str]) -> list[str]:
    return [shortened(label, LONGEST_LABEL) for label in labels]


def _is_timeline(plot: Plot) -> bool:
    return plot.dated and plot.kind == "line"


def _points(plot: Plot) -> list[VegaSpec]:
    labels = [_as_utc(label) for label in plot.labels] if _is_timeline(plot) else plot.labels
    return [
        {"x": label, "y": value, "series": name}
        for name, values in plot.series.items()
        for label, value in zip(labels, values, strict=True)
    ]


def _as_utc(label: str) -> str:
    """Turn "2026-01-31" or "2026-01-31 09:30:00" into a time that no time zone will shift."""
    day, clock = label[:10], label[11:19]
    return f"{day}T{clock or '00:00:00'}Z"


def _encoding(plot: Plot) -> VegaSpec:
    """Which field goes on which axis. Bars lie on their side, so that long labels can be read."""
    labels = _label_axis(plot)
    values = {"field": "y", "type": "quantitative", "title": None, "stack": None}
    encoding = {"x": labels, "y": values} if plot.kind == "line" else {"y": labels, "x": values}
    if len(plot.series) > 1:
        series = {"field": "series", "type": "nominal", "title": None, "sort": None}
        encoding["color"] = series
        if plot.kind == "bar":
            encoding["yOffset"] = series
    return encoding


def _label_axis(plot: Plot) -> VegaSpec:
    if _is_timeline(plot):
        return {"field": "x", "type": "temporal", "scale": {"type": "utc"}, "title": None, "axis": {"grid": False}}
    axis: VegaSpec = {"field": "x", "type": "ordinal", "sort": None, "title": None}
    if plot.kind == "line":
        axis["axis"] = {"labelOverlap": True, "labelAngle": 0, "labelSeparation": 10, "ticks": False}
    return axis
