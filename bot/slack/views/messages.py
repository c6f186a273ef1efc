"""Which view shows which content, and the short ones: notices, the welcome, and the choice of a space."""

from bot.slack.blocks import (
    MOST_OPTIONS,
    Block,
    RenderedMessage,
    action_rows,
    button,
    mrkdwn,
    note,
    page_labels,
    paragraph,
    plain_text,
    section,
    select,
    span,
)
from bot.slack.identity import Installation
from bot.slack.ids import ActionId
from bot.slack.text import escape, mention
from bot.slack.views.answer import answer_message, withheld_message
from bot.slack.views.card import card_message, feedback_message
from bot.slack.views.curator import proposal_message, report_message
from bot.slack.views.digest import digest_message
from bot.slack.views.runs import run_message
from bot.slack.views.samples import MOST_SUGGESTIONS, sample_blocks
from core.benchmarks.evaluations import RunMessage
from core.conversations.answer_message import AnswerMessage, WithheldAnswer
from core.conversations.intake import SpaceChoice
from core.conversations.welcome import Welcome
from core.curator.proposal import Proposal
from core.curator.report import AnalysisReport
from core.feedback.comments import FeedbackNotice
from core.feedback.reviews import Card
from core.jobs.outbox import Notice
from core.monitoring.digest import Digest
from core.phrases import shortened

MOST_PEOPLE_TO_ASK = 5
LONGEST_NOTICE = 2000
LONGEST_DESCRIPTION = 1000
MOST_SPACE_BUTTONS = 25
LONGEST_LIST_OF_SPACES = 3000


def render(content: object, installation: Installation) -> RenderedMessage:
    """Lay out whatever the outbox has to send."""
    match content:
        case AnswerMessage():
            return answer_message(content)
        case WithheldAnswer():
            return withheld_message(content)
        case Notice():
            return notice_message(content)
        case Welcome():
            return welcome_message(content)
        case SpaceChoice():
            return space_choice(content)
        case Card():
            return card_message(content, installation)
        case FeedbackNotice():
            return feedback_message(content)
        case Digest():
            return digest_message(content)
        case AnalysisReport():
            return report_message(content)
        case Proposal():
            return proposal_message(content)
        case RunMessage():
            return run_message(content)
    raise TypeError(f"There is no view of {type(content).__name__}.")


def notice_message(notice: Notice) -> RenderedMessage:
    """A short text, followed by whom to ask if it is a refusal."""
    markup = escape(notice.text, LONGEST_NOTICE)
    plain = notice.text
    if people := notice.whom_to_ask[:MOST_PEOPLE_TO_ASK]:
        markup += f" Ask {' or '.join(map(mention, people))}."
        plain += f" Ask {' or '.join(people)}."
    return RenderedMessage([section(mrkdwn(markup))], notice.text, plain)


def welcome_message(welcome: Welcome) -> RenderedMessage:
    """Introduce a space, with some questions to try."""
    about = f": {welcome.description}" if welcome.description else "."
    blocks = [paragraph(span("Ask me about "), span(welcome.space, bold=True), span(about, LONGEST_DESCRIPTION))]
    samples = welcome.samples[:MOST_SUGGESTIONS]
    if samples:
        blocks += [note("For example:"), *sample_blocks(samples)]
    summary = f"Ask me about {welcome.space}."
    bullets = [f"• {sample.text}" for sample in samples]
    return RenderedMessage(blocks, summary, "\n".join([summary, *bullets]))


def space_choice(choice: SpaceChoice) -> RenderedMessage:
    """Ask which space a question is about, or say which was chosen."""
    if choice.chosen:
        text = f"I will use {choice.chosen} for you from now on. Change it with /askwell use."
        return RenderedMessage([note(text)], text)
    question = "Which space is that about?"
    blocks = [section(plain_text(question)), *action_rows(_space_controls(choice))]
    names = shortened(", ".join(choice.spaces), LONGEST_LIST_OF_SPACES)
    return RenderedMessage(blocks, question, f"{question} Choose with /askwell use, then ask again: {names}")


def _space_controls(choice: SpaceChoice) -> list[Block]:
    """Buttons for a few spaces, and a select for many. For more than that holds, another select turns its pages."""
    key = choice.question_key
    if len(choice.spaces) <= MOST_SPACE_BUTTONS:
        return [button(name, ActionId.CHOOSE, f"{name}:{key}") for name in choice.spaces]
    on_page = choice.spaces[choice.start : choice.start + MOST_OPTIONS]
    spaces = select(ActionId.CHOOSE, {f"{name}:{key}": name for name in on_page}, None, "Choose a space")
    if len(choice.spaces) <= MOST_OPTIONS:
        return [spaces]
    pages = {f"{start}:{key}": label for start, label in page_labels(choice.spaces, MOST_OPTIONS).items()}
    return [select(ActionId.OTHER_SPACES, pages, f"{choice.start}:{key}", "Other spaces"), spaces]
