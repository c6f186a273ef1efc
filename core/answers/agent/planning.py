"""Asks the model which questions an investigation should ask."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import date

from core.answers.agent.findings import ResearchFinding
from core.answers.agent.report import write_findings
from core.llm import ModelSession, Reply, Turn

PLANNER = "You are a data analyst. You look into things by asking simple questions of these tables, in words, not SQL."
PLAN = """\
To look into: {question}
List up to {steps} such questions, one a line, in its language. Each must stand alone and name its period. \
First measure the thing itself, then break it down to find where it comes from."""
NEXT = """\
To look into: {question}
Found so far:
{findings}
Still planned: {planned}
Reply with the one question to ask next, which may go deeper than the plan, or with DONE if that is enough."""
# About other data, so that it shows the form and suggests no answer.
EXAMPLE: list[Turn] = [
    {"role": "user", "content": PLAN.format(question="Why did late flights rise in October?", steps=3)},
    {
        "role": "assistant",
        "content": "1. How many late flights were there in each of the last 12 months?\n"
        "2. How many late flights were there in October, by cause?\n"
        "3. How many late flights were there in October, by airport?",
    },
]
REPLY_TOKENS = 250
_DONE = re.compile(r"\W*DONE\b")
_CODE_BLOCK = re.compile(r"```.*?(```|\Z)", re.DOTALL)
_LINE = re.compile(r"\s*(?P<bullet>\d+[.)]|[-*•])?[\s*]*(?:\w+:\s+)?(?P<text>.{8,300}?)[\s*]*$")
_SQL_OR_HEADING = re.compile(r"\b(SELECT|FROM)\b|:$")


@dataclass
class Planner:
    """Plans the investigation of one question."""

    session: ModelSession
    question: str
    schema: str
    today: date

    async def plan(self, most_steps: int) -> list[str]:
        """The questions to begin with."""
        return await self._ask(PLAN.format(question=self.question, steps=most_steps)) or []

    async def next_steps(self, findings: Sequence[ResearchFinding], planned: Sequence[str]) -> list[str] | None:
        """What to ask next, or None when the model says that it has found enough."""
        still_planned = "; ".join(planned) or "nothing"
        task = NEXT.format(question=self.question, findings=write_findings(findings), planned=still_planned)
        return await self._ask(task)

    async def _ask(self, task: str) -> list[str] | None:
        turns: list[Turn] = [
            {"role": "system", "content": f"{PLANNER}\n\n{self.schema}\n\nToday is {self.today}."},
            *EXAMPLE,
            {"role": "user", "content": task},
        ]
        reply = await self.session.complete(turns, REPLY_TOKENS)
        return None if _DONE.match(reply.text) else _questions_in(reply)


def _questions_in(reply: Reply) -> list[str]:
    """The lines of a reply that are listed, or that end in a question mark."""
    lines = _CODE_BLOCK.sub("", reply.text).splitlines()
    if reply.cut_off:
        lines = lines[:-1]
    questions = []
    for line in filter(None, map(_LINE.match, lines)):
        is_question = line["bullet"] or line["text"].endswith(("?", "？"))
        if is_question and not _SQL_OR_HEADING.search(line["text"]):
            questions.append(line["text"])
    return list(dict.fromkeys(questions))
