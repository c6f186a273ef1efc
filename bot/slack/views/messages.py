"""The short messages: notices, the welcome, and the choice of a space."""

from bot.slack import blocks as b
from bot.slack.blocks import Rendered
from bot.slack.ids import Do
from bot.slack.text import escape, principal
from bot.slack.views.answer import MOST_SUGGESTIONS, answer_message, sample_buttons
from core.conversations.asking import AnswerMessage
from core.conversations.intake import SpaceChoice, Welcome
from core.jobs.outbox import Notice

MOST_NAMED = 5
HELP = """\
*Ask about your data in plain words.*
• Mention me in a space's channel, or send me a direct message.
• Reply in the thread to follow up: "only 2025", "now by region".
• `/askwell ask QUESTION` asks from anywhere.
• `/askwell use SPACE` changes the space that I use for you here.
My Home tab has your spaces, sample questions and past conversations."""


def render(content: object) -> Rendered:
    match content:
        case AnswerMessage():
            return answer_message(content)
        case Notice():
            return notice(content)
        case Welcome():
            return welcome(content)
        case SpaceChoice():
            return space_choice(content)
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
    choices = b.buttons(Do.CHOOSE, [(name, f"{name}:{content.said_key}") for name in content.spaces[:100]])
    plain = f"{question} Choose with /askwell use, then ask again: {', '.join(content.spaces)}"
    return Rendered([b.section(b.plain_text(question)), *b.actions(choices)], question, plain)
