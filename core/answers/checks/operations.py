"""Operations that a question asks for, in English, and its query lacks. Each finding follows "You asked about"."""

import re
from collections.abc import Iterator

from sqlglot import exp

from core.answers.checks.usage import QueryFacts
from core.answers.wording import Wording
from core.sql.clauses import row_limit
from core.sql.nodes import is_aggregate, own_nodes
from core.words import COMMON_WORDS, words

_NEGATION = re.compile(
    r"\b((?<!why )not(?! (only|just|sure|more|less)\b)|never|without|except|excluding"
    r"|(?<!^)no(?= [a-z])(?! (more|less|of)\b)|\w+n['’]t)\b(?! ?[?.]?$)"
)
_NEGATING = (exp.Not, exp.NEQ, exp.NullSafeNEQ, exp.Except, exp.Is, exp.Boolean, exp.LT, exp.LTE, exp.Case)
_SPLITTING = (exp.Group, exp.Filter, exp.Case)
_INTERSECTING = (exp.Intersect, exp.Exists, exp.Sum, exp.Avg, exp.Min, exp.Max, *_SPLITTING)
_FALSE = {"0", "f", "false", "n", "no", "non", "none", "not"}
_SHARES = {"ratio", "proportion", "percentage", "fraction", "pct", "rate"}
_TWO_WRONGS = re.compile(r"\b(ignor|exclud|omit|skip|leav)\w* .*(\bno|n['’]t|\bwithout|\bnever)")
_HOW_MANY = re.compile(r"\bhow many\b|\b(the|and) (total )?number of\b")
_FOR_EACH = re.compile(r"\b(for|in|of|by|from|does) (each|every) \w+")
_TOTAL = re.compile(r"\b(the total|in total|sum of)\b")
_DIRECTION = re.compile(r"\b((?P<down>descending|decreasing|highest to lowest)|ascending|increasing|lowest to highest)")
_BOTH = re.compile(r"\b(both|shared by|common to)\b.* and ")
_HIGHEST = re.compile(r"(?<!\bat )\b(most(?! recent)|highest|largest|greatest|biggest|maximum)\b")
_LOWEST = re.compile(r"(?<!\bat )\b(least|lowest|smallest|fewest|minimum)\b")


def missing_negation(usage: QueryFacts, wording: Wording) -> Iterator[str]:
    text = wording.text.lower()
    negates = any(
        isinstance(node, _NEGATING) or node.args.get("negate") or node.args.get("kind") == "ANTI"
        for node in usage.tree.walk()
    )
    # "Not cancelled" may well be `status = 'paid'`, and "unpaid" a value.
    picks_another = any(
        each.column_ref in usage.places and each.value not in usage.literals
        for holders in wording.values
        for each in holders
    )
    may_be_foreign = not COMMON_WORDS.intersection(words(text)) - {"a", "as", "do", "me", "no"}
    found = _NEGATION.search(re.sub(r"\bno\b", "  ", text) if may_be_foreign else text)
    if found and not (negates or picks_another or usage.words & _FALSE or _TWO_WRONGS.search(text)):
        yield f"“{' '.join(text[found.start() :].split()[:3]).strip('.,?')}”, but the query leaves nothing out"


def missing_totals(usage: QueryFacts, wording: Wording) -> Iterator[str]:
    text, tree = wording.text.lower(), usage.tree
    averages = (usage.calls | usage.words) & {"average", "avg", "mean", "median"} or tree.find(exp.Div)
    if "average" in wording.terms and not averages:
        yield "an average, but the query works none out"
    divides = tree.find(exp.Div, exp.Avg, exp.Window) or usage.words & _SHARES
    if (share := wording.terms & _SHARES - {"pct", "rate"}) and not divides:
        yield f"a {min(share)}, but the query divides nothing"
    shown = [node for part in getattr(tree, "selects", ()) for node in own_nodes(part)]
    figures = [node for node in shown if isinstance(node, exp.Column) and not usage.is_label(node)]
    counts = any(map(is_aggregate, tree.find_all(exp.Func))) or tree.find(exp.Window, exp.Sub, exp.Star)
    if _HOW_MANY.search(text) and not counts and not figures and "number" not in usage.words:
        yield "how many, but the query counts nothing"
    if (each := _FOR_EACH.search(text)) and any(map(is_aggregate, shown)) and not tree.find(*_SPLITTING):
        yield f"“{each[0]}”, but the query gives one figure for all"
    elif each and row_limit(usage.query) == 1 and not tree.find(*_SPLITTING):
        yield f"“{each[0]}”, but the query gives one row"
    if len(re.findall(r"\bhow many\b", text)) > 1 and len(tree.expressions) == 1 and not tree.find(exp.Group):
        yield "several counts, but the query gives one"
    adds = tree.find(exp.Sum, exp.Count, exp.Add, exp.Window, exp.Star) or "total" in usage.words | usage.calls
    if _TOTAL.search(text) and not adds and (tree.find(exp.Join) or not figures):
        yield "a total, but the query adds nothing up"


def missing_ranking(usage: QueryFacts, wording: Wording) -> Iterator[str]:
    highest, lowest = (pattern.search(wording.text.lower()) for pattern in (_HIGHEST, _LOWEST))
    extreme = highest or lowest
    if not extreme or {extreme[0], "max", "min"} & usage.words:
        return
    order = usage.tree.find(exp.Order)
    if not order and not any(re.search("max|min|mode|greatest|least", name) for name in usage.calls):
        yield f"the {extreme[0]}, but the query ranks nothing"
    elif order and order.parent and order.parent.args.get("limit") and not (highest and lowest):
        by = order.expressions[0]
        # The best rank is the lowest number, and the greatest age the earliest date.
        is_amount = by.find(exp.Count, exp.Sum, exp.Avg)
        if is_amount and bool(by.args.get("desc")) == bool(lowest):
            yield f"the {extreme[0]}, but the query sorts the other way"


def missing_order(usage: QueryFacts, wording: Wording) -> Iterator[str]:
    asked = list(_DIRECTION.finditer(wording.text.lower()))
    if len(asked) != 1 or not re.search(r"\b(order|sort)", wording.text, re.IGNORECASE):
        return
    if not (order := usage.tree.args.get("order")):
        yield "an order, but the query sorts nothing"
        return
    # "For each city, in descending order" sorts by the city first.
    keys = order.expressions if re.search(r"\b(each|every|per|within)\b", wording.text) else order.expressions[:1]
    # Ascending age is descending date of birth.
    is_dated = any(usage.schema.kinds[place].is_time for by in keys if (place := usage.scopes.stored(by.this)))
    if not is_dated and all(bool(by.args.get("desc")) != bool(asked[0]["down"]) for by in keys):
        yield f"“{asked[0][0]}”, but the query sorts the other way"


def missing_intersection(usage: QueryFacts, wording: Wording) -> Iterator[str]:
    tree = usage.tree
    either = tree.find(exp.Or, exp.Union) or any(len(test.expressions) > 1 for test in tree.find_all(exp.In))
    if either and _BOTH.search(wording.text) and not tree.find(*_INTERSECTING):
        yield "“both”, but the query is content with either"
