"""Finds what Slack would turn into a mention, a link or a fetch. Where its behaviour is unsure, assumes the worse."""

import re
from typing import NamedTuple

from scripts.testbed.fakes.slack.content import walk

MARKUP = re.compile(r"<([@#!][^<>]+|[a-zA-Z][\w+.-]*:[^<>\s|]+(?:\|[^<>]*)?)>")
BARE_NAME = re.compile(r"(?<![\w@])@(\w[\w.-]*\w)")
BARE_LINK = re.compile(
    r"\b(?:(?:https?|ftp)://|mailto:|www\.)[\w\[][^\s<>]*"
    r"|(?<![\w.@-])[\w.@-]*\w\.(?:com|org|net|io|co|ai|dev|app|gov|edu)\b(?:/[^\s<>]*)?",
    re.IGNORECASE,
)
MARKDOWN_CODE = re.compile(r"(?<!\\)(`+).+?\1", re.DOTALL)
MARKDOWN_LINK = re.compile(r"(?<!\\)\]\(\s*([^)\s]+)[^)]*\)|^ {0,3}\[[^\]]+(?<!\\)\]:\s*(\S+)", re.MULTILINE)
BROADCASTS = ("here", "channel", "everyone")
RICH_TEXT = {"user": "user_id", "usergroup": "usergroup_id", "channel": "channel_id", "broadcast": "range"}


class Ping(NamedTuple):
    kind: str  # user, usergroup, broadcast, channel, link or unfurl
    target: str
    method: str


def find_pings(method, args, handles):
    """`args` holds a message's text, blocks and flags. `handles` maps each @name to its kind and id."""
    names = args.get("link_names") or args.get("parse") == "full"
    found = [
        *_in_text(args.get("text") or "", handles if names else None, links=args.get("parse") != "none"),
        *_in_blocks(args.get("blocks") or [], handles),
    ]
    quiet = args.get("unfurl_links") is False and args.get("unfurl_media") is False
    if not quiet and not method.startswith("views."):
        found += [("unfurl", target) for kind, target in found if kind == "link"]
    # A link button opens only when clicked.
    found += [("link", node["url"]) for node in walk(args.get("blocks") or []) if _is_link_button(node)]
    return [Ping(kind, target, method) for kind, target in dict.fromkeys(found)]


def _is_link_button(node):
    return "url" in node and isinstance(node.get("text"), dict)


def _in_blocks(blocks, handles):
    for node in walk(blocks):
        kind = node.get("type")
        if kind == "mrkdwn":
            parsed = not node.get("verbatim")
            yield from _in_text(node["text"], handles if parsed else None, links=parsed)
        elif kind == "markdown":
            yield from _in_text(node["text"], None, links=False)
            prose = MARKUP.sub(" ", MARKDOWN_CODE.sub(" ", node["text"]))
            yield from (("link", inline or reference) for inline, reference in MARKDOWN_LINK.findall(prose))
            yield from _in_text(MARKDOWN_LINK.sub(" ", prose), handles, links=True)
        elif kind in RICH_TEXT:
            yield kind, node[RICH_TEXT[kind]]
        elif kind in ("link", "date", "url") and "url" in node:
            yield "link", node["url"]
        elif "image_url" in node:
            yield "unfurl", node["image_url"]


def _in_text(text, handles, links):
    for markup in MARKUP.findall(text):
        target = markup.partition("|")[0]
        if target[0] in "@#":
            yield "user" if target[0] == "@" else "channel", target[1:]
        elif target.startswith("!subteam^"):
            yield "usergroup", target.partition("^")[2]
        elif target.startswith("!date^"):
            yield from (("link", url) for url in target.split("^")[3:])
        else:
            yield ("broadcast", target[1:]) if target[0] == "!" else ("link", target)
    bare = MARKUP.sub(" ", text)
    if links:
        yield from (("link", url) for url in BARE_LINK.findall(bare))
    if handles is not None:
        for name in BARE_NAME.findall(bare):
            if name.lower() in BROADCASTS:
                yield "broadcast", name.lower()
            elif name in handles:
                yield handles[name]
