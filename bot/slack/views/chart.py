"""A plot as Slack's own blocks when those can show it, and otherwise as a PNG."""

from collections.abc import Iterable

from bot.slack.blocks import Block, header, note
from bot.slack.text import join_nonempty
from bot.slack.views.vega import vega_spec
from core.answers.outcome import Outcome
from core.answers.presenting import plots
from core.answers.presenting.plots import Plot
from core.phrases import shortened

# The limits of Slack's chart block.
NATIVE_KINDS = ("bar", "line", "area", "pie")
MOST_POINTS = 20
LONGEST_LABEL = 20
LONGEST_TITLE = 50


def plot_of(outcome: Outcome) -> Plot | None:
    """What to draw for an answer, if it has a chart."""
    if not outcome.result or not outcome.chart:
        return None
    return plots.plot(outcome.result, outcome.chart)


def fits_chart_block(plot: Plot) -> bool:
    """Whether Slack's own blocks can show a plot truthfully."""
    if plot.kind == "figure":
        return True
    labels = _short_labels(plot.labels)
    names = _short_labels(plot.series)
    if plot.kind not in NATIVE_KINDS or len(labels) > MOST_POINTS:
        return False
    if plot.kind == "area" and len(names) > 1:
        return False  # Slack does not say whether it stacks them.
    if len(set(labels)) < len(labels) or len(set(names)) < len(names):
        return False
    if any(not name.strip() for name in names) or any(labels[at] != plot.labels[at] for at in plot.partial):
        return False
    # Slack needs a point for every category, and a gap is not a zero.
    return all(None not in values for values in plot.series.values())


def chart_blocks(plot: Plot) -> list[Block]:
    """Slack's own blocks for a plot, or none if it does not fit them."""
    if plot.kind == "figure":
        caption = join_nonempty(" · ", shortened(plot.title, LONGEST_TITLE), plot.remark)
        return [header(plot.texts[plot.title][0]), note(caption)]
    if not fits_chart_block(plot):
        return []
    labels = _short_labels(plot.labels)
    series: list[Block] = []
    for name, values in plot.series.items():
        points = [{"label": label, "value": value} for label, value in zip(labels, values, strict=True)]
        series.append({"name": shortened(name, LONGEST_LABEL), "data": points})
    chart: Block = {"type": plot.kind}
    if plot.kind == "pie":
        chart["segments"] = [point for point in series[0]["data"] if point["value"]]
    else:
        chart |= {"series": series, "axis_config": {"categories": labels}}
        if plot.unit:
            chart["axis_config"]["y_label"] = plot.unit
    return [{"type": "data_visualization", "title": shortened(plot.title, LONGEST_TITLE), "chart": chart}]


def png_chart(plot: Plot) -> bytes:
    """Draw a plot with Vega-Lite. It is slow, so call it in a thread."""
    import vl_convert  # It starts a JavaScript engine, which most answers never need.

    return vl_convert.vegalite_to_png(vega_spec(plot), scale=2, allowed_base_urls=[])


def _short_labels(labels: Iterable[str]) -> list[str]:
    return [shortened(label, LONGEST_LABEL) for label in labels]
