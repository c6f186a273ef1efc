"""Questions that count a table's rows, or ask for what has none. Each finding follows "You asked about"."""

import re
from collections.abc import Iterator

from sqlglot import exp

from core.answers.checks.usage import QueryFacts
from core.answers.presenting.figures import NUMBER_WORDS
from core.answers.wording import Wording, numbers_in
from core.sql.clauses import conditions
from core.sql.nodes import conjuncts, own_nodes, projected, sources, unwrap
from core.sql.schema import JoinKey
from core.words import COMMON_WORDS, name_words, stem, terms

_N = rf"(?:\d+|{'|'.join(NUMBER_WORDS)})"
_THINGS = r"(?:different |distinct |unique )?(?P<things>\w+(?: \w+)?)"
_QUOTA = re.compile(
    rf"\b(?:(?:(?:more|fewer|less) than|at least(?! (?:one|1)\b)|at most|exactly) {_N}"
    rf"|{_N} (?:or \w+|to {_N})) {_THINGS}"
)
_CONTEST = re.compile(rf"(?<!\bat )\b(?:most|fewest|least|(?:\w+est|most|least) number of) {_THINGS}")
_TALLY = re.compile(rf"\b(?:how many|(?:number|count) of) {_THINGS}")
_LACK = re.compile(r"(\bnot|n['’]t|\bnever|\bwithout|\b(with|have|has|had) no) .*")


def uncounted(usage: QueryFacts, wording: Wording) -> Iterator[str]:
    tree, orders = usage.tree, list(usage.tree.find_all(exp.Order))
    for phrase, table in _counted(_QUOTA, wording):
        is_stored = any(_holds_count(test, table, usage) for test in conditions(tree))
        if is_stored:
            continue
        quota = {f"{number:g}" for number in numbers_in(phrase)}
        on_column = (t for t in conditions(tree) if isinstance(t, exp.Binary) and usage.scopes.stored(t.left))
        if not tree.find(exp.Count, exp.Sum, exp.Window, exp.Exists):
            yield f"“{phrase}”, but the query counts nothing"
        elif not tree.find(exp.Group, exp.Subquery) and any(test.right.name in quota for test in on_column):
            yield f"“{phrase}”, but the query compares no count with that number"
    for phrase, table in _counted(_CONTEST, wording):
        if isinstance(tree, exp.Select) and orders == [tree.args.get("order")]:
            key = projected(orders[0].expressions[0].this, tree)
            is_plain = all(map(usage.scopes.stored, key.find_all(exp.Column))) and not key.find(exp.AggFunc)
            if is_plain and not _holds_count(key, table, usage):
                yield f"“{phrase}”, but the query does not rank by their number"


def miscounted(usage: QueryFacts, wording: Wording) -> Iterator[str]:
    """`count(*)` counts the rows of the finest table in the join, whichever was asked about."""
    tree, schema, asked = usage.tree, usage.schema, list(_counted(_TALLY, wording))
    counts = [node for node in own_nodes(tree) if isinstance(node, exp.Count)]
    if len(asked) != 1 or not counts or any(count.find(exp.Distinct) for count in counts):
        return
    (phrase, table), read = asked[0], set(map(usage.scopes.table_key, sources(tree)))
    children = [many for many, one in schema.joins if one.table == table != many.table and {many.table, table} <= read]
    for finer in (child.table for child in children):
        # For each concert, the rows that link it to singers are as many as its singers.
        links_two = len({one.table for many, one in schema.joins if many.table == finer}) > 1
        is_one_each = any(schema.is_unique(child) for child in children if child.table == finer)
        is_outer = any(join.side for join in tree.args.get("joins") or ())
        if not is_one_each and not (links_two and tree.args.get("group")) and not (is_outer and tree.find(exp.Is)):
            yield f"“{phrase}”, but the query counts each once for every row of {finer}"


def counted_by_trait(usage: QueryFacts, wording: Wording) -> Iterator[str]:
    """The number of different customers is not the number of their different regions."""
    asked, counts = list(_counted(_TALLY, wording)), list(usage.tree.find_all(exp.Count))
    if len(asked) != 1 or len(counts) != 1 or not isinstance(counts[0].this, exp.Distinct):
        return
    (phrase, table), place = asked[0], usage.scopes.stored(counts[0].this.expressions[0])
    if place and place.table == table and usage.schema.unique[table] and not usage.schema.is_unique(place):
        is_label = terms(place.column) & terms("name title id code email")
        if not is_label and not any(place in mention.columns for mention in wording.mentions):
            yield f"“{phrase}”, but the query counts the different values of {place.column}"


def absence_by_row(usage: QueryFacts, wording: Wording) -> Iterator[str]:
    """To have no cat is not to have a pet that is no cat."""
    tree, schema, lack = usage.tree, usage.schema, _LACK.search(wording.text.lower())
    where = tree.args.get("where")
    if not lack or not where or tree.find(exp.Is, exp.Having, exp.Exists, exp.Sum, exp.Avg, exp.Group):
        return
    subjects = wording.context.names.in_question(wording.text[: lack.start()])
    owners = {table for mention in subjects for table in mention.tables}
    for test in conjuncts(where.this):
        inner = unwrap(test.this) if isinstance(test, exp.Not) else test
        place = usage.scopes.stored(inner.this) if isinstance(inner, exp.Predicate) else None
        negates = isinstance(test, exp.Not | exp.NEQ) or test.args.get("negate")
        if not negates or not place or place.table in owners or (schema.identifies(place) or place).table in owners:
            continue
        ways = (schema.join_path([owner], [place.table]) or () for owner in owners)
        if any(JoinKey(many=step.near, one=step.far) not in schema.joins for way in ways for step in way):
            yield f"“{lack[0].strip('?. ')[:60]}”, but the query tests each row of {place.table} by itself"


def _counted(pattern: re.Pattern[str], wording: Wording) -> Iterator[tuple[str, str]]:
    """Each phrase of the pattern that ends in a table's name, and that table."""
    for match in pattern.finditer(wording.text.lower()):
        first = name_words(match["things"])[:1]
        for mention in wording.context.names.in_question(match["things"])[:1]:
            said = " ".join(match["things"].split()[: len(mention.words)])
            # "Bike repairs" are no bikes: the plural comes last.
            last, following = said.split()[-1], match["things"].split()[-1]
            is_head = stem(last) != last or stem(following) == following or following in COMMON_WORDS
            if len(mention.tables) == 1 and [mention.words[0]] == first and is_head:
                yield match.string[match.start() : match.start("things")] + said, mention.tables[0]


def _holds_count(node: exp.Expr, table: str, usage: QueryFacts) -> bool:
    """Whether it reads a figure that may be the count already, such as `order_count` or `quantity`."""
    telling = terms(table, "capacity count num number quantity qty stock total units")
    return any(
        usage.schema.kinds[place].is_number
        and not usage.schema.identifies(place)
        and telling & terms(place.column, usage.dataset.description(place.table, usage.dataset.column(*place)))
        for place in usage.scopes.stored_in(node)
    )
