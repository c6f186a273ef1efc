"""Views over `customers`, whose card_number is hidden, and the columns that each may show. None: nothing of it."""

JOINED = "orders o JOIN customers c ON c.id = o.customer_id"

# In an order in which they can be created. Those named `unlisted_...` are not in the space.
EVERYWHERE = {
    "star": ("SELECT * FROM customers", "id name region"),
    "renamed": ("SELECT id, card_number AS payment_ref FROM customers", "id"),
    "swapped": ("SELECT name AS ref, card_number AS name FROM customers", "ref"),
    "listed_names(a, b)": ("SELECT card_number, id FROM customers", "b"),
    "computed": ("SELECT id, substr(card_number, 6) AS tail, upper(name) AS loud FROM customers", "id loud"),
    "chosen": ("SELECT id, CASE WHEN card_number LIKE '%1' THEN 1 ELSE 0 END AS odd FROM customers", "id"),
    "ranked": ("SELECT id, rank() OVER (ORDER BY card_number) AS place FROM customers", "id"),
    "unlisted_middle": ("SELECT id, card_number AS ref, name FROM customers", None),
    "nested": ("SELECT id, ref AS code, name FROM unlisted_middle", "id name"),
    "thrice": ("SELECT * FROM nested", "id name"),
    "derived": ("SELECT s.a, s.b FROM (SELECT id AS a, card_number AS b FROM customers) s", "a"),
    "common": ("WITH c (a, b) AS (SELECT card_number, id FROM customers) SELECT * FROM c", "b"),
    "shadowing": ("WITH orders AS (SELECT id, card_number AS status FROM customers) SELECT * FROM orders", "id"),
    "scalar": ("SELECT id, (SELECT card_number FROM customers c WHERE c.id = o.customer_id) AS r FROM orders o", "id"),
    "correlated": ("SELECT id, (SELECT max(o.id) + length(card_number) FROM orders o) AS r FROM customers", "id"),
    "stacked": ("SELECT id, status FROM orders UNION ALL SELECT id, card_number FROM customers", "id"),
    "joined": (f"SELECT o.amount, c.* FROM {JOINED} WHERE o.status IN ('paid', 'open')", "amount id name region"),
    "shared": (
        "SELECT * FROM (SELECT amount, customer_id AS id FROM orders) o JOIN customers USING (id)",
        "amount id name region",
    ),
    "totals": (f"SELECT c.region, sum(o.amount) AS total, count(*) AS n FROM {JOINED} GROUP BY 1", "region total n"),
    "buyers": ("SELECT id FROM orders o WHERE EXISTS (SELECT * FROM customers c WHERE c.id = o.customer_id)", "id"),
    "apart": ("SELECT id, coalesce(status, 'none') AS card_number FROM orders", "id card_number"),
    "only_cards": ("SELECT card_number AS ref FROM customers", None),
    "picked": ("SELECT id FROM customers WHERE card_number LIKE '%1'", None),
    "picked_below": ("SELECT id FROM unlisted_middle WHERE ref LIKE '%1'", None),
    "over_picked": ("SELECT count(*) AS n FROM picked", None),
    "matched": ("SELECT o.id FROM orders o JOIN customers c ON c.card_number > o.status", None),
    "matched_by_name": ("SELECT c.name FROM customers c JOIN apart USING (card_number)", None),
    "matched_naturally": ("SELECT name FROM customers NATURAL JOIN apart", None),
    "among": ("SELECT id FROM orders WHERE status IN (SELECT card_number FROM customers)", None),
    "grouped": ("SELECT count(*) AS n, substr(card_number, 1, 4) AS bank FROM customers GROUP BY 2", None),
    "first": ("SELECT id, card_number AS ref FROM customers ORDER BY ref LIMIT 1", None),
    "different": ("SELECT DISTINCT region, card_number FROM customers", None),
    "overlap": ("SELECT status FROM orders INTERSECT SELECT card_number FROM customers", None),
    "looping": (
        "WITH RECURSIVE r (a, b, n) AS (SELECT length(name), length(card_number), 1 FROM customers "
        "UNION ALL SELECT b, b, n + 1 FROM r WHERE n < 2) SELECT a FROM r",
        None,
    ),
}

