"""Checks a whole message or view: the schema first, then the rules that span several fields or blocks."""

import json
from collections import Counter

from scripts.testbed.fakes.slack import schema
from scripts.testbed.fakes.slack.content import all_blocks, options_of, text_of, walk
from scripts.testbed.fakes.slack.schema import Invalid, need

# Where Slack has been seen to refuse a message. Tables and charts have their own, documented, totals.
MESSAGE_CHARACTERS = 13_200
TOTALS = {"table": 10_000, "data_table": 20_000, "markdown": 12_000}
COUNTS = {"table": 1, "data_visualization": 2}
ONE_OF = {
    "section": ("text", "fields"),
    "image": ("image_url", "slack_file"),
    "container": ("title", "rich_text_title"),
    "card": ("title", "body", "actions", "hero_image"),
    "static_select": ("options", "option_groups"),
    "multi_static_select": ("options", "option_groups"),
}


class TooLong(Invalid):
    pass


def check_message(blocks):
    schema.MESSAGE_BLOCKS(blocks, "/blocks")
    _check_blocks(blocks, "message")
    counts, sizes = Counter(), Counter()
    for block in all_blocks(blocks):
        counts[block["type"]] += 1
        sizes[block["type"]] += _size(block)
    for kind, most in COUNTS.items():
        need(counts[kind] <= most, "/blocks", f"at most {most} {kind} in a message")
    for kind, most in TOTALS.items():
        need(sizes[kind] <= most, "/blocks", f"{sizes[kind]} characters in {kind}, over {most}")
    size = sizes.total() - sizes["table"] - sizes["data_table"] - sizes["data_visualization"]
    if size > MESSAGE_CHARACTERS:
        raise TooLong("/blocks", f"{size} characters of text, over {MESSAGE_CHARACTERS}")


def check_view(view):
    schema.VIEW(view, "/view")
    _check_blocks(view["blocks"], view["type"])
    if view["type"] == "modal" and any(block["type"] == "input" for block in view["blocks"]):
        need("submit" in view, "/view", "a modal with an input block needs submit")
    if len(json.dumps(view, ensure_ascii=False).encode()) > 250_000:
        raise TooLong("/view", "over 250 kB")


def _size(block):
    if "rows" in block:
        return sum(len(text_of(cell)) for row in block["rows"] for cell in row)
    if block["type"] == "container":  # Its children are counted by themselves.
        return 0
    return sum(len(node["text"]) for node in walk(block) if isinstance(node.get("text"), str))


def _unique(values, at, what):
    repeated = [value for value, count in Counter(values).items() if count > 1 and value is not None]
    need(not repeated, at, f"{what} must be unique: {repeated}")


def _check_blocks(blocks, surface):
    blocks = list(all_blocks(blocks))
    _unique((block.get("block_id") for block in blocks), "/blocks", "block_id")
    focused = 0
    for index, block in enumerate(blocks):
        at = f"/blocks/{index}"
        if "rows" in block:
            _check_table(block, at)
            continue
        if "chart" in block:
            _check_chart(block["chart"], at)
            continue
        nodes = list(walk({key: value for key, value in block.items() if key != "child_blocks"}))
        _unique((node.get("action_id") for node in nodes), at, "action_id")
        _unique((task["task_id"] for task in block.get("tasks", ())), at, "task_id")
        for node in nodes:
            _check_node(node, at, surface)
            focused += node.get("focus_on_load", False)
    need(focused <= 1, "/blocks", "only one element can have focus_on_load")


def _check_node(node, at, surface):
    kind = node.get("type")
    if kind in ONE_OF:
        need(node.keys() & ONE_OF[kind], at, f"{kind} needs one of {ONE_OF[kind]}")
    for pair in (("image_url", "slack_file"), ("options", "option_groups")):
        need(not all(key in node for key in pair), at, f"give only one of {pair}")
    if kind in schema.FIELDS - {"plain_text_input"}:
        allowed = ("modal", "home") if kind == "rich_text_input" else ("modal",)
        need(surface in allowed, at, f"{kind} is not supported in a {surface}")
    if node.get("default_collapsed"):
        need(node.get("is_collapsible"), at, "default_collapsed needs is_collapsible")
    if "max_length" in node:
        need(len(node.get("initial_value", "")) <= node["max_length"], at, "initial_value is over max_length")
    if kind and (options := options_of(node)):
        _unique((option["value"] for option in options), at, "option values")
        initial = [node["initial_option"]] if "initial_option" in node else node.get("initial_options", [])
        need(all(option in options for option in initial), at, "an initial option must equal one of the options")


def _check_table(block, at):
    rows = block["rows"]
    if block["type"] == "table":
        need(all(cell["type"] != "raw_number" for row in rows for cell in row), at, "use raw_text in a table")
        return
    need(all(len(row) == len(rows[0]) for row in rows), at, "rows must have equal lengths")
    need(all(cell["type"] != "rich_text" for cell in rows[0]), at, "the header cannot hold rich_text")
    need(block.get("row_header_column_index", 0) < len(rows[0]), at, "row_header_column_index is not a column")


def _check_chart(chart, at):
    if chart["type"] == "pie":
        need(all(segment["value"] > 0 for segment in chart["segments"]), at, "slices must be greater than 0")
        return
    categories = chart["axis_config"]["categories"]
    _unique(categories, at, "categories")
    _unique((series["name"] for series in chart["series"]), at, "series names")
    for series in chart["series"]:
        labels = [point["label"] for point in series["data"]]
        need(sorted(labels) == sorted(categories), at, "each series needs one point per category")
