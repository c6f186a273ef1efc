"""Proves faults in a model's query from keys, data and definitions. No check reads the question.

examine.py      runs every check on a query and its result
findings.py     what a check reports, and the code of each
inspection.py   what a check is given; probes.py asks the data; selects.py takes a SELECT apart

structure.py    conditions and groups that cannot mean anything
joins.py        joins that follow no key, or match nothing
inflation.py    totals whose rows are counted more than once, and sums or averages of what does not add up
definitions.py  a measure without its filter, by another date, or a balance summed over time
nulls.py        exclusions that drop NULLs too
zeros.py        joins that drop whatever has nothing
ranking.py      a limit that cuts through a tie, or NULL in first place; look_ahead.py reads past the limit
periods.py      unfinished periods, with the dates that spans.py reads from conditions
values.py       text in a filter that no row holds, among the filters that text_filters.py finds
"""
