"""App Home's tabs, and the first of them: a person's spaces, requests and conversations."""

import json
from collections.abc import Mapping, Sequence
from typing import Any

from bot.slack import blocks as b
from bot.slack.blocks import Block
from bot.slack.identity import Installation
from bot.slack.ids import Do
from bot.slack.text import channel_link, escape, one_line, when
from bot.slack.views.answer import sample_buttons
from bot.slack.views.card import standing
from core.access import Role
from core.conversations.overview import Overview, SpaceCard
from core.jobs.outbox import Destination
from core.monitoring.activity import MyRequest
from core.phrases import counted

INTRODUCTION = "Ask me in a direct message, or mention me in a space's channel. Reply in the thread to follow up."
TABS = {
    "ask": Role.ASK,
    "scheduled": Role.ASK,
    "activity": Role.EDIT,
    "teach": Role.EDIT,
    "benchmarks": Role.EDIT,
    "digest": Role.MANAGE,
}
# What the spaces may take of a view's hundred blocks.
SPACE_BLOCKS = 70
SPACES_PAGE = 14
MOST_CHANNELS = 10


def go(label: str, style: str | None = None, **state: object) -> Block:
    return b.button(label, Do.HOME, json.dumps(state), style)


def choose_tab(overview: Overview, state: Mapping[str, Any]) -> tuple[str, str]:
    """The tab and space that were last looked at, as far as the person still may."""
    tab = state.get("tab", "ask")
    if tab not in TABS or not _spaces_for(overview, TABS[tab]):
        tab = "ask"
    names = _spaces_for(overview, max(TABS[tab], Role.EDIT)) or [""]
    return tab, state["space"] if state.get("space") in names else names[0]


def tabs(overview: Overview, current: str, space: str) -> list[Block]:
    offered = [tab for tab, role in TABS.items() if _spaces_for(overview, role)]
    controls = [go(tab.title(), "primary" if tab == current else None, tab=tab) for tab in offered]
    if space in _spaces_for(overview, Role.MANAGE):
        controls.append(b.button("Access", Do.ACCESS, space))
    if len(names := _spaces_for(overview, max(TABS[current], Role.EDIT))) > 1:
        controls += _space_menus(names, space)
    return [*b.actions(controls), b.divider()]


def ask_blocks(
    overview: Overview, spaces_from: int, requests: Sequence[MyRequest], installation: Installation
) -> list[Block]:
    def link(place: Destination, text: str) -> str:
        label = one_line(text, 150).replace("|", "¦")
        return f"<{escape(installation.link(place.channel, place.thread or ''))}|{label}>"

    if spaces_from >= len(overview.spaces):  # Some have gone since this page was chosen.
        spaces_from = 0
    cards = overview.spaces[spaces_from : spaces_from + SPACES_PAGE]
    blocks = [b.header("Your spaces"), b.note(INTRODUCTION)]
    blocks += _space_pager([card.name for card in overview.spaces], spaces_from)
    for card in cards:
        blocks += _space(card, overview, most_samples=SPACE_BLOCKS // len(cards) - 3)
    if requests:
        blocks.append(b.header("Your review requests"))
    for request in requests:
        blocks.append(b.section(b.mrkdwn(f"{link(request.thread, request.question)}\n{standing(request.review)}")))
    blocks.append(b.header("Your conversations"))
    for past in overview.conversations:
        line = b.mrkdwn(f"{link(past.destination, past.title)}  ·  {escape(past.space)}  ·  {when(past.created_at)}")
        blocks.append(
            b.section(line, b.menu([("Read here", Do.CONVERSATION, past.answer), ("Delete", Do.DELETE, past.answer)]))
        )
    if not overview.conversations:
        blocks.append(b.note("None yet. Try one of the questions above."))
    pages = [("Newer", overview.page - 1)] * (overview.page > 0) + [("Older", overview.page + 1)] * overview.has_older
    return blocks + b.actions([go(label, page=page) for label, page in pages])


def _space_menus(names: list[str], current: str) -> list[Block]:
    """A menu of spaces. With more than one menu holds, another before it goes to the first space of each hundred."""
    action = f"{Do.HOME_FILTER}:space"
    start = names.index(current) // b.MOST_OPTIONS * b.MOST_OPTIONS
    spaces = b.select(action, {name: name for name in names[start : start + b.MOST_OPTIONS]}, current, "Space")
    if len(names) <= b.MOST_OPTIONS:
        return [spaces]
    pages = {names[at]: label for at, label in b.page_labels(names, b.MOST_OPTIONS).items()}
    return [b.select(action, pages, names[start], "Other spaces"), spaces]


def _space_pager(names: list[str], start: int) -> list[Block]:
    if len(names) <= SPACES_PAGE:
        return []
    pages = {str(at): label for at, label in b.page_labels(names, SPACES_PAGE).items()}
    controls = [b.select(f"{Do.HOME_FILTER}:spaces_from", pages, str(start), "Go to")]
    if start > 0:
        controls.append(go("Previous spaces", spaces_from=start - SPACES_PAGE))
    if start + SPACES_PAGE < len(names):
        controls.append(go("More spaces", spaces_from=start + SPACES_PAGE))
    return b.actions(controls)


def _spaces_for(overview: Overview, role: Role) -> list[str]:
    return [card.name for card in overview.spaces if card.role and card.role >= role]


def _space(card: SpaceCard, overview: Overview, most_samples: int) -> list[Block]:
    in_dms = card.name == overview.in_dms
    heading = b.mrkdwn(f"*{escape(card.name)}*\n{escape(card.description, 600)}".strip())
    where = [channel_link(channel) for channel in card.channels[:MOST_CHANNELS]]
    if others := card.channels[MOST_CHANNELS:]:
        where.append(counted(len(others), "other channel"))
    if in_dms:
        where.append("your direct messages")
    return [
        b.section(heading, None if in_dms else b.button("Use in DMs", Do.USE, card.name)),
        *([b.context(b.mrkdwn(f"Answers in {', '.join(where)}"))] if where else []),
        *sample_buttons(card.samples[: min(most_samples, 10)]),
        b.divider(),
    ]
