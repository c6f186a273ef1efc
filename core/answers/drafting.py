"""Gets a query from the model, mends and checks it, and asks again while there is something precise to say."""

import re
import zlib
from dataclasses import dataclass, replace

from core.answers.outcome import Failure, Outcome, Request, Status
from core.answers.presenting.facts import contents
from core.answers.presenting.prose import plain
from core.answers.prompting.context import Context
from core.answers.prompting.prompt import correction
from core.answers.prompting.replies import Intent, Reading, read_reply
from core.answers.running import QueryRunner
from core.answers.trying import try_query
from core.answers.work import Work
from core.errors import AskwellError, FailureCode
from core.llm import Turn
from core.words import COMMON_WORDS, terms, words

NOT_HERE = "This space's data cannot answer that."
MOST_ATTEMPTS = 3
SQL_TOKENS = 400  # and three times as many for each reply that needs more


@dataclass(frozen=True)
class Draft:
    outcome: Outcome
    problem: str = ""  # what the model should mend


@dataclass
class Drafting:
    """Gets one question's query from the model."""

    work: Work
    runner: QueryRunner
    context: Context

    @property
    def request(self) -> Request:
        return self.work.request

    async def outcome(self, turns: list[Turn]) -> Outcome:
        best, problems, cap = _unreadable(cut_off=True).outcome, set(), SQL_TOKENS
        for _ in range(MOST_ATTEMPTS):
            try:
                reply = await self.work.session.complete(turns, cap)
            except AskwellError as error:
                if best.result:
                    return replace(best, failure=Failure.of(error))
                raise
            if reply.cut_off and not _runs_away(reply.text, self.request.all_said):
                cap *= 3
                continue
            reading = read_reply(reply.text, self.context.dataset.grant.dialect)
            if reply.cut_off or reading.intent is Intent.UNREADABLE:
                attempt = _unreadable(reply.cut_off)
            elif self._answers_from_memory(reading, turns):
                attempt = Draft(Outcome(Status.DECLINED, NOT_HERE), "That figure must come from a query.")
            elif reading.intent is not Intent.SQL:
                return best if best.result else self._without_query(reading, turns)
            else:
                self.work.observer.step("Running the query")
                tried = await try_query(reading.text, self.request, self.context, self.runner)
                attempt = Draft(tried.outcome, " ".join(tried.feedback))
            if not best.result or (attempt.outcome.result and len(attempt.outcome.doubts) <= len(best.doubts)):
                best = attempt.outcome
            if not attempt.problem or attempt.problem in problems:
                break
            problems.add(attempt.problem)
            self.work.observer.step("Correcting the query")
            # Shown its own loop, a model takes it up again.
            shown = "" if reply.cut_off else reply.text
            turns = [*turns, *correction(shown, attempt.problem, self.request.question)]
        return best

    def _is_grounded(self, text: str, turns: list[Turn]) -> bool:
        """No query ran, so a figure that the model was not told is one that it made up."""
        told = re.findall(r"\d+", f"{turns[0]['content']} {self.request.all_asked}")
        return set(told).issuperset(re.findall(r"\d+", text))

    def _answers_from_memory(self, reading: Reading, turns: list[Turn]) -> bool:
        asks_figure = re.match(r"how (many|much)\b(?! (tables|columns))", self.request.question.lower())
        return bool(asks_figure) and reading.intent is Intent.ABOUT and not self._is_grounded(reading.text, turns)

    def _without_query(self, reading: Reading, turns: list[Turn]) -> Outcome:
        text, request = plain(reading.text), self.request
        grounded = text if self._is_grounded(text, turns) else ""
        match reading.intent:
            case Intent.CHAT if request.overheard:
                return Outcome(Status.IGNORED)
            case Intent.CLARIFY:
                # A statement under this label would be an answer with no query behind it.
                questions = " ".join(re.findall(r"(?:[^.!?？。]|\.(?=\S))+[?？]", text))
                if not questions:
                    return Outcome(Status.DECLINED, "I could not tell what to look up for that. Try rewording it.")
                return Outcome(Status.CLARIFY, grounded or " ".join(questions.split()))
            case Intent.DECLINE:
                return Outcome(Status.DECLINED, grounded or NOT_HERE)
        # Asked in English of something else entirely, a model may lecture on it under this label.
        about = terms(request.question, text)
        is_english = len(COMMON_WORDS.intersection(words(request.question))) > 2
        if is_english and not about & (self.context.terms | self.context.guidance | {"data", "table", "space"}):
            return Outcome(Status.DECLINED, NOT_HERE)
        return Outcome(Status.ANSWERED, "\n\n".join(filter(None, [grounded, contents(self.context.dataset)])))


def _unreadable(cut_off: bool) -> Draft:
    cause = "was cut off before its query ended" if cut_off else "held no query"
    outcome = Outcome.failed(FailureCode.UNREADABLE_REPLY, f"The model's reply {cause}. Try rewording the question.")
    return Draft(outcome, "Your reply was cut off. Be brief." if cut_off else "That is not a query.")


def _runs_away(reply: str, asked: str) -> bool:
    """A model that repeats itself, or reels off a list of its own, would fill any cap."""
    reel = re.search(r"(?:'([^']*)',\s*){30}[^,]*$", reply[-1000:])
    packs_tight = len(zlib.compress(reply.encode(errors="replace"))) * 5 < len(reply)  # far tighter than real SQL
    return packs_tight or reply.count(reply[-50:]) > 2 or bool(reel and reel[1] not in asked)
