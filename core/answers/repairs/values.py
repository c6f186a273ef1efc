"""Spells a text in a filter as the data does: 'Paid' becomes 'paid'."""

from collections.abc import Collection, Iterator
from dataclasses import replace

from sqlglot import exp

from core.answers.checks.findings import Respelling
from core.answers.checks.text_filters import column_names
from core.answers.checks.values import quoted
from core.answers.repairs.mending import Mended, mend
from core.measures.conditions import parse_condition
from core.measures.request import is_request, parse_request
from core.spaces.dataset import Dataset
from core.sql.comparisons import compared_texts


def respell(query: Mended, respellings: Collection[Respelling], dataset: Dataset) -> Mended:
    """Apply respellings to SQL, or to a request's conditions. Returns the very same query if none applies."""
    if not respellings:
        return query
    if not is_request(query.text):
        return mend(query, [lambda tree, _: _respell_in(tree, respellings, dataset)], dataset.schema)

    notes: list[str] = []

    def respelt(condition: str) -> str:
        tree = parse_condition(condition, dataset.measures)
        changes = list(_respell_in(tree, respellings, dataset))
        notes.extend(changes)
        return tree.sql(dataset.grant.dialect) if changes else condition

    request = parse_request(query.text)
    request = replace(request, where=tuple(map(respelt, request.where)))
    if request.share_where:
        request = replace(request, share_where=respelt(request.share_where))
    return query.changed_to(str(request), notes) if notes else query


def _respell_in(tree: exp.Expr, respellings: Collection[Respelling], dataset: Dataset) -> Iterator[str]:
    for subject, text in compared_texts(tree):
        for respelling in respellings:
            is_its_column = not respelling.columns or respelling.columns == column_names(subject)
            if text.name == respelling.written and is_its_column and _apply(respelling, text, dataset):
                yield f"I read {quoted(respelling.written)} as {quoted(respelling.stored)}, as the data spells it."
                break


def _apply(respelling: Respelling, text: exp.Literal, dataset: Dataset) -> bool:
    if dataset.spec.share_data_with_model:
        text.set("this", respelling.stored)
        return True
    # A follow-up shows the model this query, so the stored spelling must stay out of it.
    test = text.parent
    if isinstance(test, exp.Lower):
        return True  # Another text of the same IN has had them all compared in lower case.
    if not isinstance(test, exp.Predicate) or respelling.written.lower() != respelling.stored.lower():
        return False
    for side in list(test.iter_expressions()):
        lowered = side.replace(exp.Lower())
        lowered.set("this", side)
    return True
