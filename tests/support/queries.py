"""Queries on the shop that several tests ask for."""


def daily(days):
    """A time series with one row for each of so many days."""
    return f"SELECT DATE '2026-01-01' + n::INT AS day, n * id AS orders FROM range({days}) t(n), orders WHERE id = 2"
