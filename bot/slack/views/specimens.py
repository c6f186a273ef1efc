"""One of each kind of block that Askwell sends, made by the real views, for Slack to validate."""

from bot.slack import blocks as b
from bot.slack.identity import Installation
from bot.slack.views.answer import answer_message
from bot.slack.views.home import ask_blocks, tabs
from bot.slack.views.runs import import_form
from bot.slack.views.teaching import entry_form
from core.access import Role, Visibility
from core.answers.outcome import Confidence, Outcome, Status
from core.answers.presenting.charts import choose_chart
from core.conversations.answer_message import AnswerMessage
from core.conversations.overview import Overview, PastConversation, SpaceCard
from core.conversations.records import Answer
from core.jobs.outbox import Destination
from core.spaces.entries import Entry, Topic
from core.spaces.provenance import Provenance
from core.spaces.samples import SampleQuestion
from core.sql.results import Heading, Kind, Result

QUESTION = "How many orders came from each of our regions?"


def specimens(me: Installation) -> dict[str, tuple[str, object]]:
    """By description: the argument of blocks.validate that takes it, and the payload."""
    samples = (SampleQuestion("sales", QUESTION),)

    def answer(rows: int) -> object:
        columns = Heading("region", Kind.TEXT), Heading("orders", Kind.INTEGER)
        result = Result(columns, tuple((f"Region {number}", number) for number in range(rows)))
        outcome = Outcome(
            Status.ANSWERED,
            "Text.",
            None,
            "SELECT 1",
            result,
            Confidence.VERIFIED,
            (),
            (),
            choose_chart(result),
            samples,
        )
        record = Answer(
            1, "", "sales", me.bot_user, QUESTION, None, True, 0, 0, 0, outcome, Provenance(None, Visibility())
        )
        return answer_message(AnswerMessage(record, repeat_question=True)).blocks

    past = PastConversation(1, "sales", QUESTION, 0, Destination("C0", "1.0"))
    overview = Overview((SpaceCard("sales", "Orders.", (), samples, Role.MANAGE),), None, (past,), 0, has_older=True)
    return {
        "an answer with a short table and a chart": ("blocks", answer(3)),
        "an answer with a paged table": ("blocks", answer(30)),
        "the Home tab": ("view", b.home([*tabs(overview, "ask", "sales"), *ask_blocks(overview, 0, (), me)])),
        "a form": ("view", entry_form(Entry(Topic.BENCHMARKS, {}), {"space": "sales", "old": None})),
        "the form for a file": ("view", import_form("sales")),
    }
