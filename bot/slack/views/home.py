"""App Home's tabs, and the first of them: a person's spaces, requests and conversations."""

import json
from collections.abc import Mapping, Sequence
from enum import StrEnum
from typing import Any

from bot.slack.blocks import (
    MOST_OPTIONS,
    Block,
    action_rows,
    button,
    context,
    divider,
    header,
    menu_item,
    mrkdwn,
    note,
    overflow_menu,
    page_labels,
    section,
    select,
)
from bot.slack.identity import Installation
from bot.slack.ids import ActionId
from bot.slack.text import DOT, channel_link, escape, escape_line, local_time
from bot.slack.views.card import request_label
from bot.slack.views.samples import sample_blocks
from core.access import Role
from core.conversations.overview import Overview, SpaceCard
from core.jobs.outbox import Destination
from core.monitoring.activity import MyRequest
from core.phrases import counted

INTRODUCTION = "Ask me in a direct message, or mention me in a space's channel. Reply in the thread to follow up."

SPACES_PAGE = 14
BLOCKS_FOR_SPACES = 70  # What the spaces may take of a view's hundred blocks.
BLOCKS_AROUND_SAMPLES = 3  # A space's heading, its channels and a divider.
MOST_SAMPLES = 10
MOST_CHANNELS = 10
LONGEST_DESCRIPTION = 600
LONGEST_LINK = 150


class Tab(StrEnum):
    """The tabs, from left to right. Views that are already in Slack hold these values."""

    ASK = "ask"
    SCHEDULED = "scheduled"
    ACTIVITY = "activity"
    TEACH = "teach"
    BENCHMARKS = "benchmarks"
    DIGEST = "digest"


# A person sees a tab if they have this role in any space.
ROLE_FOR_TAB = {
    Tab.ASK: Role.ASK,
    Tab.SCHEDULED: Role.ASK,
    Tab.ACTIVITY: Role.EDIT,
    Tab.TEACH: Role.EDIT,
    Tab.BENCHMARKS: Role.EDIT,
    Tab.DIGEST: Role.MANAGE,
}


def home_button(label: str, style: str | None = None, **changes: object) -> Block:
    """A button that shows Home again with some of its state changed, such as `home_button("Older", page=1)`."""
    return button(label, ActionId.HOME, json.dumps(changes), style)


def filter_id(key: str) -> str:
    """The action id of a select that sets one key of Home's state."""
    return f"{ActionId.HOME_FILTER}:{key}"


# The tabs


def choose_tab(overview: Overview, state: Mapping[str, Any]) -> tuple[Tab, str]:
    """The tab and the space that were last looked at, as far as the person may still see them.

    The space is empty for someone who edits none.
    """
    tab = Tab(state["tab"]) if state.get("tab") in _open_tabs(overview) else Tab.ASK
    names = _spaces_to_pick(overview, tab)
    if state.get("space") in names:
        return tab, state["space"]
    return tab, names[0] if names else ""


def tabs(overview: Overview, current: Tab, space: str) -> list[Block]:
    """The row of tabs at the top, with the Access button and the choice of a space."""
    controls = []
    for tab in _open_tabs(overview):
        style = "primary" if tab == current else None
        controls.append(home_button(tab.title(), style, tab=tab))
    if space in _spaces_with_role(overview, Role.MANAGE):
        controls.append(button("Access", ActionId.ACCESS, space))
    names = _spaces_to_pick(overview, current)
    if len(names) > 1:
        controls += _space_selects(names, space)
    return [*action_rows(controls), divider()]


def _open_tabs(overview: Overview) -> list[Tab]:
    return [tab for tab in Tab if _spaces_with_role(overview, ROLE_FOR_TAB[tab])]


def _spaces_to_pick(overview: Overview, tab: Tab) -> list[str]:
    """The spaces that may be picked on a tab. Only editors pick one, since an asker's tabs cover all their spaces."""
    return _spaces_with_role(overview, max(ROLE_FOR_TAB[tab], Role.EDIT))


def _spaces_with_role(overview: Overview, role: Role) -> list[str]:
    return [card.name for card in overview.spaces if card.role and card.role >= role]


