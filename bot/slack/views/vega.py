"""A plot as a Vega-Lite specification. A result's texts go in as data, and never into an expression."""

import json
from decimal import Decimal
from typing import Any

from core.answers.presenting.changes import SHARE
from core.answers.presenting.formats import currency_symbol
from core.answers.presenting.plots import Plot
from core.phrases import shortened

# Sizes are in pixels, before scaling.
WIDTH = 620
HEIGHT = 280
BAR_HEIGHT = 22
GROUPED_BAR_HEIGHT = 14
CELL_HEIGHT = 26
FUNNEL_STEP_HEIGHT = 40
NAME_WIDTH, NAME_HEIGHT = 100, 18  # Of a point's name in a scatter plot.
LONGEST_TITLE = 80
MOST_MARKED_POINTS = 40  # A longer line has no dots on it.
MOST_NAMED_POINTS = 20
MOST_COLUMNS_WITH_TEXT = 14
MOST_TICKS = 8
COLOURS = ["#1264a3", "#e8912d", "#2bac76", "#e01e5a", "#7c5cbf", "#36c5f0", "#8d6e63", "#868686"]
COLOURS += ["#ecb22e", "#0b4c5f", "#f29cb7", "#9ccc65"]
INK = "#1d1c1d"
FAINT = 0.4  # The opacity of a period that is not complete.
DARK_FROM = 0.6  # Of a heatmap's range. Its text is white from there.

VegaSpec = dict[str, Any]

_SERIES: VegaSpec = {"field": "series", "type": "nominal", "title": None, "sort": None}
_LABELS: VegaSpec = {"field": "label", "type": "ordinal", "title": None, "sort": None}
_FAINT_IF_PARTIAL = {"condition": {"test": "datum.partial", "value": FAINT}, "value": 1}
_CONFIG = {
    "view": {"stroke": None},
    "axis": {"labelFontSize": 11, "gridColor": "#eee", "domainColor": "#ccc", "ticks": False, "labelPadding": 6},
    "legend": {"orient": "top", "labelFontSize": 11, "columns": 5, "symbolOpacity": 1},
    "title": {"anchor": "start", "fontSize": 14, "subtitleColor": "#616061", "offset": 12},
    "range": {"category": COLOURS},
    "mark": {"color": COLOURS[0]},
    "text": {"color": INK, "fontSize": 11},
}


def vega_spec(plot: Plot) -> VegaSpec:
    drawers = {"line": _line, "area": _line, "pie": _pie, "scatter": _scatter, "heatmap": _heatmap, "funnel": _funnel}
    title = {"text": shortened(plot.title, LONGEST_TITLE)}
    if plot.partial and plot.kind in ("line", "area"):
        title["subtitle"] = f"Not complete: {', '.join(plot.labels[place] for place in plot.partial)}"
    frame: VegaSpec = {"title": title, "data": {"values": _points(plot)}, "width": WIDTH, "height": HEIGHT}
    return frame | {"padding": 16, "config": _CONFIG} | drawers.get(plot.kind, _bars)(plot)


def _points(plot: Plot) -> list[VegaSpec]:
    points = []
    for order, (name, values) in enumerate(plot.series.items()):
        for place, value in enumerate(values):
            point: VegaSpec = {"label": plot.labels[place], "value": value, "series": name}
            point |= {"order": order, "place": place, "partial": place in plot.partial}
            point["text"] = plot.texts[name][place] if plot.texts else ""
            point["time"] = plot.times[place] if plot.times else None
            point["x"] = plot.x_values[place] if plot.x_values else None
            points.append(point)
    return points


def _values(unit: str, field: str = "value", title: str | None = None) -> VegaSpec:
    """An axis of numbers, written as in a sentence: $600K, 25%."""
    short = "upper(replace(format(abs(datum.value), '~s'), 'G', 'B'))"
    size = f"(abs(datum.value) >= 1000 ? {short} : format(abs(datum.value), '~r'))"
    before = json.dumps(currency_symbol(unit))
    after = json.dumps("%" if unit == "%" else "")
    label = f"(datum.value < 0 ? '-' : '') + {before} + {size} + {after}"
    return {"field": field, "type": "quantitative", "title": title, "axis": {"labelExpr": label, "tickCount": 5}}


