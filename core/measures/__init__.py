"""Turns a request for defined measures into one SQL query. All of it is pure: nothing here reads data.

request.py       what can be asked, and its form as text
tables.py        the tables, and the joins that lead from one to another
expressions.py   finds the columns behind the names in a piece of SQL
definitions.py   sorts a space's definitions into measures, filters and dimensions
calendar.py      weeks, quarters and fiscal years; periods.py reads "last month"
conditions.py    reads WHERE; many_side.py makes EXISTS of a condition on child rows
plan.py          looks up every name in a request; refusals.py refuses what cannot be done safely
parts.py         aggregates one fact table, with the joins of sources.py and the dates of dates.py
early_totals.py  does so before the joins, where that is quicker
compiler.py      puts the parts together, with names.py, empty_rows.py and figures.py
reading.py       says in words what was computed
inline.py        writes out MEASURE(name) in free SQL, whose joins from_clause.py examines
"""
