"""Clears away the working files of a process that was killed before it could."""

import time
from contextlib import suppress

from core.settings import Settings

UPLOAD_SECONDS = 3600
# CSVs on their way to Slack, DuckDB's spill, and data files half converted.
WORKING_FILES = ("exports/*", "spill/*/*", "tables/*/tmp*/*", "reading/*/*")


def sweep(settings: Settings) -> None:
    """Delete the working files that are older than any work could be. Processes may share the folder."""
    longest = max(settings.askwell_export_timeout, settings.askwell_query_timeout) + UPLOAD_SECONDS
    for pattern in WORKING_FILES:
        for path in (settings.home / "scratch").glob(pattern):
            with suppress(OSError):
                if path.stat().st_mtime < time.time() - longest:
                    path.unlink()