def _colour(plot: Plot) -> VegaSpec:
    return {"color": _SERIES} if len(plot.series) > 1 else {}


def _labels_along(plot: Plot) -> VegaSpec:
    axis = {"labelOverlap": True, "labelAngle": 0, "labelSeparation": 10}
    return _LABELS | {"axis": axis, "title": plot.x_title or None}


def _bars(plot: Plot) -> VegaSpec:
    """Periods go from left to right. Other bars lie on their side, so that long labels can be read."""
    is_grouped = plot.kind == "bar" and len(plot.series) > 1
    values = _values(plot.unit) | {"stack": "zero" if plot.kind == "stacked" else None}
    bars = _colour(plot) | {"opacity": _FAINT_IF_PARTIAL, "order": {"field": "order"}}
    if plot.in_order:
        offset = {"xOffset": _SERIES} if is_grouped else {}
        return {"mark": "bar", "encoding": bars | offset | {"x": _labels_along(plot), "y": values}}

    layers: list[VegaSpec] = [{"mark": "bar", "encoding": bars}]
    if plot.kind == "bar":
        align = {"expr": "datum.value < 0 ? 'right' : 'left'"}
        mark = {"type": "text", "align": align, "dx": {"expr": "datum.value < 0 ? -4 : 4"}}
        layers.append({"mark": mark, "encoding": {"text": {"field": "text"}}})
    offset = {"yOffset": _SERIES} if is_grouped else {}
    row_height = GROUPED_BAR_HEIGHT * (len(plot.series) + 1) if is_grouped else BAR_HEIGHT
    return {"layer": layers, "encoding": {"y": _LABELS, "x": values} | offset, "height": row_height * len(plot.labels)}


def _line(plot: Plot) -> VegaSpec:
    """A period that is not complete is joined on by a dashed line, so that it does not read as a fall."""
    x = _labels_along(plot)
    if plot.times:
        axis: VegaSpec = {"grid": False, "tickCount": MOST_TICKS, "labelOverlap": True, "labelSeparation": 10}
        if plot.are_months:
            axis |= {"format": "%b %Y", "tickCount": {"interval": "month", "step": _month_step(plot)}}
        x = {"field": "time", "type": "temporal", "scale": {"type": "utc"}, "title": None, "axis": axis}
    y = _values(plot.unit) | {"stack": "zero" if plot.kind == "area" else None}
    encoding = {"x": x, "y": y} | _colour(plot)
    if plot.kind == "area":
        return {"mark": {"type": "area", "opacity": 0.85}, "encoding": encoding | {"order": {"field": "order"}}}

    has_dots = len(plot.labels) <= MOST_MARKED_POINTS
    whole = {"transform": [{"filter": "!datum.partial"}], "mark": {"type": "line", "point": has_dots}}
    if not plot.partial:
        return {"layer": [whole], "encoding": encoding}
    if not plot.times:
        x["scale"] = {"domain": plot.labels}
    dashed = {"mark": {"type": "line", "strokeDash": [4, 4], "opacity": FAINT}}
    return {"layer": [dashed, whole], "encoding": encoding}


def _month_step(plot: Plot) -> int:
    """How many months apart the labels are. It divides a year, so that they stay even."""
    return next((step for step in (1, 2, 3, 6) if len(plot.labels) <= step * MOST_TICKS), 12)


def _pie(plot: Plot) -> VegaSpec:
    colour = _LABELS | {"type": "nominal", "legend": {"orient": "right", "columns": 1}}
    encoding = {"theta": {"field": "value", "type": "quantitative", "stack": True}, "order": {"field": "place"}}
    slices = {"mark": {"type": "arc", "outerRadius": 110, "stroke": "white"}, "encoding": {"color": colour}}
    texts = {"mark": {"type": "text", "radius": 132}, "encoding": {"text": {"field": "text"}}}
    return {"layer": [slices, texts], "encoding": encoding, "width": HEIGHT}


