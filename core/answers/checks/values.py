"""Text in a filter that no row holds, which would give a confident zero."""

import re
from collections import defaultdict
from collections.abc import AsyncIterator

from sqlglot import exp

from core.answers.checks.findings import Check, Finding, Respelling, doubt
from core.answers.checks.inspection import Inspection, is_blank
from core.answers.checks.selects import is_exclusion
from core.answers.checks.text_filters import Subject, TextFilter, subject_of, text_filters
from core.phrases import listed
from core.spaces.measure_catalog import plan_of

MOST_SPELLINGS = 100  # for all the texts of one subject
MOST_VALUES_TOLD = 12
MOST_HOLDERS_TOLD = 3
# Unlike the space or the hyphen between two words, these tell values apart: A+ and A-, C and C#.
_SIGNS = re.compile(r"[^\w\s.,'’-]|-(?!\w)|(?<!\w)-|(?<=\d)[.,](?=\d)")


async def absent_values(inspection: Inspection) -> AsyncIterator[Finding]:
    """Flag `status = 'done'` where no row has that status. The data is asked only if nothing else shows one."""
    unseen: defaultdict[Subject, list[TextFilter]] = defaultdict(list)
    for text_filter in text_filters(inspection):
        if not text_filter.is_proved and text_filter.text not in _sampled(text_filter.subject, inspection):
            unseen[text_filter.subject].append(text_filter)

    for subject, filters in unseen.items():
        texts = list(dict.fromkeys(each.text for each in filters))
        held = await _held(subject, texts, inspection)
        missing = [text for text in texts if text not in (held or ())]
        if not missing:
            continue
        alike = await _in_any_case(subject, missing, inspection)
        if held is None and alike is None:
            continue
        for text_filter in filters:
            if text_filter.text in missing and text_filter.text not in (alike or ()):
                yield _finding(text_filter, _spellings(text_filter, alike or [], inspection), inspection)


def _sampled(subject: Subject, inspection: Inspection) -> list[str]:
    """Values that the subject is known to have."""
    sample = inspection.values.samples.get(subject.column) if inspection.values else None
    if sample is None:
        return []
    if isinstance(subject.expression, exp.Lower) and isinstance(subject.expression.this, exp.Column):
        return [value.lower() for value in sample.values]
    return list(sample.values) if subject.is_plain else []


async def _held(subject: Subject, texts: list[str], inspection: Inspection) -> list[str] | None:
    """Those of the texts that some row holds. They are compared as the query compares them, so an index serves."""
    rows = inspection.probes.table(subject.column.table)
    rows = rows.where(exp.paren(subject.expression).isin(*map(exp.Literal.string, texts)))
    if len(texts) == 1:
        is_held = await inspection.probes.finds_row(rows)
        if is_held is None:
            return None
        return texts if is_held else []
    return await _values(rows, subject, inspection)


async def _in_any_case(subject: Subject, texts: list[str], inspection: Inspection) -> list[str] | None:
    """The stored values that differ from these texts at most in letter case, or by spaces at their ends."""
    folded = exp.Lower(this=exp.Trim(this=_as_text(subject)))
    wanted = [exp.Lower(this=exp.Literal.string(text.strip())) for text in texts]
    return await _values(inspection.probes.table(subject.column.table).where(folded.isin(*wanted)), subject, inspection)


async def _values(rows: exp.Select, subject: Subject, inspection: Inspection) -> list[str] | None:
    probe = rows.select(_as_text(subject), append=False).distinct().limit(MOST_SPELLINGS)
    found = await inspection.probes.rows(probe, MOST_SPELLINGS)
    return None if found is None else [str(value) for (value,) in found]


def _as_text(subject: Subject) -> exp.Expr:
    return exp.Cast(this=subject.expression.copy(), to=exp.DataType(this=exp.DType.TEXT))  # An enum is not text.


