"""The table of Web API methods, and what they share. A method is a function of the workspace and its arguments."""

from collections.abc import Callable
from typing import NamedTuple

from scripts.testbed.fakes.slack.workspace import Refusal

METHODS = {}
SCOPE_PREFIX = {"channel": "channels", "group": "groups", "im": "im"}


class Method(NamedTuple):
    run: Callable
    required: list
    scope: str | None
    per_minute: int


def method(name, required="", scope=None, per_minute=100):
    def register(run):
        METHODS[name] = Method(run, required.split(), scope, per_minute)
        return run

    return register


def need_scope(slack, scope):
    if scope not in slack.scopes:
        raise Refusal("missing_scope", scope, needed=scope, provided=",".join(sorted(slack.scopes)))


def find_user(slack, id):
    if id not in slack.users:
        raise Refusal("user_not_found", id)
    return slack.users[id]


def find_channel(slack, id, *, joined=True, access=None):
    """`access` is read or history, for the methods whose scope depends on the kind of channel."""
    channel = slack.channels.get(id)
    member = channel and slack.bot_user in channel.members
    if not channel or (channel.private and not member):
        raise Refusal("channel_not_found", id)
    if access:
        need_scope(slack, f"{SCOPE_PREFIX[channel.type]}:{access}")
    if joined and not member:
        raise Refusal("not_in_channel", id)
    return channel


def page(slack, args, key, items):
    cursor = args.get("cursor") or "at:0"
    if not cursor.startswith("at:"):
        raise Refusal("invalid_cursor", cursor)
    start = int(cursor[3:])
    end = start + min(int(args.get("limit") or 100), slack.page_size)
    more = end < len(items)
    return {key: items[start:end], "has_more": more, "response_metadata": {"next_cursor": f"at:{end}" if more else ""}}
