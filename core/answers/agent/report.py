"""The report of an investigation. A sentence stays only if a query's result bears it out, and then cites it."""

import re
from collections.abc import Sequence

from core.answers.agent.findings import Finding
from core.answers.outcome import Outcome
from core.answers.presenting.claims import supported
from core.answers.presenting.figures import figures
from core.answers.presenting.prose import plain
from core.answers.presenting.shape import as_text
from core.llm import ModelSession, Turn

RULES = """\
Write a report of three to six plain sentences that answers the question from the numbered findings, in its language.
Begin with the answer. End each sentence with the number of the finding behind it, like this [2].
Copy figures exactly as they are given, and do not calculate. Say so if the findings do not settle the question."""
SHOWN_ROWS = 15  # Of a longer result, the model gets code's sentence instead.
LONGEST_SHOWN_TABLE = 1500
MOST_TOKENS = 500
MOST_SENTENCES = 8
SHORTEST_SENTENCE = 10
LONGEST_SENTENCE = 350
SHORTEST_NAME = 3
LONGEST_LISTED_QUESTION = 120
LONGEST_LISTED_ANSWER = 160

_CITATION = re.compile(r"\s*\[(\d+(?:\s*,\s*\d+)*)\]")  # Such as [2] or [1, 3].
_SENTENCE = re.compile(r".+?(?:[.!?](?:\s*\[[\d, ]+\])*(?=\s|$)|。|$)", re.MULTILINE)
_LIST_NUMBER_OR_CURRENCY = re.compile(r"^\d+[.)]\s*|[$€£¥₹]")
_NOT_A_STATEMENT = re.compile(r"```|\bSELECT\b| \| |[:?]$")  # Code, a table's row, a heading or a question.
_BETWEEN_CLAUSES = re.compile(r"; |,? (?:and|while|but|against) ")


async def report(session: ModelSession, question: str, findings: Sequence[Finding]) -> str | None:
    """Have the model write the report, and keep the sentences that the findings bear out.

    None when no figure in it holds, since what is left would be a conclusion that rests on nothing.
    """
    turns: list[Turn] = [
        {"role": "system", "content": RULES},
        {"role": "user", "content": f"{write_findings(findings)}\n\nQuestion: {question}"},
    ]
    reply = await session.complete(turns, MOST_TOKENS)
    sentences = [sentence.strip(" -•*") for sentence in _SENTENCE.findall(plain(reply.text))]
    if reply.cut_off:
        sentences = sentences[:-1]
    kept: list[str] = []
    for sentence in sentences:
        cited = _with_citations(sentence, findings)
        if cited and cited not in kept:
            kept.append(cited)
    kept = kept[:MOST_SENTENCES]
    if not any(_CITATION.search(sentence) for sentence in kept):
        return None
    return " ".join(kept)


def listing(findings: Sequence[Finding]) -> str:
    """The report that code writes: a line for each finding that has a result."""
    lines = []
    for number, finding in enumerate(findings, 1):
        if finding.outcome.result:
            question = finding.question[:LONGEST_LISTED_QUESTION]
            answer = finding.outcome.text[:LONGEST_LISTED_ANSWER]
            lines.append(f"{question} {answer} [{number}]")
    return "\n".join(lines)


def write_findings(findings: Sequence[Finding]) -> str:
    """The findings for a model to read: each numbered question, with its result under it."""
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


def _with_citations(sentence: str, findings: Sequence[Finding]) -> str | None:
    """The sentence, citing the findings that bear it out, whichever the model cited. None if none does.

    "The North sold 120. [1]" becomes "The North sold 120. [2]" if only the second result has that figure.
    """
    claim = _LIST_NUMBER_OR_CURRENCY.sub("", _CITATION.sub("", sentence)).strip()
    if not SHORTEST_SENTENCE <= len(claim) <= LONGEST_SENTENCE or _NOT_A_STATEMENT.search(claim):
        return None
    cited = [int(number) for group in _CITATION.findall(sentence) for number in group.split(",")]
    source = _source_of(claim, findings, cited)
    if not any(figures(claim)):
        return claim if source else None  # The model's own reading, which cites nothing.
    if source:
        return f"{claim} [{source}]"

    # One sentence may draw on two queries, a whole clause from each.
    clauses = _BETWEEN_CLAUSES.split(claim)
    if not all(any(figures(clause)) for clause in clauses):
        return None
    sources = [_source_of(clause, findings, cited) for clause in clauses]
    if not all(sources):
        return None
    citations = "".join(f"[{number}]" for number in dict.fromkeys(sources))
    return f"{claim} {citations}"


def _source_of(claim: str, findings: Sequence[Finding], cited: list[int]) -> int | None:
    """The number of a finding that bears a claim out. Those that the model cited are tried first."""
    all_names = {name for finding in findings for name in _names_in(finding)}
    by_number = dict(enumerate(findings, 1))
    for number in sorted(by_number, key=lambda number: number not in cited):
        if _bears_out(by_number[number], claim, all_names):
            return number
    return None


def _bears_out(finding: Finding, claim: str, all_names: set[str]) -> bool:
    result = finding.outcome.result
    if result is None:
        return False
    # "The South had 5" is not borne out by a query that knows nothing of the South.
    known = f"{finding.question} {finding.conditions} {' '.join(_names_in(finding))}".lower()
    if any(name.lower() in claim.lower() and name.lower() not in known for name in all_names):
        return False
    # Of a result that was cut short, the highest row may be among those left out.
    if result.truncated:
        return claim.strip(" .") in finding.outcome.text
    return supported(claim, result, finding.conditions, finding.question, partial=len(result.rows) > SHOWN_ROWS)


def _names_in(finding: Finding) -> set[str]:
    """The values in a finding's result that read as names, such as "South"."""
    if not finding.outcome.result:
        return set()
    texts = {cell for row in finding.outcome.result.rows for cell in row if isinstance(cell, str)}
    return {text for text in texts if text[:1].isalpha() and len(text) >= SHORTEST_NAME}
