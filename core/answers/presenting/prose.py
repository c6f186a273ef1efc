"""Has a model put a result into a sentence or two, in the asker's language, by referring to code's facts."""

import logging
import re
from contextlib import suppress
from dataclasses import dataclass, field, replace

from sqlglot import exp

from core.answers.outcome import Outcome, Request
from core.answers.presenting.charts import ChartWish, chart_for, kind_called
from core.answers.presenting.composing import Composer
from core.answers.presenting.formats import ID, PERCENT, is_currency
from core.answers.presenting.meanings import with_meanings
from core.answers.presenting.redrawing import redrawn
from core.answers.presenting.sheet import ENGLISH, DoesNotHold, Sheet
from core.answers.presenting.summary import summarise
from core.answers.presenting.times import YEARS
from core.answers.presenting.titles import noun_of
from core.answers.presenting.wording import Given
from core.errors import AskwellError
from core.llm import ModelSession, Turn
from core.spaces.dataset import Dataset
from core.sql.grant import Checked
from core.sql.results import Result
from core.words import name_words

log = logging.getLogger(__name__)

HOW_TO_REFER = """\
Never write a number. Write its reference, such as {B2}, and code fills it in. Put it right after the name of its row.
Code also works out {B2 vs B1} (a change, with its "up" or "down" and what it is from), {B2 - B1}, {B2 / B1}, \
{B2 share}, {B total}, {B average} and {B trend}. Do not say yourself what rose or fell."""
RULES = f"""\
Answer the question from its result, in one or two short sentences, in the language of the question. \
Begin with the answer itself: with Yes or No, if it asks for that. \
The reader sees the table, so name at most three rows. Do not guess causes, or mention SQL.
{HOW_TO_REFER}
After the sentences, add a line only where it applies:
LANGUAGE: the code of the language, if it is not English.
FORMAT: a column that lacks its unit, and then its currency code, percent or id.
CHART: bar, stacked, line, area, pie, scatter, heatmap or funnel, and then any columns to draw, if the question \
calls for one. End the line with "asked" if the question names that kind."""
_EXAMPLES = {
    "late ships\n{A1}=1,208\n\nQuestion: How many ships arrived late?": "{A1} ships arrived late.",
    "port | tonnes\nNantes | {B1}=75\nSète | {B2}=310\nrows: {count}=2\nhighest tonnes, Sète: {B2}=310\n"
    "lowest tonnes, Nantes: {B1}=75\n\nQuestion: Tonnage par port ?": (
        "Sète arrive en tête avec {B2} tonnes, devant Nantes ({B1}).\nLANGUAGE: fr"
    ),
    "month | fees\nMay 2019 | {B1}=£900\nJune 2019 | {B2}=£720\nrows: {count}=2\nhighest fees, May 2019: {B1}=£900\n"
    "June 2019: {B2 vs B1}=down 20% from £900 in May 2019\n\nQuestion: Did fees go up?": (
        "No. Fees in June 2019 were {B2}, {B2 vs B1}."
    ),
    "dock | delay\nEast Quay | {B1}=9.5\nOld Pier | {B2}=4\nBasin | {B3}=2.1\nrows: {count}=3\n"
    "highest delay, East Quay: {B1}=9.5\nlowest delay, Basin: {B3}=2.1\n\nQuestion: delay by dock": (
        "East Quay has the highest delay at {B1}, and Basin the lowest at {B3}."
    ),
    "week | calls\nW1 | {B1}=14\nW2 | {B2}=31\nW3 | {B3}=12\nW4 | {B4}=15\nrows: {count}=4\n"
    "highest calls, W2: {B2}=31\nlowest calls, W3: {B3}=12\ntotal calls: {B total}=72\n\n"
    "Question: show calls by week": ("There were {B total} calls in total, and W2 had the most at {B2}."),
    "ship | debt\nAurora | {B1}=£80\nTern | {B2}=£45\nPetrel | {B3}=£20\nrows: {count}=3\n"
    "highest debt, Aurora: {B1}=£80\n\nQuestion: which ships have not paid": (
        "{count} ships have not paid, led by Aurora with {B1}."
    ),
}
REPLY_TOKENS = 200
LONGEST_TEXT = 700
LONGEST_QUESTION = 1000
LONGEST_INSTRUCTIONS = 2000
_LINK = re.compile(r"!?\[([^\]]*)\]\([^)]*\)|<?\b(?:https?://|www\.)\S+")
_SETTING = re.compile(r"\b(?P<key>LANGUAGE|FORMAT|CHART):[ \t]*(?P<value>.*)")
NOT_PROSE = re.compile(r"```|\b(SELECT|select .* from)\b| \| ")


