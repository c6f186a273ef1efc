"""Home's Activity tab under each filter, and the digest, with 1,000,000 stored messages against 10,000.

python -m perf.monitoring
"""

import asyncio
import sqlite3
import sys
import time
from contextlib import closing
from statistics import median

from perf.report import report
from scripts.testbed.harness import COLLEAGUE, EDITOR, MANAGER
from scripts.testbed.serving import serving

# Both have the same last two weeks. The rest is older, one message a minute.
RECENT = 4000
FILL = """
WITH RECURSIVE counted(n) AS (SELECT 1 UNION ALL SELECT n + 1 FROM counted WHERE n < :total)
INSERT INTO answers (
    id, conversation, space, asker, question, status, finished, tokens, seconds, created_at, origin, note, verdict,
    stop, expired, ups, downs, rating, flagged, text, sql
)
SELECT :total - n + 1, 'c' || (n / 2), 'demo', iif(n % 499 = 0, :rare, 'U' || (n % 200)), 'Question number ' || n,
    CASE n % 101 WHEN 0 THEN 'failed' WHEN 1 THEN 'declined' ELSE 'answered' END, 1, 900, 2.5,
    :now - iif(n <= :recent, n * 14 * 86400 / :recent, 14 * 86400 + n * 60), 'asked', '', 'none',
    0, 0, n % 23 = 1, n % 23 = 0, CASE n % 23 WHEN 0 THEN 'down' WHEN 1 THEN 'up' ELSE 'none' END, n % 23 < 2,
    'An answer of about the usual length, with a figure in it: ' || n, 'SELECT count(*) FROM orders WHERE id > ' || n
FROM counted ORDER BY 1
"""
OTHERS = """
INSERT INTO conversations SELECT conversation, space, asker, question, 0, 0, min(created_at) FROM answers GROUP BY 1;
INSERT INTO ratings SELECT id, asker, space, ups, '', created_at FROM answers WHERE flagged;
INSERT INTO reviews (answer, space, requester, state, reminded, created_at)
    SELECT id, space, asker, iif(created_at > unixepoch() - 86400, 'open', 'confirmed'), 1, created_at
    FROM answers WHERE downs;
"""
FILTERS = [
    ("days", "7"),
    ("days", "90"),
    ("rating", "down"),
    ("rating", "none"),
    ("status", "failed"),
    ("user", COLLEAGUE),
]
# A filter that nothing matches is the hard case: without an index, it reads everything.
FILTERS += [("status", "clarify"), ("user", MANAGER)]


async def seconds(act):
    times = []
    for _ in range(15):
        began = time.perf_counter()
        await act()
        times.append(time.perf_counter() - began)
    return median(times)


async def measure(total):
    async with serving() as (slack, _, home):
        with closing(sqlite3.connect(home / "state.sqlite")) as state:
            state.execute(FILL, {"total": total, "recent": RECENT, "now": time.time(), "rare": COLLEAGUE})
            state.executescript(OTHERS + "PRAGMA wal_checkpoint(TRUNCATE);")
        times = {}

        async def press(label, user=MANAGER):
            await slack.click(user, slack.home(user), label)
            assert "went wrong" not in slack.home(user).text

        for user, name in ((EDITOR, "an editor's page"), (MANAGER, "no filter")):
            await slack.open_home(user)
            times[name] = await seconds(lambda user=user: press("Activity", user))
        times["older pages"] = await seconds(lambda: press("Older"))
        for name, value in FILTERS:
            choose = lambda n=name, v=value: slack.select(MANAGER, slack.home(MANAGER), f"home_filter:{n}", v)  # noqa: E731
            times[f"{name} = {value}"] = await seconds(choose)
            await press("Clear")
        times["the digest"] = await seconds(lambda: press("Digest"))
        return times


if __name__ == "__main__":
    small, large = (asyncio.run(measure(total)) for total in (10_000, 1_000_000))
    met = [
        report(name, large[name] / small[name], 2, f"{large[name] * 1000:.0f} ms, {small[name] * 1000:.0f} ms")
        for name in small
    ]
    sys.exit(not all(met))
