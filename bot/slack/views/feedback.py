"""The short forms: Fix it, Request review, Comment and Delete."""

from bot.slack import forms
from bot.slack.blocks import Block, paragraph, quote, span
from bot.slack.ids import ActionId
from core.access import Actor
from core.conversations.answer_access import OpenedAnswer
from core.feedback.ratings import PROBLEMS

LONGEST_QUESTION = 500
RETRY = "retry"  # The option of the Fix it form that asks again.
WHAT_MANAGERS_SEE = (
    "The managers of {space} will be able to read this whole conversation, with its answers, SQL and results."
)
WHAT_IS_DELETED = (
    "Its questions, answers, stored results and files, feedback and review cards will be deleted, with my messages and "
    "files in Slack. People's own messages and files stay, and so does anything that was saved or scheduled from it. "
    "The audit trail keeps who ran which SQL and when, with no results. This cannot be undone."
)


def fix_form(opened: OpenedAnswer) -> Block:
    """Ask what is wrong with an answer, and whether to try again."""
    problems = {str(index): problem for index, problem in enumerate(PROBLEMS)}
    next_steps = {RETRY: "Submit and try again", "submit": "Just submit"}
    blocks = [
        quoted_question(opened.answer.question),
        forms.radio_buttons("problem", "What is wrong?", problems, optional=True),
        *forms.text("explanation", "In your own words", optional=True, hint="Such as: leave out cancelled orders."),
        forms.radio_buttons("then", "Then", next_steps, RETRY),
    ]
    return forms.form(ActionId.FIX, "Fix it", "Submit", blocks, answer=opened.answer.id)


def request_form(opened: OpenedAnswer) -> Block:
    """Say what a review lets managers see, and take a comment for them."""
    is_private = opened.conversation.private
    warning = WHAT_MANAGERS_SEE.format(space=opened.space.name)
    if is_private:
        warning = f"This conversation is private, and will stop being so. {warning}"
    blocks = [
        paragraph(span(warning, bold=is_private)),
        quoted_question(opened.answer.question),
        *forms.text("comment", "Comment", optional=True, hint="What looks wrong, or what did you expect?"),
    ]
    return forms.form(ActionId.REQUEST_REVIEW, "Request review", "Request review", blocks, answer=opened.answer.id)


def comment_form(opened: OpenedAnswer, actor: Actor, *, from_conversation: bool) -> Block:
    """Take a reviewer's comment or the asker's reply. If `from_conversation`, that view comes back afterwards."""
    answer = opened.answer
    if actor.id == answer.asker:
        title, hint = "Reply", "It goes in the thread, and to whoever is reviewing it."
    else:
        title, hint = "Comment", "It goes in the asker's thread."
    blocks = [quoted_question(answer.question), *forms.text("text", "Message", hint=hint)]
    return forms.form(ActionId.COMMENT, title, "Send", blocks, answer=answer.id, from_conversation=from_conversation)


def delete_form(opened: OpenedAnswer) -> Block:
    """Say what deleting a conversation does, and ask for confirmation."""
    blocks = [quoted_question(opened.conversation.title), paragraph(span(WHAT_IS_DELETED))]
    return forms.form(ActionId.DELETE, "Delete conversation?", "Delete", blocks, answer=opened.answer.id)


def quoted_question(question: str) -> Block:
    """The question that a form is about."""
    return quote(span(question, LONGEST_QUESTION))
