"""The checks' probes are SQL that every server runs. One that failed would let a fault pass in silence."""

import pytest

from core.answers.checks.examine import examine
from core.answers.checks.inspection import Inspection
from core.answers.checks.look_ahead import look_ahead
from core.errors import AskwellError

JOINED = "FROM orders o JOIN customers c ON c.id = o.customer_id"
DEFINITIONS = [{"name": "revenue", "sql": "sum(orders.amount) FILTER (WHERE customers.region = 'North')"}]
JOINS = [{"from": "orders.customer_id", "to": "customers.id"}]
CASES = {
    "SELECT sum(amount) FROM orders": ["standing-filter"],
    "SELECT sum(amount) FROM orders WHERE customer_id = 1": [],
    f"SELECT sum(c.id) {JOINED}": ["join-fanout"],
    f"SELECT count(*) AS customers {JOINED}": ["miscount"],
    "SELECT count(*) FROM orders WHERE status <> 'open'": [],
    "SELECT count(*) FROM orders WHERE status IN ('done', 'paid') OR status = 'void'": ["absent-value"] * 2,
    "SELECT id FROM orders WHERE id NOT IN (SELECT nullif(id, 1) FROM customers)": ["null-in-list"],
    f"SELECT c.name {JOINED} WHERE status = 'open' GROUP BY c.name HAVING count(*) < 2": ["hidden-zeros"],
    "SELECT count(*) FROM orders WHERE extract(MONTH FROM ordered_at) = 3": [],
    f"SELECT c.name {JOINED} GROUP BY c.name ORDER BY count(*) DESC LIMIT 2": ["cut-tie"],
    """WITH n AS (SELECT count(DISTINCT customer_id) AS n FROM orders GROUP BY status)
    SELECT sum(n) FROM n""": ["summed-distinct-counts"],
}


@pytest.mark.parametrize(("sql", "expected"), CASES.items())
async def test_every_probe_runs(door, sql, expected, monkeypatch, caplog):
    dataset = door.with_spec(door.spec.changed(definitions=DEFINITIONS, joins=JOINS))
    checked = dataset.check(sql)
    result, sorted_rows = await dataset.run(checked), None
    if ahead := look_ahead(checked.tree):
        sorted_rows = ahead.sorted_rows((await dataset.run(dataset.check(ahead.query.sql(checked.dialect)))).rows)

    # So that a probe's error is logged, where it would pass for "the data did not say".
    monkeypatch.setattr("core.answers.checks.probes.AskwellError", type("Never", (AskwellError,), {}))
    findings = await examine(Inspection(checked, dataset, result, None, sorted_rows))
    assert "could not run" not in caplog.text
    assert [finding.code for finding in findings] == expected
