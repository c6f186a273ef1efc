"""Sample questions, as buttons that ask them."""

from collections.abc import Sequence

from bot.slack.blocks import Block, action_rows, button, plain_text, section
from bot.slack.ids import ActionId
from core.spaces.samples import SampleQuestion

MOST_SUGGESTIONS = 5  # In one message.
LONGEST_QUESTION_ON_BUTTON = 30  # Slack's clients cut a longer label short.
LONGEST_QUESTION = 250


def sample_blocks(samples: Sequence[SampleQuestion]) -> list[Block]:
    """A row of buttons if every question is short, and otherwise a line for each with an Ask button."""
    if all(len(sample.text) <= LONGEST_QUESTION_ON_BUTTON for sample in samples):
        return action_rows([button(sample.text, ActionId.SAMPLE, sample.id) for sample in samples])
    return [
        section(plain_text(sample.text, LONGEST_QUESTION), button("Ask", ActionId.SAMPLE, sample.id))
        for sample in samples
    ]