def _space_selects(names: list[str], current: str) -> list[Block]:
    """A select of spaces. For more than it holds, another before it goes to the first space of each page."""
    start = names.index(current) // MOST_OPTIONS * MOST_OPTIONS
    on_page = {name: name for name in names[start : start + MOST_OPTIONS]}
    spaces = select(filter_id("space"), on_page, current, "Space")
    if len(names) <= MOST_OPTIONS:
        return [spaces]
    pages = {names[first]: label for first, label in page_labels(names, MOST_OPTIONS).items()}
    return [select(filter_id("space"), pages, names[start], "Other spaces"), spaces]


# The Ask tab


def ask_blocks(
    overview: Overview, spaces_from: int, requests: Sequence[MyRequest], installation: Installation
) -> list[Block]:
    """The tab's contents. `spaces_from` is the position of the first space on show."""
    return [
        *_your_spaces(overview, spaces_from),
        *_your_requests(requests, installation),
        *_your_conversations(overview, installation),
    ]


def _your_spaces(overview: Overview, start: int) -> list[Block]:
    if start >= len(overview.spaces):  # Some have gone since this page was chosen.
        start = 0
    blocks = [header("Your spaces"), note(INTRODUCTION)]
    blocks += _space_pager([card.name for card in overview.spaces], start)
    cards = overview.spaces[start : start + SPACES_PAGE]
    for card in cards:
        room_for_samples = BLOCKS_FOR_SPACES // len(cards) - BLOCKS_AROUND_SAMPLES
        blocks += _space_blocks(card, min(room_for_samples, MOST_SAMPLES), in_dms=card.name == overview.in_dms)
    return blocks


def _space_pager(names: list[str], start: int) -> list[Block]:
    if len(names) <= SPACES_PAGE:
        return []
    pages = {str(first): label for first, label in page_labels(names, SPACES_PAGE).items()}
    controls = [select(filter_id("spaces_from"), pages, str(start), "Go to")]
    if start > 0:
        controls.append(home_button("Previous spaces", spaces_from=start - SPACES_PAGE))
    if start + SPACES_PAGE < len(names):
        controls.append(home_button("More spaces", spaces_from=start + SPACES_PAGE))
    return action_rows(controls)


def _space_blocks(card: SpaceCard, most_samples: int, *, in_dms: bool) -> list[Block]:
    heading = f"*{escape(card.name)}*\n{escape(card.description, LONGEST_DESCRIPTION)}".strip()
    use_button = None if in_dms else button("Use in DMs", ActionId.USE, card.name)
    blocks = [section(mrkdwn(heading), use_button)]

    where = [channel_link(channel) for channel in card.channels[:MOST_CHANNELS]]
    if others := card.channels[MOST_CHANNELS:]:
        where.append(counted(len(others), "other channel"))
    if in_dms:
        where.append("your direct messages")
    if where:
        blocks.append(context(mrkdwn(f"Answers in {', '.join(where)}")))
    return [*blocks, *sample_blocks(card.samples[:most_samples]), divider()]


def _your_requests(requests: Sequence[MyRequest], installation: Installation) -> list[Block]:
    if not requests:
        return []
    blocks = [header("Your review requests")]
    for request in requests:
        link = _thread_link(installation, request.thread, request.question)
        blocks.append(section(mrkdwn(f"{link}\n{request_label(request.review)}")))
    return blocks


def _your_conversations(overview: Overview, installation: Installation) -> list[Block]:
    blocks = [header("Your conversations")]
    for past in overview.conversations:
        details = [
            _thread_link(installation, past.destination, past.title),
            escape(past.space),
            local_time(past.created_at),
        ]
        read = menu_item("Read here", ActionId.CONVERSATION, past.answer)
        delete = menu_item("Delete", ActionId.DELETE, past.answer)
        blocks.append(section(mrkdwn(DOT.join(details)), overflow_menu(read, delete)))
    if not overview.conversations:
        blocks.append(note("None yet. Try one of the questions above."))

    buttons = []
    if overview.page > 0:
        buttons.append(home_button("Newer", page=overview.page - 1))
    if overview.has_older:
        buttons.append(home_button("Older", page=overview.page + 1))
    return blocks + action_rows(buttons)


def _thread_link(installation: Installation, destination: Destination, text: str) -> str:
    url = installation.link(destination.channel, destination.thread or "")
    label = escape_line(text, LONGEST_LINK).replace("|", "¦")  # A bar is part of a link's markup.
    return f"<{escape(url)}|{label}>"
