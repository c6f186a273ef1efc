"""Text on its way in from Slack and out to it. All escaping is here."""

import re
from datetime import UTC, datetime

from core.phrases import STRAIGHT_QUOTES

LONGEST_MRKDWN = 3000
WORD_JOINER = "\u2060"  # Invisible, but it breaks up a link or a mention.
DOT = "  ·  "  # Between the parts of a line of details.

# Such as <@U123>, <#C123|sales>, <!here> or <https://example.com|a label>.
_MARKUP = re.compile(r"<(?P<target>[^<>|]+)(?:\|(?P<label>[^<>]*))?>")
# The places at which to break what Slack would turn into a link or a mention: `https://`, `www.`, `mailto:`, `@here`.
_INSIDE_LINK_OR_MENTION = re.compile(r"(?<=:)(?=//)|(?<=\bwww)(?=\.)|(?<=\bmailto)(?=:)|(?<=@)(?=\w)", re.IGNORECASE)
_QUOTED_TEXT_OR_CURLY_QUOTE = re.compile(r"""'[^']*'|"[^"]*"|(?P<curly>[‘’“”])""")
_UNFINISHED_ENTITY = re.compile(r"&\w*$")


# From Slack


def typed_text(text: str, bot_user: str) -> str:
    """What a person typed, without Slack's markup or the bot's own mention.

    `<@U0BOT>, sales in <#C1|north> &amp; south?` becomes `sales in #north & south?`.
    """

    def as_typed(markup: re.Match[str]) -> str:
        target, label = markup["target"], markup["label"]
        if target == f"@{bot_user}":
            return ""
        sign, name = target[0], target[1:]
        if sign in "@#":
            return sign + (label or name)
        if sign == "!":
            return label or f"@{name}"
        return label or target.removeprefix("mailto:")

    typed = unescape(_MARKUP.sub(as_typed, text)).translate(STRAIGHT_QUOTES)
    return typed.strip().lstrip(", ").removeprefix(": ")


def straightened_sql(sql: str) -> str:
    """Undo the curling of quotes by Slack's clients. Those inside a quoted text are data, and stay."""

    def straighten(match: re.Match[str]) -> str:
        return match.group().translate(STRAIGHT_QUOTES) if match["curly"] else match.group()

    return _QUOTED_TEXT_OR_CURLY_QUOTE.sub(straighten, sql)


def mentions_in(text: str) -> set[str]:
    """The people, groups and broadcasts that a message calls on."""
    targets = (markup["target"] for markup in _MARKUP.finditer(text))
    return {target[1:] for target in targets if target.startswith(("@", "!")) and not target.startswith("!date")}


def unescape(text: str) -> str:
    return text.replace("&lt;", "<").replace("&gt;", ">").replace("&amp;", "&")


def is_member_id(name: str) -> bool:
    return bool(re.fullmatch(r"[UW][A-Z0-9]+", name))


# To Slack


def escape(text: str, longest: int = LONGEST_MRKDWN) -> str:
    """Make text safe to put in `mrkdwn`. It is cut after escaping, and never inside an entity."""
    escaped = text.replace("&", "&amp;").replace("<", "&lt;").replace(">", "&gt;")
    if len(escaped) <= longest:
        return escaped
    return _UNFINISHED_ENTITY.sub("", escaped[: longest - 1]) + "…"


def escape_line(text: str, longest: int) -> str:
    """Escape text, and put it on one line."""
    return escape(" ".join(text.split()), longest)


def escape_message_text(text: str, longest: int) -> str:
    """Make text safe for a message's `text` field, where Slack finds links and mentions by itself."""
    return escape(_INSIDE_LINK_OR_MENTION.sub(WORD_JOINER, text), longest)


def local_time(timestamp: float, *, seconds: bool = False) -> str:
    """Mrkdwn for a moment, in each reader's own time zone."""
    pattern = "{date_short_pretty} {time_secs}" if seconds else "{date_short_pretty} {time}"
    fallback = f"{datetime.fromtimestamp(timestamp, UTC):%Y-%m-%d %H:%M} UTC"
    return f"<!date^{int(timestamp)}^{pattern}|{fallback}>"


def mention(name: str) -> str:
    """Mrkdwn for a member or a group, by id. Any other name, such as an email or a @handle, is only spelled out."""
    if is_member_id(name):
        return f"<@{name}>"
    if re.fullmatch(r"S[A-Z0-9]+", name):
        return f"<!subteam^{name}>"
    return escape(name)


def channel_link(reference: str) -> str:
    """Mrkdwn for a channel, given its id or its #name."""
    return escape(reference) if reference.startswith("#") else f"<#{reference}>"


def join_nonempty(separator: str, *parts: str) -> str:
    return separator.join(part for part in parts if part)
