"""A plot as Slack's own chart block when it fits one, and otherwise as a PNG."""

from typing import Any

from bot.slack.blocks import Block
from core.answers.presenting.charts import Plot
from core.phrases import shortened
from core.spaces.words import spoken

MOST_POINTS = 20
LONGEST_LABEL = 20


def title(plot: Plot) -> str:
    text = f"{spoken(plot.y_title)} by {spoken(plot.x_title)}"
    return text[0].upper() + text[1:]


def native_chart(plot: Plot) -> Block | None:
    names = {shortened(name, LONGEST_LABEL): values for name, values in plot.series.items()}
    labels = [shortened(label, LONGEST_LABEL) for label in plot.labels]
    distinct = len(set(labels)) == len(labels) and len(names) == len(plot.series) and all(map(str.strip, names))
    # Slack needs a point for every category, and a gap is not a zero.
    if len(labels) > MOST_POINTS or not distinct or any(None in values for values in names.values()):
        return None
    series = [
        {"name": name, "data": [{"label": label, "value": value} for label, value in zip(labels, values, strict=True)]}
        for name, values in names.items()
    ]
    chart = {"type": plot.kind, "series": series, "axis_config": {"categories": labels}}
    return {"type": "data_visualization", "title": shortened(title(plot), 50), "chart": chart}


def png_chart(plot: Plot) -> bytes:
    import vl_convert  # It starts a JavaScript engine, which most answers never need.

    timeline = plot.dated and plot.kind == "line"
    values = [
        {"x": f"{label[:10]}T{label[11:19] or '00:00:00'}Z" if timeline else label, "y": value, "series": name}
        for name, points in plot.series.items()
        for label, value in zip(plot.labels, points, strict=True)
    ]
    label: dict[str, Any] = {"field": "x", "type": "ordinal", "sort": None, "title": None}
    if timeline:
        label = {"field": "x", "type": "temporal", "scale": {"type": "utc"}, "title": None, "axis": {"grid": False}}
    elif plot.kind == "line":
        label["axis"] = {"labelOverlap": True, "labelAngle": 0, "labelSeparation": 10, "ticks": False}
    measure = {"field": "y", "type": "quantitative", "title": None, "stack": None}
    encoding = {"x": label, "y": measure} if plot.kind == "line" else {"y": label, "x": measure}
    if len(plot.series) > 1:
        series = {"field": "series", "type": "nominal", "title": None, "sort": None}
        encoding |= {"color": series} | ({"yOffset": series} if plot.kind == "bar" else {})
    spec = {
        "title": {"text": shortened(title(plot), 80), "anchor": "start"},
        "data": {"values": values},
        "mark": {"type": plot.kind, "color": "#1264a3", "point": plot.kind == "line" and len(plot.labels) <= 40},
        "encoding": encoding,
        "width": 620,
        "height": 280 if plot.kind == "line" else max(160, 16 * len(values)),
        "padding": 16,
        "config": {"view": {"stroke": None}, "axis": {"labelFontSize": 11, "gridColor": "#eee"}},
    }
    return vl_convert.vegalite_to_png(spec, scale=2, allowed_base_urls=[])
