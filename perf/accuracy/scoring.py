"""Grades answers by running them beside the gold queries, straight on the database, so any system's can be graded."""

import sqlite3
from collections import Counter, defaultdict
from contextlib import closing
from datetime import date
from decimal import Decimal
from pathlib import Path
from statistics import mean
from threading import Timer

import duckdb

from perf.accuracy.sets import Database, gold_queries

GRADES = ("right", "right, unsure", "wrong, unsure", "wrong, no warning", "declined", "failed")
QUERY_SECONDS = 10


def grade(answer):
    database = Database(Path(answer["folder"]))
    rows = answer["sql"] and _rows(database, answer["sql"])
    if rows is None:
        return "declined" if answer.get("status") in ("declined", "clarify", "answered") else "failed"
    gold = answer.get("gold")
    if gold is None:
        gold = gold_queries(next(item for item in database.questions() if item["id"] == answer["id"]))
    if any(_same(rows, _rows(database, sql)) for sql in gold):
        return "right, unsure" if answer["flagged"] else "right"
    return "wrong, unsure" if answer["flagged"] else "wrong, no warning"


def table(answers):
    groups = defaultdict(list)
    for answer in answers:
        groups[f"{Database(Path(answer['folder'])).set_name} {answer.get('trial', 'questions')}"].append(answer)
    lines = [["", "asked", *GRADES, "mean seconds", "mean tokens"]]
    for name, group in groups.items():
        grades = Counter(map(grade, group))
        seconds, tokens = (mean(answer[key] for answer in group) for key in ("seconds", "tokens"))
        lines.append([name, len(group), *(grades[each] for each in GRADES), f"{seconds:.1f}", f"{tokens:.0f}"])
    widths = [max(len(str(cell)) for cell in column) for column in zip(*lines, strict=True)]
    return "\n".join(" | ".join(map(str.rjust, map(str, line), widths)) for line in lines)


def _rows(database, sql):
    if database.data.suffix == ".duckdb":
        connection = duckdb.connect(database.data, read_only=True, config={"enable_external_access": False})
    else:
        connection = sqlite3.connect(f"{database.data.as_uri()}?immutable=1", uri=True)
    watchdog = Timer(QUERY_SECONDS, connection.interrupt)
    watchdog.start()
    with closing(connection):
        try:
            return [tuple(map(_comparable, row)) for row in connection.execute(sql).fetchall()]
        except (duckdb.Error, sqlite3.Error):
            return None
        finally:
            watchdog.cancel()


def _comparable(cell):
    if isinstance(cell, float | Decimal):
        return float(f"{cell:.4g}" if cell % 1 else cell)
    return str(cell).removesuffix(" 00:00:00") if isinstance(cell, date | list | dict) else cell


def _same(rows, gold):
    """The same rows in any order, under some order of the columns."""
    if not rows or not gold or (len(rows), len(rows[0])) != (len(gold), len(gold[0])):
        return False
    orders = [()]
    for width in range(1, len(gold[0]) + 1):
        wanted = Counter(row[:width] for row in gold)
        longer = ((*order, at) for order in orders for at in range(len(gold[0])) if at not in order)
        orders = [order for order in longer if Counter(tuple(row[at] for at in order) for row in rows) == wanted][:50]
    return bool(orders)
