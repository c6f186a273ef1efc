"""Works out which stored columns each column of a view is made from. Start at `reader.py`.

This keeps a view from showing what its tables hide, so it errs towards too many: a name that
could mean two columns reads both, and what cannot be followed is refused. `core.sql.scopes` errs
the other way, and says nothing when it is unsure.
"""
