"""App Home: a person's spaces, sample questions and past conversations."""

from bot.slack import blocks as b
from bot.slack.blocks import Block
from bot.slack.identity import Installation
from bot.slack.ids import Do
from bot.slack.text import channel_link, escape
from bot.slack.views.answer import sample_buttons
from core.conversations.overview import Overview, SpaceCard

INTRODUCTION = "Ask me in a direct message, or mention me in a space's channel. Reply in the thread to follow up."
# What the spaces may take of a view's hundred blocks.
SPACE_BLOCKS = 75
MOST_SPACES = 15


def home_view(overview: Overview, installation: Installation) -> Block:
    cards = overview.spaces[:MOST_SPACES]
    blocks = [b.header("Your spaces"), b.note(INTRODUCTION)]
    for card in cards:
        blocks += _space(card, overview, most_samples=SPACE_BLOCKS // len(cards) - 3)
    if others := overview.spaces[MOST_SPACES:]:
        blocks.append(b.note(f"Also, with /askwell use: {', '.join(card.name for card in others)}"))
    return b.home([*blocks, *_conversations(overview, installation)])


def _space(card: SpaceCard, overview: Overview, most_samples: int) -> list[Block]:
    in_dms = card.name == overview.in_dms
    heading = b.mrkdwn(f"*{escape(card.name)}*\n{escape(card.description, 600)}".strip())
    where = [*map(channel_link, card.channels[:10]), *["your direct messages"] * in_dms]
    return [
        b.section(heading, None if in_dms else b.button("Use in DMs", Do.USE, card.name)),
        *([b.context(b.mrkdwn(f"Answers in {', '.join(where)}"))] if where else []),
        *sample_buttons(card.samples[: min(most_samples, 10)]),
        b.divider(),
    ]


def _conversations(overview: Overview, installation: Installation) -> list[Block]:
    blocks = [b.header("Your conversations")]
    for past in overview.conversations:
        title = b.link(installation.link(past.place.channel, past.place.thread or ""), past.title)
        blocks.append(b.paragraph(title, b.span(f"  ·  {past.space}  ·  "), b.moment(past.created_at)))
    if not overview.conversations:
        blocks.append(b.note("None yet. Try one of the questions above."))
    pages = [("Newer", overview.page - 1)] * (overview.page > 0) + [("Older", overview.page + 1)] * overview.has_older
    return blocks + b.actions(b.buttons(Do.HOME_PAGE, pages))
