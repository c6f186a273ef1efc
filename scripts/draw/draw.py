"""Draws Slack messages and views as one PNG, to judge how they look. It is a likeness, not Slack's own rendering.

    npm install --prefix scripts/draw
    python scripts/draw/draw.py payloads.json out.png

Needs Node.js, and Chromium on PATH or in $CHROMIUM. The file holds a list of:

    {"author": "U0ASKER", "text": "<@U0BOT> How many orders?"}     a plain message
    {"blocks": [...]}                                               a message from the bot
    {"type": "modal", "title": {...}, "blocks": [...]}              a modal, or "home", as sent to Slack

Any of them can have a "title", a string shown above it; "files", a list of file names; "names", to show for
mentioned ids; and, for a modal, "errors" by block_id. To show an image, put a local path or a data URI in its
slack_file's "id" or "url".
"""

import argparse
import base64
import json
import mimetypes
import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

HERE = Path(__file__).parent
NO_IMAGE = (
    "data:image/svg+xml,<svg xmlns='http://www.w3.org/2000/svg' width='360' height='80' style='background:gainsboro'>"
    "<text x='180' y='45' text-anchor='middle' font-family='sans-serif'>image not available</text></svg>"
)


def preview(node, folder, expand):
    """Rewrites what slack-blocks-to-jsx cannot draw as the nearest thing it can."""
    if isinstance(node, list):
        return [preview(part, folder, expand) for item in node for part in stand_ins(item)]
    if not isinstance(node, dict):
        return node
    node = {key: preview(value, folder, expand) for key, value in node.items()}
    match node.get("type"):
        case "raw_text" | "raw_number":
            return literal(node["text"])
        case "plain_text":  # To the library, verbatim means no formatting at all, not even emoji.
            node["verbatim"] = not re.search(r":[a-z_]+:", node["text"])
        case "mrkdwn":  # The word joiner stops an escaped bracket from being read as markup.
            node.update(verbatim=False, text=node["text"].replace("&lt;", "<\u2060").replace("&gt;", "\u2060>"))
        case "image":
            file = node.pop("slack_file", {})
            node["image_url"] = inline_image(file.get("url") or file.get("id") or node.get("image_url", ""), folder)
        case "static_select" if "initial_option" in node:
            node["placeholder"] = node["initial_option"]["text"]
        case "container" if expand:
            node["default_collapsed"] = False
    return node


def stand_ins(block):
    """A data_table becomes its caption, its first page and a line for the pager."""
    if not (isinstance(block, dict) and block.get("type") == "data_table"):
        return [block]
    header, *rows = block["rows"]
    shown = rows[: block.get("page_size", 5)]
    numeric = [all(row[column]["type"] == "raw_number" for row in rows) for column in range(len(header))]
    table = {
        "type": "table",
        "rows": [[literal(cell["text"], bold=True) for cell in header], *shown],
        "column_settings": [{"align": "right" if is_number else "left"} for is_number in numeric],
    }
    pager = {"type": "context", "elements": [{"type": "plain_text", "text": f"‹  1–{len(shown)} of {len(rows)}  ›"}]}
    return [literal(block["caption"], bold=True), table, *[pager] * (len(shown) < len(rows))]


def literal(text, **style):
    section = {"type": "rich_text_section", "elements": [{"type": "text", "text": text, "style": style}]}
    return {"type": "rich_text", "elements": [section]}


def inline_image(source, folder):
    if source.startswith("data:"):
        return source
    path = folder / source
    if "://" in source or not path.is_file():
        return NO_IMAGE
    return f"data:{mimetypes.guess_type(path)[0] or 'image/png'};base64,{base64.b64encode(path.read_bytes()).decode()}"


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("payloads", type=Path)
    parser.add_argument("out", type=Path)
    parser.add_argument("--expand", action="store_true", help="open collapsed containers")
    parser.add_argument("--width", type=int, default=720, help="in CSS pixels (default 720)")
    parser.add_argument("--scale", type=float, default=1.5, help="image pixels per CSS pixel (default 1.5)")
    args = parser.parse_args()

    chromium = shutil.which(os.environ.get("CHROMIUM", "chromium"))
    if not chromium:
        sys.exit("Chromium was not found. Install it, or set CHROMIUM to its path.")
    if not (shutil.which("node") and (HERE / "node_modules").is_dir()):
        sys.exit(f"Install Node.js, then run: npm install --prefix {HERE}")
    payloads = json.loads(args.payloads.read_text(encoding="utf-8"))
    items = preview(payloads if isinstance(payloads, list) else [payloads], args.payloads.parent, args.expand)
    job = {"items": items, "chromium": chromium, "out": str(args.out), "width": args.width, "scale": args.scale}
    sys.exit(subprocess.run(["node", HERE / "render.js"], input=json.dumps(job), text=True).returncode)


if __name__ == "__main__":
    main()
