"""Row access rules for the shop."""

NAMES = "SELECT name FROM customers ORDER BY id"


def region(who, name):
    """A rule that shows these people one region's customers and orders."""
    among = f"customer_id IN (SELECT id FROM customers WHERE region = '{name}')"
    return {"who": who, "rows": {"customers": f"region = '{name}'", "orders": among}}
