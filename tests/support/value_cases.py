"""Queries that return awkward values, by name."""

import json

from tests.support import paths

_LINES = (paths.CASES / "values.jsonl").read_text(encoding="utf-8").splitlines()
CASES = {case["name"]: case["sql"] for case in map(json.loads, _LINES)} | {
    "bytes": r"SELECT '\x00\xFF'::BLOB AS b",
    "endless_dates": "SELECT 'infinity'::DATE AS a, DATE '9999-12-31' AS b, '-infinity'::TIMESTAMP AS c",
    "midnight": "SELECT TIMESTAMP '2026-03-01 00:00' AS a, '2026-03-01 00:00:00.123456789'::TIMESTAMP_NS AS b",
    "narrow_numbers": "SELECT 0.1::FLOAT AS a, (-0.5)::DECIMAL(2,2) AS b, 1200::DECIMAL(9,0) AS c",
    "repeated_names": "SELECT 1 AS name, '' AS name, NULL AS \"NAME\"",
}
