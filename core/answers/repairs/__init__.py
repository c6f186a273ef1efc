"""Mends the mistakes in a model's query that have exactly one reading. What they write passes the guard like any SQL.

mending.py     applies them to a query's text, and keeps the notes for the reader
names.py       a table or a column that the database refused; joins.py brings in a missing table
arithmetic.py  whole-number division, and the last day of a range
values.py      a stored value's spelling
"""
