"""Text on its way in from Slack and out to it. All escaping is here."""

import re
from datetime import UTC, datetime

from core.phrases import STRAIGHT_QUOTES

_MARKUP = re.compile(r"<([^<>|]+)(?:\|([^<>]*))?>")

# Slack finds these by itself in a message's `text`, where no block can mark them as literal.
_LIVE = re.compile(r"(?<=:)(?=//)|(?<=\bwww)(?=\.)|(?<=\bmailto)(?=:)|(?<=@)(?=\w)", re.IGNORECASE)
WORD_JOINER = "\u2060"


def incoming(text: str, bot_user: str) -> str:
    """What the person typed, without the bot's own mention."""

    def resolve(markup: re.Match[str]) -> str:
        target, label = markup[1], markup[2]
        if target == f"@{bot_user}":
            return ""
        if target[0] in "@#":
            return target[0] + (label or target[1:])
        return label or target.removeprefix("mailto:").replace("!", "@", target[0] == "!")

    return unescape(_MARKUP.sub(resolve, text)).translate(STRAIGHT_QUOTES).strip().lstrip(", ").removeprefix(": ")


def straightened_sql(sql: str) -> str:
    """Slack's clients curl quotes as they are typed. Those inside a quoted text are data, and stay."""
    return re.sub(r"""'[^']*'|"[^"]*"|([‘’“”])""", lambda m: m[0].translate(STRAIGHT_QUOTES) if m[1] else m[0], sql)


def mentioned(text: str) -> set[str]:
    """The people, groups and broadcasts that a message calls on."""
    return {target[1:] for target, _ in _MARKUP.findall(text) if target[0] in "@!" and not target.startswith("!date")}


def unescape(text: str) -> str:
    return text.replace("&lt;", "<").replace("&gt;", ">").replace("&amp;", "&")


def escape(text: str, most: int = 3000) -> str:
    """For mrkdwn that is marked verbatim. It is cut after escaping, and never inside an entity."""
    escaped = text.replace("&", "&amp;").replace("<", "&lt;").replace(">", "&gt;")
    return escaped if len(escaped) <= most else re.sub(r"&\w*$", "", escaped[: most - 1]) + "…"


def inert(text: str, most: int) -> str:
    """For a message's `text`."""
    return escape(_LIVE.sub(WORD_JOINER, text), most)


def one_line(text: str, most: int) -> str:
    """Escaped for mrkdwn, on one line."""
    return escape(" ".join(text.split()), most)


def is_member_id(name: str) -> bool:
    return bool(re.fullmatch(r"[UW][A-Z0-9]+", name))


def when(at: float, *, seconds: bool = False) -> str:
    """Mrkdwn for a moment, in each reader's own time zone."""
    form = "{date_short_pretty} " + ("{time_secs}" if seconds else "{time}")
    return f"<!date^{int(at)}^{form}|{datetime.fromtimestamp(at, UTC):%Y-%m-%d %H:%M} UTC>"


def principal(name: str) -> str:
    """Mrkdwn for someone whom a space names. A group is not mentioned by its handle, which Slack cannot resolve."""
    if is_member_id(name):
        return f"<@{name}>"
    return f"<!subteam^{name}>" if re.fullmatch(r"S[A-Z0-9]+", name) else escape(name)


def channel_link(reference: str) -> str:
    return escape(reference) if reference.startswith("#") else f"<#{reference}>"
