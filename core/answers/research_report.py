"""The report of an investigation. A sentence stays only if a query's result bears it out, and then cites it."""

import asyncio
import re
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import Self

from core.answers.claims import supported
from core.answers.figures import figures
from core.answers.outcome import Outcome
from core.answers.prose import plain
from core.answers.shape import as_text
from core.errors import AskwellError
from core.llm import Budget, Model, Turn
from core.spaces.dataset import Dataset
from core.sql.clauses import filters
from core.sql.results import Result

RULES = """\
Write a report of three to six plain sentences that answers the question from the numbered findings, in its language.
Begin with the answer. End each sentence with the number of the finding behind it, like this [2].
Copy figures exactly as they are given, and do not calculate. Say so if the findings do not settle the question."""
SHOWN_ROWS = 15
MOST_SENTENCES = 10
_CITATION = re.compile(r"\s*\[(\d+(?:\s*,\s*\d+)*)\]")
_SENTENCE = re.compile(r".+?(?:[.!?](?:\s*\[[\d, ]+\])*(?=\s|$)|。|$)", re.MULTILINE)


@dataclass(frozen=True)
class Finding:
    question: str
    outcome: Outcome
    conditions: str = ""

    @classmethod
    def of(cls, question: str, outcome: Outcome, dataset: Dataset, most_rows: int) -> Self:
        if not outcome.result or not outcome.sql:
            return cls(question, replace(outcome, suggestions=()))
        whole = outcome.result
        kept = Result(whole.columns, whole.rows[:most_rows], whole.truncated or len(whole.rows) > most_rows)
        return cls(question, replace(outcome, result=kept, chart=None), " ".join(filters(dataset.check(outcome.sql))))

    def bears_out(self, claim: str) -> bool:
        result = self.outcome.result
        if result is None:
            return False
        partial = result.truncated or len(result.rows) > SHOWN_ROWS
        # Of a result that was cut short, the highest row may be among those left out.
        if result.truncated and claim.strip(" .") not in self.outcome.text:
            return False
        return result.truncated or supported(claim, result, self.conditions, self.question, partial=partial)


def write_findings(findings: Sequence[Finding]) -> str:
    def shown(outcome: Outcome) -> str:
        if outcome.result is None:
            return "Not answered."
        if not outcome.result.rows or len(outcome.result.rows) > SHOWN_ROWS:
            return outcome.text
        return as_text(outcome.result.columns, outcome.result.rows)[:1500]

    return "\n".join(f"[{n}] {each.question}\n{shown(each.outcome)}" for n, each in enumerate(findings, 1))


async def report(
    model: Model | None, budget: Budget, question: str, findings: Sequence[Finding], seconds: float
) -> str:
    turns: list[Turn] = [
        {"role": "system", "content": RULES},
        {"role": "user", "content": f"{write_findings(findings)}\n\nQuestion: {question}"},
    ]
    kept: list[str] = []
    with suppress(AskwellError, TimeoutError):
        if model:
            reply = await asyncio.wait_for(model.complete(turns, budget, 500), seconds)
            sentences = [each.strip(" -•*") for each in _SENTENCE.findall(plain(reply.text))]
            whole = sentences[: -1 if reply.cut_off else None]
            kept = list(dict.fromkeys(filter(None, (_cited(each, findings) for each in whole))))[:MOST_SENTENCES]
    # With its figures gone, what is left would be a conclusion that rests on nothing.
    if any(_CITATION.search(sentence) for sentence in kept):
        return " ".join(kept)
    return "\n".join(
        f"{each.question} {each.outcome.text} [{n}]" for n, each in enumerate(findings, 1) if each.outcome.result
    )


def _cited(sentence: str, findings: Sequence[Finding]) -> str | None:
    named = [int(number) for group in _CITATION.findall(sentence) for number in group.split(",")]
    claim = re.sub(r"^\d+[.)]\s*|[$€£¥₹]", "", _CITATION.sub("", sentence)).strip()
    if len(claim) < 10 or len(claim) > 400 or re.search(r"```|\bSELECT\b| \| |[:?]$", claim):
        return None
    has_figures = any(figures(claim))
    if not has_figures and not named:
        return claim if any(finding.bears_out(claim) for finding in findings) else None
    numbers = [n for n in named if 1 <= n <= len(findings)]
    candidates = [*numbers, *(range(1, len(findings) + 1) if has_figures else ())]
    # One sentence may draw on two queries, a clause from each.
    for parts in ([claim], re.split(r"[;,] | (?:and|while|but|against) ", claim)):
        sources = [next((n for n in candidates if findings[n - 1].bears_out(part)), None) for part in parts]
        if all(sources):
            return f"{claim} " + "".join(f"[{n}]" for n in dict.fromkeys(sources))
    return None
