"""The log of `askwell serve`, as text or JSON lines, with no secrets and nothing from the data."""

import json
import logging
import re
import traceback
from datetime import UTC, datetime

from pydantic import SecretStr

from core.errors import Unavailable
from core.settings import Settings

OURS = ("askwell", "bot", "core")
CREDENTIALS = re.compile(
    r"(?<=://)[^/\s]*(?=@)"  # a URL's user and password
    r"|(?<=password=)[^&\s]+"
    r"|\b(?:xox[a-z]|xapp)-[\w-]{8,}"  # Slack's tokens
)
OPENING_WORDS = re.compile(r"[A-Za-z ._-]*")
LONGEST_OPENING = 80
SHORTEST_SECRET = 6  # Local model servers take keys such as "x", which are no secret.


def start_logging(settings: Settings) -> None:
    handler = logging.StreamHandler()
    handler.setFormatter(Formatter(settings))
    logging.basicConfig(handlers=[handler], force=True)
    logging.captureWarnings(True)
    logging.getLogger("askwell").setLevel(logging.INFO)


class Formatter(logging.Formatter):
    """Writes a record with its secrets, and whatever may quote the data, left out."""

    def __init__(self, settings: Settings) -> None:
        super().__init__()
        self._as_json = settings.askwell_log_format == "json"
        secrets = (value.get_secret_value() for _, value in settings if isinstance(value, SecretStr))
        self._secrets = [secret for secret in secrets if len(secret) >= SHORTEST_SECRET]

    def format(self, record: logging.LogRecord) -> str:
        entry = {
            "time": datetime.fromtimestamp(record.created, UTC).isoformat(timespec="milliseconds"),
            "level": record.levelname,
            "logger": record.name,
            "message": self._redact(_message(record)),
        }
        _, error, _ = record.exc_info or (None, None, None)
        if error:
            entry["error"] = self._redact(_trace(error))
        if self._as_json:
            return json.dumps(entry)
        return f"{entry['time']} {entry['level']} {entry['message']}\n{entry.get('error', '')}".rstrip()

    def _redact(self, text: str) -> str:
        for secret in self._secrets:
            text = text.replace(secret, "[secret]")
        return CREDENTIALS.sub("[secret]", text)


def _message(record: logging.LogRecord) -> str:
    """A record's message. A library's is cut to its opening words, since it may quote a payload, SQL or an error."""
    package, _, _ = record.name.partition(".")
    if package in OURS and record.name != "askwell.bolt":
        return record.getMessage()
    found = OPENING_WORDS.match(str(record.msg))
    opening = found.group().strip()[:LONGEST_OPENING] if found else ""
    return f"{opening} ({record.name}, {record.filename}:{record.lineno})".strip()


def _trace(error: BaseException) -> str:
    """The traceback of an error and of all that led to it, the first cause first."""
    chain: list[BaseException] = []
    cause: BaseException | None = error
    while cause and cause not in chain:
        chain.append(cause)
        cause = _cause_of(cause)
    return "\nWhich led to:\n".join(map(_place_and_type, reversed(chain)))


def _cause_of(error: BaseException) -> BaseException | None:
    if error.__cause__:
        return error.__cause__
    return None if error.__suppress_context__ else error.__context__


def _place_and_type(error: BaseException) -> str:
    """Describe an error without its own words, which may quote a row or a query's parameters."""
    frames = "".join(traceback.format_tb(error.__traceback__))
    name = f"{type(error).__module__}.{type(error).__qualname__}"
    if isinstance(error, Unavailable):  # Its words are always ours.
        return f"{frames}{name}: {error}"
    return f"{frames}{name}"
