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
SHOWN_ROWS = 15
MOST_SENTENCES = 8
LONGEST_SENTENCE = 350
_CITATION = re.compile(r"\s*\[(\d+(?:\s*,\s*\d+)*)\]")
_SENTENCE = re.compile(r".+?(?:[.!?](?:\s*\[[\d, ]+\])*(?=\s|$)|。|$)", re.MULTILINE)


def _names(finding: Finding) -> set[str]:
    """The text values in a finding's result."""
    rows = finding.outcome.result.rows if finding.outcome.result else ()
    return {cell for row in rows for cell in row if isinstance(cell, str) and cell[:1].isalpha() and len(cell) > 2}


def _bears_out(finding: Finding, claim: str, all_names: set[str]) -> bool:
    result = finding.outcome.result
    if result is None:
        return False
    # "The South had 5" is not borne out by a query that knows nothing of the South.
    known = f"{finding.question} {finding.conditions} {' '.join(_names(finding))}".lower()
    if any(name.lower() in claim.lower() and name.lower() not in known for name in all_names):
        return False
    # Of a result that was cut short, the highest row may be among those left out.
    if result.truncated:
        return claim.strip(" .") in finding.outcome.text
    return supported(claim, result, finding.conditions, finding.question, partial=len(result.rows) > SHOWN_ROWS)


def write_findings(findings: Sequence[Finding]) -> str:
    def shown(outcome: Outcome) -> str:
        if outcome.result is None:
            return "Not answered."
        if not outcome.result.rows or len(outcome.result.rows) > SHOWN_ROWS:
            return outcome.text
        return as_text(outcome.result.columns, outcome.result.rows)[:1500]

    return "\n".join(f"[{n}] {each.question}\n{shown(each.outcome)}" for n, each in enumerate(findings, 1))


def listing(findings: Sequence[Finding]) -> str:
    """The report that code writes."""
    numbered = enumerate(findings, 1)
    return "\n".join(
        f"{each.question[:120]} {each.outcome.text[:160]} [{n}]" for n, each in numbered if each.outcome.result
    )


async def report(session: ModelSession, question: str, findings: Sequence[Finding]) -> str | None:
    """None when no figure in it holds, since what is left would be a conclusion that rests on nothing."""
    turns: list[Turn] = [
        {"role": "system", "content": RULES},
        {"role": "user", "content": f"{write_findings(findings)}\n\nQuestion: {question}"},
    ]
    reply = await session.complete(turns, 500)
    sentences = [each.strip(" -•*") for each in _SENTENCE.findall(plain(reply.text))][: -1 if reply.cut_off else None]
    kept = list(dict.fromkeys(filter(None, (_cited(each, findings) for each in sentences))))[:MOST_SENTENCES]
    return " ".join(kept) if any(map(_CITATION.search, kept)) else None


def _cited(sentence: str, findings: Sequence[Finding]) -> str | None:
    claim = re.sub(r"^\d+[.)]\s*|[$€£¥₹]", "", _CITATION.sub("", sentence)).strip()
    if not 10 <= len(claim) <= LONGEST_SENTENCE or re.search(r"```|\bSELECT\b| \| |[:?]$", claim):
        return None
    named = [int(number) for group in _CITATION.findall(sentence) for number in group.split(",")]
    candidates = sorted(range(1, len(findings) + 1), key=lambda n: n not in named)
    names = set[str]().union(*(_names(finding) for finding in findings))

    def source(part: str) -> int | None:
        return next((n for n in candidates if _bears_out(findings[n - 1], part, names)), None)

    if not any(figures(claim)):
        return claim if source(claim) else None  # The model's own reading, which cites nothing.
    # One sentence may draw on two queries, a whole clause from each.
    clauses = re.split(r"; |,? (?:and|while|but|against) ", claim)
    for parts in ([claim], clauses if all(any(figures(clause)) for clause in clauses) else []):
        if parts and all(sources := [source(part) for part in parts]):
            return f"{claim} " + "".join(f"[{n}]" for n in dict.fromkeys(sources))
    return None