@dataclass(frozen=True)
class Draft:
    """A model's reply: its words, and the lines that follow them."""

    text: str
    language: str = ENGLISH
    formats: list[str] = field(default_factory=list)
    chart: str = ""


def plain(text: str) -> str:
    """A model's words without its links and emphasis."""
    return _LINK.sub(lambda link: link[1] or "", text).replace("**", "").strip()[: 2 * LONGEST_TEXT]


def worth_prose(outcome: Outcome) -> bool:
    """Whether a model wrote the query, and its result is whole, trusted and not empty."""
    result, query = outcome.result, outcome.query
    if not result or not query or query.doubts is None or query.example or result.truncated or outcome.doubts:
        return False
    cut_short = query.unasked_limit == len(result.rows)
    return not cut_short and any(cell is not None for row in result.rows for cell in row)


async def write_prose(session: ModelSession, dataset: Dataset, request: Request, outcome: Outcome) -> Outcome:
    """The outcome with the model's sentence and formats. Whatever of those does not hold stays as code made it."""
    assert outcome.result and outcome.query
    try:
        reply = await session.complete(_prompt(dataset, request, outcome), REPLY_TOKENS)
    except AskwellError:
        return outcome
    if reply.cut_off:
        return outcome
    draft = read_draft(reply.text)
    query = dataset.check(outcome.query.sql)
    outcome = _with_formats(outcome, draft, query, dataset, request)
    outcome = _with_chart(outcome, draft)

    assert outcome.result
    given = given_for(request.all_asked, query, outcome, dataset.spec.instructions)
    try:
        if len(draft.text) > LONGEST_TEXT or NOT_PROSE.search(draft.text):
            raise DoesNotHold("it is no sentence")
        sheet = Sheet(outcome.result, language=draft.language)
        return replace(outcome, text=Composer([sheet], given).compose(draft.text))
    except DoesNotHold:
        log.debug("The model's sentence does not hold, so code's stands")
        return outcome


def read_draft(reply: str) -> Draft:
    text = plain(reply).replace("`{", "{").replace("}`", "}")
    draft = Draft(_SETTING.sub("", text).strip())
    for setting in _SETTING.finditer(text):
        value = setting["value"].strip(" .")
        if setting["key"] == "FORMAT":
            draft = replace(draft, formats=[*draft.formats, *re.split("[;,] ", value)])
        elif setting["key"] == "CHART":
            draft = replace(draft, chart=value)
        elif code := re.match(r"[a-z]{2}\b", value.lower()):
            draft = replace(draft, language=code[0])
    return draft


def given_for(question: str, query: Checked, outcome: Outcome, instructions: str) -> Given:
    """What a sentence may repeat about this query, beside its facts."""
    assert outcome.result
    numbers = set()
    for literal in query.tree.find_all(exp.Literal):
        if literal.is_number:
            with suppress(ValueError):
                numbers.add(float(literal.name))
        elif count := re.fullmatch(r"(\d+)( \w+)?", literal.name):  # Of an interval.
            numbers.add(float(count[1]))
    names = [name.text for name in Sheet(outcome.result).all_row_names()]
    stated = " ".join([outcome.reading, *names, *map(noun_of, outcome.result.columns)])
    numbers |= {float(digits) for digits in re.findall(r"(?<![\d.,])\d+", outcome.reading)}
    numbers |= {float(year) for year in re.findall(r"(?<!\d)\d{4}(?!\d)", stated) if int(year) in YEARS}
    return Given(question, frozenset(numbers), f"{instructions} {outcome.reading}")


