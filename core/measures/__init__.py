"""Turns a request for defined measures into one SQL query. All of it is pure: nothing here reads data.

request.py       what can be asked, and its form as text
tables.py        the tables, and the joins that lead from one to another
expressions.py   finds the columns behind the names in a piece of SQL
definitions.py   sorts a space's definitions into measures, filters and dimensions
calendar.py      weeks, quarters and fiscal years; periods.py reads "last month"
plan.py          looks up every name in a request, and refuses what cannot be done safely
parts.py         aggregates one fact table; compiler.py puts the parts together
reading.py       says in words what was computed
inline.py        writes out MEASURE(name) in free SQL
"""
