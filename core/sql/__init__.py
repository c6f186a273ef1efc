"""Reads, checks and rewrites SQL, and describes results. Nothing here touches a warehouse.

The guard, in the order that a query meets it:

    guard         the entry point; checks tables, functions and columns against a `grant`
    syntax        text into a tree, with a server's `idioms` settled
    constructs    the kinds of node that are allowed; `dialects` lists the functions
    qualified     extra checks where `a.b` can run code
    rewrite       the SQL that runs, helped by `grouping`, `quotients`, `spelling` and `clock`

What a query means:

    nodes         small questions about a tree, such as which sources a SELECT reads
    scopes        which table and column a name refers to
    reads         which tables and columns a query reads
    lineage/      which stored columns each column of a view is made from
    clauses       its filters and its row limit
    comparisons   what its texts and parameters are compared with
    fanout        whether a join inflates a total, worked out on a `join_graph`
    schema        the keys and joins of a space

Results are in `results`; `values` and `csv_text` turn them into text.
"""
