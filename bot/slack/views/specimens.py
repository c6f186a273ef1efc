"""One of each kind of block that Askwell sends, made by the real views, for `askwell doctor` to have Slack validate."""

from typing import Literal, NamedTuple

from bot.slack.blocks import Block, home_view
from bot.slack.identity import Installation
from bot.slack.views.answer import answer_message
from bot.slack.views.home import Tab, ask_blocks, tabs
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
SAMPLES = (SampleQuestion("sales", QUESTION),)


class Specimen(NamedTuple):
    """A payload to validate, with the argument of `blocks.validate` that takes it."""

    description: str
    argument: Literal["blocks", "view"]
    payload: object


def specimens(installation: Installation) -> list[Specimen]:
    asker = installation.bot_user
    return [
        Specimen("an answer with a short table and a chart", "blocks", _answer_blocks(asker, row_count=3)),
        Specimen("an answer with a paged table", "blocks", _answer_blocks(asker, row_count=30)),
        Specimen("the Home tab", "view", _home(installation)),
        Specimen("a form", "view", entry_form(Entry(Topic.BENCHMARKS, {}), {"space": "sales", "old": None})),
        Specimen("the form for a file", "view", import_form("sales")),
    ]


def _answer_blocks(asker: str, row_count: int) -> list[Block]:
    columns = (Heading("region", Kind.TEXT), Heading("orders", Kind.INTEGER))
    result = Result(columns, tuple((f"Region {number}", number) for number in range(row_count)))
    outcome = Outcome(
        Status.ANSWERED,
        "Text.",
        sql="SELECT 1",
        result=result,
        confidence=Confidence.VERIFIED,
        chart=choose_chart(result),
        suggestions=SAMPLES,
    )
    answer = Answer(
        id=1,
        conversation="",
        space="sales",
        asker=asker,
        question=QUESTION,
        regenerates=None,
        finished=True,
        created_at=0,
        ran_at=0,
        tokens=0,
        outcome=outcome,
        provenance=Provenance(None, Visibility()),
    )
    return answer_message(AnswerMessage(answer, repeat_question=True)).blocks


def _home(installation: Installation) -> Block:
    space = SpaceCard("sales", "Orders.", channels=(), samples=SAMPLES, role=Role.MANAGE)
    past = PastConversation(1, "sales", QUESTION, 0, Destination("C0", "1.0"))
    overview = Overview((space,), in_dms=None, conversations=(past,), page=0, has_older=True)
    return home_view([*tabs(overview, Tab.ASK, "sales"), *ask_blocks(overview, 0, (), installation)])