def _scatter(plot: Plot) -> VegaSpec:
    from_any = {"scale": {"zero": False, "nice": False, "padding": 20}}
    x = _values(plot.x_unit, "x", plot.x_title) | from_any
    y = _values(plot.unit, title=plot.y_title) | from_any
    layers: list[VegaSpec] = [{"mark": {"type": "circle", "size": 60, "opacity": 0.7}, "encoding": _colour(plot)}]
    if len(plot.labels) <= MOST_NAMED_POINTS:
        names = {"mark": {"type": "text", "dy": -10, "limit": NAME_WIDTH}, "encoding": {"text": {"field": "label"}}}
        layers.append(names | {"data": {"values": _with_room_for_names(plot)}})
    return {"layer": layers, "encoding": {"x": x, "y": y}}


def _with_room_for_names(plot: Plot) -> list[VegaSpec]:
    """The points of a scatter plot whose names would not run into each other, the highest first."""
    points = [point for point in _points(plot) if point["value"] is not None and point["x"] is not None]
    if not points:
        return []
    xs = [point["x"] for point in points]
    ys = [point["value"] for point in points]
    width = (max(xs) - min(xs)) * NAME_WIDTH / WIDTH
    height = (max(ys) - min(ys)) * NAME_HEIGHT / HEIGHT
    named: list[VegaSpec] = []
    for point in sorted(points, key=lambda point: point["value"], reverse=True):
        if all(abs(point["x"] - other["x"]) > width or other["value"] - point["value"] > height for other in named):
            named.append(point)
    return named


def _heatmap(plot: Plot) -> VegaSpec:
    values = [value for row in plot.series.values() for value in row if value is not None] or [0]
    has_texts = len(plot.labels) <= MOST_COLUMNS_WITH_TEXT
    legend = None if has_texts else {"orient": "right", "labelExpr": _values(plot.unit)["axis"]["labelExpr"]}
    scale = {"range": ["#eef5fb", COLOURS[0]], "zero": False}
    colour = {"field": "value", "type": "quantitative", "title": None, "scale": scale, "legend": legend}
    layers: list[VegaSpec] = [{"mark": {"type": "rect", "stroke": "white"}, "encoding": {"color": colour}}]
    if has_texts:
        is_dark = f"datum.value > {json.dumps(min(values) + DARK_FROM * (max(values) - min(values)))}"
        ink = {"condition": {"test": is_dark, "value": "white"}, "value": INK}
        layers.append({"mark": "text", "encoding": {"text": {"field": "text"}, "color": ink}})
    x = _labels_along(plot) | {"scale": {"domain": plot.labels}}
    x["axis"] |= {"orient": "top", "domain": False}
    y = _SERIES | {"axis": {"domain": False}}
    transform = [{"filter": "isValid(datum.value)"}]
    height = CELL_HEIGHT * len(plot.series)
    return {"layer": layers, "encoding": {"x": x, "y": y}, "transform": transform, "height": height}


def _funnel(plot: Plot) -> VegaSpec:
    """Centred bars, each with its figure and its share of the first."""
    points = [point for point in _points(plot) if point["value"] is not None]
    first = points[0]["value"]
    for point in points:
        point |= {"left": -point["value"] / 2, "right": point["value"] / 2}
        if first and point is not points[0] and plot.unit != "%":
            point["text"] += f" ({SHARE.brief(Decimal(point['value']) / Decimal(first))})"
    left = {"field": "left", "type": "quantitative", "axis": None}
    bars = {"mark": "bar", "encoding": {"x": left, "x2": {"field": "right"}}}
    text = {"x": left | {"field": "right"}, "text": {"field": "text"}}
    texts = {"mark": {"type": "text", "align": "left", "dx": 6}, "encoding": text}
    y = _LABELS | {"axis": {"domain": False}}
    height = FUNNEL_STEP_HEIGHT * len(points)
    return {"data": {"values": points}, "layer": [bars, texts], "encoding": {"y": y}, "height": height}
