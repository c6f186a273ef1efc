"""A database server, by its URL. The URL is a secret, so no message holds it.

Each query has a connection of its own. No setting, lock or snapshot outlives it, and none can go stale while idle.
"""

import math
import re
import time
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from itertools import chain

from sqlalchemy import URL, Connection, NullPool, create_engine
from sqlalchemy.exc import DBAPIError, NoSuchModuleError

from core.errors import AskwellError, BadInput, OverLimit, QueryFailed, Unavailable
from core.warehouse.alchemy.running import AlchemyWarehouse
from core.warehouse.base import Limits
from core.warehouse.digest import digest
from core.warehouse.driver_messages import short_message
from core.warehouse.threads import Stop

CONNECT_SECONDS = 10
VERSION_SECONDS = 300

_LONGEST_HARMLESS_OPTION = 12  # A longer value in a URL may be a token.
_STOPPED_STATES = ("57014", "40001", "HYT00")  # SQLSTATE for cancelled, deadlocked and timed out
_CAUSES = {
    "its URL has an option that the driver does not know": r"invalid connection option|unexpected keyword",
    "it refused the user or the password": r"password|authenticat|access denied|role .* does not exist|\b40[13]\b",
    "it has no such database": r"unknown database|(database|catalog) .* (does not exist|not found)",
    "it has too many connections": r"too many|connection slots",
    "it does not know the space's time zone": r"time ?zone",
    "the secure connection failed": r"\b(ssl|tls)\b|certificate",
}


def unavailable(error: BaseException) -> Unavailable:
    """Say why a server cannot be used. The words are ours, since a driver's name the host and the user."""
    causes = (cause for cause, sign in _CAUSES.items() if re.search(sign, str(error), re.IGNORECASE))
    cause = next(causes, "it cannot be reached, or the connection was lost")
    return Unavailable(f"I could not use this space's warehouse: {cause}. Try again, or tell a manager.")


def stopped_by_server() -> OverLimit:
    return OverLimit("The warehouse stopped that query at one of its limits. Try a shorter period or fewer tables.")


def busy() -> OverLimit:
    return OverLimit("The warehouse stopped that query, since other work was holding its data. Try again in a moment.")


class Server(AlchemyWarehouse):
    """A database server. This class suits any engine: it never commits, and cancels if the driver can."""

    sampled_rows = 100_000
    version_is_prompt = False
    extra = ""  # the extra of Askwell's package that installs the driver

    def __init__(self, url: URL, dialect: str, timezone: str, limits: Limits) -> None:
        self.dialect = dialect
        self._timezone = timezone
        self._url = url
        try:
            engine = create_engine(url, poolclass=NullPool, pool_reset_on_return=None, connect_args=self._options())
        except (ImportError, NoSuchModuleError):
            remedy = f"Run: pip install 'askwell[{self.extra}]'" if self.extra else "Install its SQLAlchemy dialect."
            raise BadInput(f"The driver for this warehouse is not installed. {remedy}") from None
        except Exception:
            raise BadInput("The driver does not accept that URL, or finds no credentials for it.") from None
        super().__init__(engine, limits)

    def _options(self) -> Mapping[str, object]:
        """Arguments for the driver's `connect`, which override those of the URL."""
        return {}

    def _prepare(self, connection: Connection, seconds: int) -> None:
        """Make the session read-only, and give it the time zone and a time limit, as far as the engine allows."""

    async def version(self) -> str:
        """A token that changes every `VERSION_SECONDS`, since no server says cheaply whether anything changed.

        Only the schema and sampled values are kept for that long.
        """
        return digest(self._url.render_as_string(), time.time() // VERSION_SECONDS)

    def _open(self) -> Connection:
        try:
            return super()._open()
        except Exception as error:
            raise unavailable(error) from None

    @contextmanager
    def _guarded(self, connection: Connection, stop: Stop, seconds: float) -> Iterator[None]:
        try:
            # The server's limit is for when Askwell dies, or cannot cancel. Ours comes first, with a better message.
            self._prepare(connection, math.ceil(seconds) + 1)
        except DBAPIError as error:
            raise unavailable(error.orig or error) from None
        yield

    def _explain(self, error: BaseException) -> AskwellError:
        if isinstance(error, MemoryError) or self._is_limit(error):
            return stopped_by_server()
        if type(error).__name__ in ("OperationalError", "InterfaceError"):
            return unavailable(error)
        return self._failed(str(error), may_quote_data=True)

    def _is_limit(self, error: BaseException) -> bool:
        """Whether the server stopped a query that may be sound."""
        return getattr(error, "sqlstate", None) in _STOPPED_STATES

    def _failed(self, message: str, *, may_quote_data: bool) -> QueryFailed:
        """The error for a faulty query, with anything secret from the URL taken out of its message."""
        options = chain.from_iterable(self._url.normalized_query.values())
        long_options = [value for value in options if len(value) > _LONGEST_HARMLESS_OPTION]
        for secret in filter(None, (self._url.password, self._url.host, *long_options)):
            message = re.sub(rf"(?<!\w){re.escape(secret)}(?!\w)", "…", message)
        return QueryFailed(short_message(Exception(message)), may_quote_data=may_quote_data)
