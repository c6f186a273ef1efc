"""The short forms: Fix it, Request review, Comment and Delete."""

from bot.slack import blocks as b
from bot.slack import forms
from bot.slack.blocks import Block
from bot.slack.ids import Do
from core.access import Actor
from core.conversations.answer_access import OpenedAnswer
from core.feedback.ratings import PROBLEMS

SHARING = "The managers of {} will be able to read this whole conversation, with its answers, SQL and results."
DELETING = (
    "Its questions, answers, stored results and files, feedback and review cards will be deleted, with my messages and "
    "files in Slack. People's own messages and files stay, and so does anything that was saved or scheduled from it. "
    "The audit trail keeps who ran which SQL and when, with no results. This cannot be undone."
)


def fix_form(seen: OpenedAnswer) -> Block:
    problems = {str(index): problem for index, problem in enumerate(PROBLEMS)}
    then = {"retry": "Submit and try again", "submit": "Just submit"}
    blocks = [
        _quote(seen.answer.question),
        forms.choices("problem", "What is wrong?", "radio_buttons", problems, optional=True),
        *forms.text("explanation", "In your own words", optional=True, hint="Such as: leave out cancelled orders."),
        forms.choices("then", "Then", "radio_buttons", then, ["retry"]),
    ]
    return forms.form(Do.FIX, "Fix it", "Submit", blocks, answer=seen.answer.id)


def request_form(seen: OpenedAnswer) -> Block:
    upload_reader = "This conversation is private, and will stop being so. " * seen.conversation.private
    blocks = [
        b.paragraph(b.span(upload_reader + SHARING.format(seen.space.name), bold=seen.conversation.private)),
        _quote(seen.answer.question),
        *forms.text("comment", "Comment", optional=True, hint="What looks wrong, or what did you expect?"),
    ]
    return forms.form(Do.REQUEST_REVIEW, "Request review", "Request review", blocks, answer=seen.answer.id)


def comment_form(seen: OpenedAnswer, actor: Actor, *, from_conversation: bool) -> Block:
    is_asker = actor.id == seen.answer.asker
    hint = "It goes in the thread, and to whoever is reviewing it." if is_asker else "It goes in the asker's thread."
    blocks = [_quote(seen.answer.question), *forms.text("text", "Message", hint=hint)]
    title = "Reply" if is_asker else "Comment"
    return forms.form(Do.COMMENT, title, "Send", blocks, answer=seen.answer.id, from_conversation=from_conversation)


def delete_form(seen: OpenedAnswer) -> Block:
    blocks = [_quote(seen.conversation.title), b.paragraph(b.span(DELETING))]
    return forms.form(Do.DELETE, "Delete conversation?", "Delete", blocks, answer=seen.answer.id)


def _quote(question: str) -> Block:
    return b.paragraph(b.span(question, 500), quoted=True)