def _prompt(dataset: Dataset, request: Request, outcome: Outcome) -> list[Turn]:
    """Stable text comes first, so that prefix caches hit."""
    assert outcome.result
    turns: list[Turn] = [{"role": "system", "content": RULES}]
    for example, answer in _EXAMPLES.items():
        turns += [{"role": "user", "content": f"Result:\n{example}"}, {"role": "assistant", "content": answer}]
    parts = []
    if instructions := dataset.spec.instructions.strip():
        parts.append(f"Instructions of this space:\n{instructions[:LONGEST_INSTRUCTIONS]}")
    parts.append(f"{outcome.reading}\nResult:\n{Sheet(outcome.result)}".strip())
    parts.append(f"Question: {request.all_asked[-LONGEST_QUESTION:]}")
    return [*turns, {"role": "user", "content": "\n\n".join(parts)}]


def column_called(name: str, result: Result) -> int | None:
    """The position of the column that a model means by a letter, a name or a header."""
    name = name.strip(" {}:=\"'")
    for index, column in enumerate(result.columns):
        if name_words(name) in (name_words(column.name), name_words(noun_of(column))):
            return index
    position = ord(name) - ord("A") if len(name) == 1 and name.isupper() else -1
    return position if 0 <= position < len(result.columns) else None


def _with_formats(outcome: Outcome, draft: Draft, query: Checked, dataset: Dataset, request: Request) -> Outcome:
    """Take the model's hints for columns that have no format. They stay with the query, for when it runs again."""
    assert outcome.result and outcome.query
    hints = dict(outcome.query.formats)
    for line in draft.formats:
        name, _, format = line.rpartition(" ")
        index = column_called(name, outcome.result)
        is_known = format in (PERCENT, ID) or _is_spoken_of(format, dataset, request)
        if index is not None and is_known:
            hints[outcome.result.columns[index].name] = format
    if hints == outcome.query.formats:
        return outcome
    result = with_meanings(outcome.result, query, dataset, hints)
    text = summarise(result, query, dataset)
    chart, _ = chart_for(result, outcome.query.chart)
    return replace(outcome, query=replace(outcome.query, formats=hints), result=result, text=text, chart=chart)


def _with_chart(outcome: Outcome, draft: Draft) -> Outcome:
    """Take the model's choice of chart, such as "line, month, orders", unless the asker has made one."""
    assert outcome.result and outcome.query
    line, said_asked = re.subn(r"\W*\basked\W*$", "", draft.chart)
    word, *names = re.split(r"[,;]| by | and ", re.sub(r"^(\w+)(?: chart| plot)?:?", r"\1,", line))
    kind = kind_called(word)
    if kind is None or (outcome.query.chart and outcome.query.chart.is_asked):
        return outcome
    positions = [column_called(name, outcome.result) for name in names]
    columns = tuple(outcome.result.columns[index].name for index in positions if index is not None)
    return redrawn(outcome, ChartWish(kind, columns, is_asked=bool(said_asked)))


def _is_spoken_of(currency: str, dataset: Dataset, request: Request) -> bool:
    """Whether the space or the asker names a currency. Otherwise the model has only guessed it."""
    if not is_currency(currency):
        return False
    from babel.numbers import get_currency_name, get_currency_symbol

    texts = [request.all_asked, dataset.spec.description, dataset.spec.instructions]
    texts += [definition.description for definition in dataset.spec.definitions]
    for key, table in dataset.tables.items():
        texts += [f"{column.name} {dataset.description(key, column)}" for column in table.columns]
    said = " ".join(texts)
    *_, name = name_words(get_currency_name(currency, locale=ENGLISH))
    return get_currency_symbol(currency, ENGLISH) in said or not {name, currency.lower()}.isdisjoint(name_words(said))
