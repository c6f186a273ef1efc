"""Questions across two replicas on PostgreSQL, while they, the database, Slack and the model all fail.

python -m perf.chaos [QUESTIONS [KILLS]]
"""

import argparse
import asyncio
import sys
from time import perf_counter

from perf.report import report
from scripts.testbed.chaos import chaos

QUESTIONS_A_SECOND = 9

if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("questions", type=int, nargs="?", default=2000)
    parser.add_argument("kills", type=int, nargs="?", default=24)
    options = parser.parse_args()
    seconds = options.questions / QUESTIONS_A_SECOND
    began = perf_counter()
    wrong, done = asyncio.run(chaos(options.questions, options.kills, seconds, freeze=True))
    print(f"In {perf_counter() - began:.0f} s:", ", ".join(f"{count} {what}" for what, count in sorted(done.items())))
    met = [report(what, count, 0, "") for what, count in wrong.items()]
    sys.exit(not all(met))
