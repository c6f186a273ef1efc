"""A scripted model for agent mode."""

from core.answers.agent.planning import PLANNER
from core.answers.agent.report import RULES
from core.benchmarks import judge
from scripts.testbed.fakes.model import prompt_of
from scripts.testbed.harness import BY_REGION, COUNT

WHY = "Why is revenue uneven?"
STEPS = {
    "What is revenue by region?": BY_REGION,
    "How many orders are there?": COUNT,
    "How many orders did São Paulo place?": f"{COUNT} WHERE customer_id = 3",
}
REPORT = "São Paulo brings in the most, at {1.B1}. That comes from {2.A1} order."


class Analyst:
    """Plans two steps, then leaves its plan for a question that the first result suggests."""

    def __init__(self, report=REPORT, verdict="REASON: It names São Paulo.\nVERDICT: PASS", **steps):
        self.report, self.verdict, self.steps = report, verdict, STEPS | steps

    def __call__(self, body):
        prompt, last = prompt_of(body), body["messages"][-1]["content"]
        if judge.RULES in prompt:
            return self.verdict
        if RULES in prompt:
            return self.report
        if PLANNER not in prompt:
            return next((sql for question, sql in self.steps.items() if question in last), COUNT)
        if "Found so far" not in last:
            return "Here is my plan:\n1. What is revenue by region?\n2. How many orders are there?"
        return "DONE" if "[2]" in last else "How many orders did São Paulo place?" if "São Paulo" in last else "Hm"
