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
CREDENTIALS = re.compile(r"(?<=://)[^/\s]*(?=@)|(?<=password=)[^&\s]+|\b(?:xox[a-z]|xapp)-[\w-]{8,}")
OPENING_WORDS = re.compile(r"[A-Za-z ._-]*")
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
        if record.exc_info and (error := record.exc_info[1]):
            entry["error"] = self._redact(_trace(error))
        if self._as_json:
            return json.dumps(entry)
        return f"{entry['time']} {entry['level']} {entry['message']}\n{entry.get('error', '')}".rstrip()

    def _redact(self, text: str) -> str:
        for secret in self._secrets:
            text = text.replace(secret, "[secret]")
        return CREDENTIALS.sub("[secret]", text)


def _message(record: logging.LogRecord) -> str:
    """Libraries quote payloads, SQL and errors, so of their messages only the opening words are kept."""
    if record.name.partition(".")[0] in OURS and record.name != "askwell.bolt":
        return record.getMessage()
    opening = OPENING_WORDS.match(str(record.msg))
    return f"{opening[0].strip()[:80] if opening else ''} ({record.name}, {record.filename}:{record.lineno})".strip()


def _trace(error: BaseException) -> str:
    """Where it happened and of what type. An exception's own words may quote a row or a query's parameters."""
    chain: list[BaseException] = []
    cause: BaseException | None = error
    while cause and cause not in chain:
        chain.append(cause)
        cause = cause.__cause__ or (None if cause.__suppress_context__ else cause.__context__)
    return "\nWhich led to:\n".join(
        "".join(traceback.format_tb(each.__traceback__))
        + f"{type(each).__module__}.{type(each).__qualname__}"
        + (f": {each}" if isinstance(each, Unavailable) else "")
        for each in reversed(chain)
    )