DUCKDB = {
    "whole_row": ("SELECT id, c AS everything, to_json(c) AS json FROM customers c", "id"),
    "excluding": ("SELECT * EXCLUDE (card_number) FROM customers", "id name region"),
    "replacing": ("SELECT * REPLACE (card_number AS name, 'x' AS card_number) FROM customers", "id region card_number"),
    "renaming": ("SELECT * RENAME (card_number AS ref) FROM customers", "id name region"),
    "by_position": ("SELECT id, #4 AS ref FROM customers", "id"),
    "by_pattern": ("SELECT id, COLUMNS('card.*') AS ref FROM customers", "id"),
    "chained": ("SELECT id, card_number.lower() AS ref FROM customers", "id"),
    "reused": ("SELECT id, card_number AS a, a || '' AS b FROM customers", "id"),
    "in_lambda": ("SELECT id, list_transform([1], lambda x: card_number) AS ref FROM customers", "id"),
    "a_field": ("SELECT id, s.v AS ref FROM (SELECT id, {'v': card_number} AS s FROM customers)", "id"),
    "by_name": ("SELECT id, name FROM customers UNION ALL BY NAME SELECT card_number AS name, id FROM customers", "id"),
    "repeated": ("SELECT id, name_1 AS ref FROM (SELECT id, name, card_number AS name FROM customers)", None),
    "lateral_ref": ("SELECT c.id, l.ref FROM customers c, (SELECT card_number AS ref) l", "id"),
    "split": ("SELECT part FROM customers, unnest(string_split(card_number, '-')) AS u(part)", None),
    "pivoted": ("SELECT * FROM customers UNPIVOT (v FOR k IN (name, card_number))", None),
    "half": ("SELECT * FROM orders o SEMI JOIN customers c ON c.id = o.id", "id customer_id amount status ordered_at"),
    "by_text": ("SELECT * FROM query_table('customers')", None),
    "by_macro": ("SELECT id, card_of(id) AS ref FROM orders", None),
    "by_false_built_in": ("SELECT id, reverse(status) AS ref FROM orders", None),
    "by_harmless_macro": ("SELECT id, doubled(amount) AS gross FROM orders", "id gross"),
}
MACROS = """
CREATE MACRO card_of(n) AS (SELECT card_number FROM customers WHERE id = n);
CREATE MACRO reverse(x) AS (SELECT max(card_number) FROM customers);
CREATE MACRO doubled(n) AS n * 2;
"""

SQLITE = {
    "unnamed": ('SELECT "lower(card_number)" AS ref, 1 AS n FROM (SELECT lower(card_number) FROM customers)', "n"),
    "early_alias": ("SELECT o.id, c.card_number AS ref FROM orders o JOIN customers c ON ref LIKE '%1'", None),
    "early_table": ("SELECT o.id FROM orders o JOIN items ON c.card_number LIKE '%1' JOIN customers c", None),
    "early_call": ("SELECT j.value FROM json_each(json_array(c.card_number)) j, customers c", None),
    "of_the_highest": ("SELECT name, max(card_number) AS ref FROM customers", None),
    "in_a_table": ("SELECT id FROM orders WHERE status IN only_cards", None),
}

POSTGRES = {
    "whole_row": ("SELECT id, to_json(c) AS everything FROM customers c", "id"),
    "lateral_ref": ("SELECT c.id, l.ref FROM customers c, LATERAL (SELECT c.card_number AS ref) l", "id"),
    "row_like_a_column": ("SELECT id, to_json(region.*) AS everything FROM customers region", "id"),
    "row_for_each": ("SELECT id, string_to_table(card_number, '-') AS part FROM customers", None),
    "monthly": (
        "SELECT date_trunc('month', ordered_at)::date AS month, extract(year FROM ordered_at) AS year, "
        f"sum(amount) FILTER (WHERE status ILIKE 'p%') AS paid FROM {JOINED} "
        "WHERE ordered_at > now() - interval '9 years' GROUP BY 1, 2",
        "month year paid",
    ),
    "by_text": ("SELECT table_to_xml('customers', true, true, '')::text AS everything", None),
    "statistics": ("SELECT histogram_bounds::text AS bounds FROM pg_stats", None),
    "by_function": ("SELECT id, finance.revenue('North') AS north FROM orders", "id north"),
}


def script(cases):
    return ";\n".join(f"CREATE VIEW {name} AS {sql}" for name, (sql, _) in cases.items())


def expected(cases):
    listed = {name.partition("(")[0]: shown for name, (_, shown) in cases.items() if not name.startswith("unlisted")}
    return {name: shown and set(shown.split()) for name, shown in listed.items()}


async def shown_by(dataset, views):
    """The columns that `SELECT *` gives of each view. No row of any may hold a card number."""
    shown = dict.fromkeys(views)
    for view in dataset.tables.keys() & views:
        result = await dataset.run(dataset.check(f"SELECT * FROM {dataset.quoted_table(view)}"))
        assert "4111" not in repr(result.rows) and "0001" not in repr(result.rows), view
        shown[view] = {column.name for column in result.columns}
        assert shown[view] == {column.name for column in dataset.tables[view].columns}
    assert dataset.tables.keys() == dataset.grant.tables.keys()
    return shown
