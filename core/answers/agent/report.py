"""The report of an investigation. The model refers to the findings' facts, and code fills them in and cites them."""

import re
from collections.abc import Sequence

from core.answers.agent.findings import ResearchFinding
from core.answers.outcome import Outcome
from core.answers.presenting.composing import Composer
from core.answers.presenting.prose import HOW_TO_REFER, LONGEST_INSTRUCTIONS, NOT_PROSE, read_draft
from core.answers.presenting.shape import as_text
from core.answers.presenting.sheet import ENGLISH, DoesNotHold, Sheet
from core.answers.presenting.wording import Given
from core.llm import ModelSession, Turn

RULES = f"""\
Write a report of three to six plain sentences, one a line, that answers the question from the numbered findings, \
in its language. Begin with the answer. Say so if the findings do not settle the question.
{HOW_TO_REFER}
Each reference begins with the number of its finding, as in {{2.B1}} or {{2.B2 vs B1}}.
If the report is not in English, end with the line LANGUAGE: and the code of its language."""
SHOWN_ROWS = 15  # Of a longer result, a planner gets code's sentence instead.
LONGEST_SHOWN_TABLE = 1500
MOST_TOKENS = 500
MOST_SENTENCES = 8
SHORTEST_SENTENCE = 10
LONGEST_SENTENCE = 350
LONGEST_LISTED_QUESTION = 120
LONGEST_LISTED_ANSWER = 300

_CITATION_OR_BULLET = re.compile(r"\s*\[\d+(?:\s*,\s*\d+)*\]|^\s*(?:\d+[.)]|[-•*])\s+", re.MULTILINE)
_REPEATED_PREFIX = re.compile(r"(\{(\d+)\.[^{}]*?[ /-])\2\.")  # The second one in {2.B2 vs 2.B1}.
_SENTENCE_END = re.compile(r"(?<=[.!?])\s+(?=[A-Z{])|(?<=。)|\n+")


async def write_report(
    session: ModelSession, question: str, findings: Sequence[ResearchFinding], instructions: str
) -> str | None:
    """Have the model write the report, and keep the sentences that hold.

    None when no figure in it does, since what is left would be a conclusion that rests on nothing.
    """
    parts = [f"[{sheet.prefix.rstrip('.')}] {sheet.about}\n{sheet}" for sheet in _sheets(findings, ENGLISH)]
    if instructions.strip():
        parts.insert(0, f"Instructions of this space:\n{instructions[:LONGEST_INSTRUCTIONS]}")
    turns: list[Turn] = [
        {"role": "system", "content": RULES},
        {"role": "user", "content": "\n\n".join([*parts, f"Question: {question}"])},
    ]
    reply = await session.complete(turns, MOST_TOKENS)
    draft = read_draft(reply.text)
    text = _REPEATED_PREFIX.sub(r"\1", _CITATION_OR_BULLET.sub("", draft.text))
    sentences = [sentence.strip() for sentence in _SENTENCE_END.split(text)]
    if reply.cut_off:
        sentences = sentences[:-1]

    sheets = _sheets(findings, draft.language)
    composer = Composer(sheets, _given(question, findings, sheets, instructions))
    kept = {}
    for sentence in sentences:
        kept.update(_filled(sentence, composer))
    kept = dict(list(kept.items())[:MOST_SENTENCES])
    if not any(kept.values()):
        return None
    return " ".join(f"{sentence} {citations}".strip() for sentence, citations in kept.items())


def listing(findings: Sequence[ResearchFinding]) -> str:
    """The report that code writes: a line for each finding that has a result."""
    lines = []
    for number, finding in enumerate(findings, 1):
        if finding.outcome.result:
            question = finding.question[:LONGEST_LISTED_QUESTION]
            answer = _whole_sentences(finding.outcome.text, LONGEST_LISTED_ANSWER)
            lines.append(f"{question} {answer} [{number}]")
    return "\n".join(lines)


def write_findings(findings: Sequence[ResearchFinding]) -> str:
    """The findings for a planner or a judge to read: each numbered question, with its result under it."""
    return "\n".join(
        f"[{number}] {finding.question}\n{_shown_to_model(finding.outcome)}"
        for number, finding in enumerate(findings, 1)
    )


def _shown_to_model(outcome: Outcome) -> str:
    if outcome.result is None:
        return "Not answered."
    if not outcome.result.rows or len(outcome.result.rows) > SHOWN_ROWS:
        return outcome.text
    return as_text(outcome.result.columns, outcome.result.rows)[:LONGEST_SHOWN_TABLE]


def _whole_sentences(text: str, longest: int) -> str:
    """The start of a text, never cut within a figure."""
    if len(text) <= longest:
        return text
    sentences, stop, _ = text[:longest].rpartition(". ")
    return f"{sentences}." if stop else f"{text[:longest].rpartition(' ')[0]}…"


def _sheets(findings: Sequence[ResearchFinding], language: str) -> list[Sheet]:
    return [
        Sheet(finding.outcome.result, language=language, prefix=f"{number}.", about=finding.question)
        for number, finding in enumerate(findings, 1)
        if finding.outcome.result
    ]


def _given(question: str, findings: Sequence[ResearchFinding], sheets: Sequence[Sheet], instructions: str) -> Given:
    """A report may repeat the numbers of its steps' questions that their queries used."""
    readings = " ".join(f"{finding.outcome.reading} {finding.conditions}" for finding in findings)
    names = " ".join(name.text for sheet in sheets for name in sheet.all_row_names())
    numbers = re.findall(r"(?<![\d.,])\d+", readings) + re.findall(r"(?<!\d)\d{4}(?!\d)", names)
    asked = " / ".join([question, *(finding.question for finding in findings)])
    return Given(asked, frozenset(map(float, numbers)), f"{instructions} {readings}")


def _filled(text: str, composer: Composer) -> dict[str, str]:
    """A sentence filled in, with its citations. One with no figure is the model's own reading, and cites nothing."""
    if not SHORTEST_SENTENCE <= len(text) <= LONGEST_SENTENCE or NOT_PROSE.search(text) or text.endswith((":", "?")):
        return {}
    try:
        sentences = [composer.fill(pieces) for pieces in composer.split(text)]
    except DoesNotHold:
        return {}
    return {each.text: "".join(f"[{sheet.prefix.rstrip('.')}]" for sheet in each.sheets) for each in sentences}
