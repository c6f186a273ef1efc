"""Changing a space from Slack. A button's value is `space:topic:…`."""

import re
from typing import Any

from bot.slack.blocks import Block
from bot.slack.forms import with_status
from bot.slack.ids import ActionId
from bot.slack.listeners.dispatcher import Dispatcher, done_view
from bot.slack.listeners.interaction import Interaction
from bot.slack.views import teaching
from bot.slack.views.access import ROLES, SWITCHES, access_form
from bot.slack.views.measures import preview_text
from core.access import Action, Actor
from core.spaces.entries import Entry, Topic, noun
from core.spaces.teaching import Lesson


async def entries_view(
    dispatcher: Dispatcher, actor: Actor, space: str, topic: Topic, page: int = 0, confirmation: str = ""
) -> Block:
    entries = await dispatcher.engine.editing.teaching.entries(actor, space, topic)
    return teaching.entries_view(space, topic, entries, page, confirmation)


async def history_view(
    dispatcher: Dispatcher, actor: Actor, space: str, page: int = 0, confirmation: str = ""
) -> Block:
    latest = (await dispatcher.engine.spaces.open(actor, Action.READ_SPACE, space)).revision
    until = latest - page * teaching.HISTORY_PAGE
    revisions = await dispatcher.engine.spaces.history(actor, space, max(0, until - teaching.HISTORY_PAGE), until)
    return teaching.history_view(space, revisions, latest, page, confirmation)


async def access_view(dispatcher: Dispatcher, actor: Actor, space: str) -> Block:
    return access_form(*await dispatcher.engine.editing.audience.of(actor, space))


def typed_entry(interaction: Interaction) -> Entry:
    """The entry that an entry's form now holds."""
    return teaching.entry_in_form(Topic(interaction.state["topic"]), interaction.fields)


def register(dispatcher: Dispatcher) -> None:
    engine = dispatcher.engine

    @dispatcher.on_click_show(ActionId.ENTRIES)
    async def on_entries(interaction: Interaction) -> Block:
        space, topic, page = interaction.value.split(":")
        return await entries_view(dispatcher, interaction.actor, space, Topic(topic), int(page))

    @dispatcher.on_click_show(ActionId.EDIT_ENTRY)
    async def on_edit(interaction: Interaction) -> Block:
        space, topic, entry_id = interaction.value.split(":")
        await engine.spaces.open(interaction.actor, Action.TEACH, space)
        if entry_id:
            entry = await engine.editing.teaching.entry(interaction.actor, space, Topic(topic), entry_id)
        else:
            entry = Entry(Topic(topic), {})
        return teaching.entry_form(entry, {"space": space, "old": entry_id or None})

    def add_from_answer(action: ActionId, topic: Topic) -> None:
        @dispatcher.on_click_show(action)
        async def on_add(interaction: Interaction) -> Block:
            target = await engine.feedback.corrections.target(interaction.click, to_teach=True)
            answer = target.answer
            fields = {
                "question": target.question,
                "sql": answer.outcome.sql_to_save or "",
                "mode": "agent" if answer.research else "chat",
            }
            return teaching.entry_form(Entry(topic, fields), {"space": answer.space, "old": None, "from_answer": True})

    add_from_answer(ActionId.ADD_EXAMPLE, Topic.EXAMPLES)
    add_from_answer(ActionId.ADD_BENCHMARK, Topic.BENCHMARKS)

    @dispatcher.on_submit(ActionId.EDIT_ENTRY)
    async def on_save(interaction: Interaction) -> Block:
        state = interaction.state
        entry = typed_entry(interaction)
        space = await engine.editing.teaching.teach(interaction.actor, state["space"], Lesson(entry, state["old"]))
        confirmation = f"The {noun(entry.topic)} is saved, in revision {space.revision} of {space.name}."
        if state.get("from_answer"):
            return done_view(confirmation)
        return await entries_view(dispatcher, interaction.actor, space.name, entry.topic, confirmation=confirmation)

    @dispatcher.on_click_show(ActionId.PREVIEW_DEFINITION)
    async def on_preview(interaction: Interaction) -> Block:
        lesson = Lesson(typed_entry(interaction), interaction.state["old"])
        preview = await engine.editing.teaching.preview(interaction.actor, interaction.state["space"], lesson)
        return with_status(interaction.view, preview_text(preview), under=teaching.PREVIEW_BLOCK_ID)

    @dispatcher.on_click_show(ActionId.REMOVE_ENTRY)
    async def on_remove(interaction: Interaction) -> Block:
        name, topic, entry_id = interaction.value.split(":")
        space = await engine.editing.teaching.remove(interaction.actor, name, Topic(topic), entry_id)
        confirmation = f"Removed in revision {space.revision}. History can bring it back."
        return await entries_view(dispatcher, interaction.actor, name, Topic(topic), confirmation=confirmation)

    @dispatcher.on_click_show(ActionId.HISTORY)
    async def on_history(interaction: Interaction) -> Block:
        space, page = interaction.value.split(":")
        return await history_view(dispatcher, interaction.actor, space, int(page))

    @dispatcher.on_click_show(ActionId.REVERT)
    async def on_revert(interaction: Interaction) -> Block:
        space, revision, *digest = interaction.value.split(":")  # Version 0.2 sent no digest.
        await engine.spaces.restore_context(interaction.actor, space, int(revision), *digest)
        confirmation = f"The context of {space} is as it was at revision {revision}."
        return await history_view(dispatcher, interaction.actor, space, confirmation=confirmation)

    @dispatcher.on_click_show(ActionId.ACCESS)
    async def on_access_form(interaction: Interaction) -> Block:
        return await access_view(dispatcher, interaction.actor, interaction.value)

    @dispatcher.on_submit(ActionId.ACCESS)
    async def on_access(interaction: Interaction) -> Block:
        actor = interaction.actor
        fields = interaction.fields
        name = interaction.state["space"]
        space, resolved = await engine.editing.audience.of(actor, name)
        # A #name that the bot cannot resolve was not in the form, and stays.
        references = filter(None, [*space.spec.channels, space.spec.review_channel])
        unseen = {channel for channel in references if channel.startswith("#") and channel not in resolved}
        review = space.spec.review_channel if space.spec.review_channel in unseen else None
        changed = await engine.editing.audience.change(
            actor,
            name,
            interaction.state["revision"],
            interaction.state.get("digest"),
            access={role: _holders_in(fields, role) for role in ROLES},
            channels=[*fields["channels"], *(each for each in space.spec.channels if each in unseen)],
            review_channel=fields["review_channel"] or review,
            **{option: option in fields["options"] for option in SWITCHES},
        )
        return done_view(f"Saved in revision {changed.revision} of {name}. Invite me to any channel that you added.")


def _holders_in(fields: dict[str, Any], role: str) -> list[str]:
    """Whom the access form gives a role: the people who were picked, then the groups and emails that were typed."""
    typed = re.findall(r"[^\s,]+", fields[role])
    return [*fields[f"{role}_people"], *typed]
