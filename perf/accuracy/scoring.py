"""Grades answers by running them beside the gold queries, straight on the database, so any system's can be graded."""

import sqlite3
from collections import Counter, defaultdict
from contextlib import closing
from pathlib import Path
from statistics import mean
from threading import Timer

import duckdb

from perf.accuracy.sets import Database, gold_queries
from scripts.testbed.row_matching import same_rows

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
    if any(same_rows(rows, _rows(database, sql), is_lenient=database.is_built) for sql in gold):
        return "right, unsure" if answer["flagged"] else "right"
    return "wrong, unsure" if answer["flagged"] else "wrong, no warning"


def table(answers):
    groups = defaultdict(list)
    for answer in answers:
        name = f"{Database(Path(answer['folder'])).set_name} {answer.get('trial', 'questions')}"
        graded = answer | {"grade": grade(answer)}
        groups[name].append(graded)
        if answer.get("measures"):
            groups[f"{name}, of measures"].append(graded)
    lines = [["", "asked", *GRADES, "mean seconds", "mean tokens", "mean cost"]]
    for name, group in groups.items():
        grades = Counter(answer["grade"] for answer in group)
        seconds, tokens = (mean(answer[key] for answer in group) for key in ("seconds", "tokens"))
        costs = [answer.get("cost") for answer in group]
        cost = "-" if None in costs else f"{mean(costs):.0f}"
        lines.append([name, len(group), *(grades[each] for each in GRADES), f"{seconds:.1f}", f"{tokens:.0f}", cost])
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
            return connection.execute(sql).fetchall()
        except (duckdb.Error, sqlite3.Error):
            return None
        finally:
            watchdog.cancel()