def _spellings(text_filter: TextFilter, alike: list[str], inspection: Inspection) -> list[str]:
    """How the data spells the same words: in another case, or else with other accents, spaces or a plural."""
    text, subject = text_filter.text, text_filter.subject
    same_letters = [value for value in alike if value.strip().lower() == text.strip().lower()]
    if same_letters or not inspection.values or not subject.is_plain:
        return same_letters
    near = [each.value for each in inspection.values.like(text) if each.column_ref == subject.column]
    return [value for value in near if value != text and _SIGNS.findall(value) == _SIGNS.findall(text)]


def _finding(text_filter: TextFilter, spellings: list[str], inspection: Inspection) -> Finding:
    written, subject = text_filter.text, text_filter.subject
    fact = _absence(subject, f"{_name_of(subject, inspection)} {quoted(written)}", inspection)
    text = fact
    if spellings:
        text = f"{fact} The data has {listed([quoted(each) for each in spellings], MOST_HOLDERS_TOLD)}."
    if spellings and written in inspection.exact_texts:
        return Finding(Check.ABSENT_VALUE, text, is_doubt=False)

    if not inspection.dataset.spec.share_data_with_model:
        feedback = fact
    elif spellings:
        feedback = text
    else:
        feedback = " ".join([fact, *_hints(text_filter, inspection)])
    respelling = Respelling(written, spellings[0], text_filter.written_columns) if len(spellings) == 1 else None
    return Finding(Check.ABSENT_VALUE, text, is_doubt=True, feedback=feedback, respelling=respelling)


def _absence(subject: Subject, what: str, inspection: Inspection) -> str:
    table = subject.column.table
    is_filtered = table in dict(inspection.dataset.space.visibility.filters)
    among = " that you may see" if is_filtered else ""
    return f"No row of {table}{among} has {what}."


def _name_of(subject: Subject, inspection: Inspection) -> str:
    expression = subject.expression.copy()
    for name in expression.find_all(exp.Identifier):
        name.set("quoted", False)
    return inspection.show(expression)


def _hints(text_filter: TextFilter, inspection: Inspection) -> list[str]:
    """For the model: which other columns hold the text, or else what this one does hold."""
    subject = text_filter.subject
    if holders := _holders(text_filter.text, subject, inspection):
        return [f"It is stored as {holders}."]
    values = _sampled(subject, inspection)
    if 0 < len(values) <= MOST_VALUES_TOLD:
        return [f"Its values include {', '.join(map(quoted, values))}."]
    return []


def _holders(text: str, subject: Subject, inspection: Inspection) -> str:
    found = inspection.values.like(text) if inspection.values else []
    others = [f"{each.column_ref} = {quoted(each.value)}" for each in found if each.column_ref != subject.column]
    return " and as ".join(others[:MOST_HOLDERS_TOLD])


async def unmatched_patterns(inspection: Inspection) -> AsyncIterator[Finding]:
    """Flag an empty result from `name LIKE '%north%'`, where the data has that in another case or another column."""
    if not is_blank(inspection.result) or plan_of(inspection.query):
        return
    for search in inspection.tree.find_all(exp.Like, exp.ILike):
        subject, pattern = subject_of(search.this, inspection), search.expression
        if not subject or not pattern.is_string or is_exclusion(search) or isinstance(search.parent, exp.Not):
            continue
        rows = inspection.probes.table(subject.column.table)
        as_written = type(search)(this=subject.expression.copy(), expression=pattern.copy())
        if await inspection.probes.finds_row(rows.where(as_written)) is not False:
            continue
        fact = _absence(subject, f"{_name_of(subject, inspection)} like {quoted(pattern.name)}", inspection)
        any_case = exp.Like(this=exp.Lower(this=_as_text(subject)), expression=exp.Lower(this=pattern.copy()))
        if await inspection.probes.finds_row(rows.where(any_case)):
            yield doubt(Check.ABSENT_VALUE, f"{fact} Some match in another letter case.", "Compare in lower case.")
        elif holders := _holders(pattern.name, subject, inspection):
            # Values are sampled only where the model may see them.
            yield doubt(Check.ABSENT_VALUE, f"{fact} Another column holds it.", f"It is stored as {holders}.")


def quoted(text: str) -> str:
    """A text as SQL writes it."""
    return exp.Literal.string(text).sql()
