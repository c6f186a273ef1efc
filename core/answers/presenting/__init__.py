"""Turns a result into what a person reads. Only prose.py calls a model, and nothing here reads data.

meanings.py      finds what each column is, with units.py, which follows a format through the SQL
formats.py       writes cells; titles.py writes headers; times.py reads and names periods
shape.py         tells labels from measures
summary.py       the sentence that code writes, with changes.py for "up 8.3%"
prose.py         asks a model for the sentence, and offers it the facts of sheet.py
composing.py     fills in that sentence, once pieces.py has read it and wording.py has checked its words
reading.py       the line that says how a question was read; spans.py works out its dates
charts.py        picks a chart or checks a wish; plots.py fills it with values; redrawing.py changes an answer's
"""
