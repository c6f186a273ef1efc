"""Which view shows which content, and the short ones: notices, the welcome, and the choice of a space."""

from bot.slack import blocks as b
from bot.slack.blocks import Block, Rendered
from bot.slack.identity import Installation
from bot.slack.ids import Do
from bot.slack.text import escape, principal
from bot.slack.views.answer import MOST_SUGGESTIONS, answer_message, sample_buttons, withheld_message
from bot.slack.views.card import card_message, remark_message
from bot.slack.views.curator import proposal_message, report_message
from bot.slack.views.digest import digest_message
from bot.slack.views.runs import run_message
from core.benchmarks.evaluations import RunMessage
from core.conversations.answer_message import AnswerMessage, WithheldAnswer
from core.conversations.intake import SpaceChoice
from core.conversations.welcome import Welcome
from core.curator.analyses import Report
from core.curator.proposals import Proposal
from core.feedback.comments import FeedbackNotice
from core.feedback.reviews import Card
from core.jobs.outbox import Notice
from core.monitoring.digest import Digest
from core.phrases import shortened

MOST_NAMED = 5
MOST_SPACE_BUTTONS = 25
LONGEST_LISTING = 3000


def render(content: object, installation: Installation) -> Rendered:
    match content:
        case AnswerMessage():
            return answer_message(content)
        case WithheldAnswer():
            return withheld_message(content)
        case Notice():
            return notice(content)
        case Welcome():
            return welcome(content)
        case SpaceChoice():
            return space_choice(content)
        case Card():
            return card_message(content, installation)
        case FeedbackNotice():
            return remark_message(content)
        case Digest():
            return digest_message(content)
        case Report():
            return report_message(content)
        case Proposal():
            return proposal_message(content)
        case RunMessage():
            return run_message(content)
    raise TypeError(f"There is no view of {type(content).__name__}.")


def notice(content: Notice) -> Rendered:
    named = content.whom_to_ask[:MOST_NAMED]
    markup = escape(content.text, 2000) + (f" Ask {' or '.join(map(principal, named))}." if named else "")
    plain = content.text + (f" Ask {' or '.join(named)}." if named else "")
    return Rendered([b.section(b.mrkdwn(markup))], content.text, plain)


def welcome(content: Welcome) -> Rendered:
    about = f": {content.description}" if content.description else "."
    samples = content.samples[:MOST_SUGGESTIONS]
    blocks = [
        b.paragraph(b.span("Ask me about "), b.span(content.space, bold=True), b.span(about, 1000)),
        *([b.note("For example:"), *sample_buttons(samples)] if samples else []),
    ]
    summary = f"Ask me about {content.space}."
    return Rendered(blocks, summary, "\n".join([summary, *(f"• {sample.text}" for sample in samples)]))


def space_choice(content: SpaceChoice) -> Rendered:
    if content.chosen:
        text = f"I will use {content.chosen} for you from now on. Change it with /askwell use."
        return Rendered([b.note(text)], text)
    question = "Which space is that about?"
    names = shortened(", ".join(content.spaces), LONGEST_LISTING)
    plain = f"{question} Choose with /askwell use, then ask again: {names}"
    return Rendered([b.section(b.plain_text(question)), *b.actions(_space_controls(content))], question, plain)


def _space_controls(content: SpaceChoice) -> list[Block]:
    """Buttons for a few spaces, a menu for many, and for more than a menu holds, another to choose which it lists."""
    key = content.question_key
    if len(content.spaces) <= MOST_SPACE_BUTTONS:
        return b.buttons(Do.CHOOSE, [(name, f"{name}:{key}") for name in content.spaces])
    listed = content.spaces[content.start : content.start + b.MOST_OPTIONS]
    spaces = b.select(Do.CHOOSE, {f"{name}:{key}": name for name in listed}, None, "Choose a space")
    if len(content.spaces) <= b.MOST_OPTIONS:
        return [spaces]
    pages = {f"{at}:{key}": label for at, label in b.page_labels(content.spaces, b.MOST_OPTIONS).items()}
    return [b.select(Do.OTHER_SPACES, pages, f"{content.start}:{key}", "Other spaces"), spaces]
