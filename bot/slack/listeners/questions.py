"""Questions, however they arrive: mentions, direct messages, replies and sample buttons."""

from typing import Any

from bot.slack.api import SlackApi, SlackRefused
from bot.slack.files import attachments
from bot.slack.ids import ActionId
from bot.slack.listeners.dispatcher import Dispatcher
from bot.slack.listeners.interaction import Interaction
from bot.slack.text import mentions_in, typed_text
from core.conversations.inbox import IncomingMessage
from core.jobs.outbox import Notice

SPOKEN_SUBTYPES = (None, "file_share", "thread_broadcast")


def register(dispatcher: Dispatcher) -> None:
    intake = dispatcher.engine.conversations.intake
    bot_user = dispatcher.installation.bot_user

    # A failure here is left to Bolt, which then withholds the ack, so that Slack sends the event again.
    async def on_message(event: dict[str, Any], body: dict[str, Any]) -> None:
        if _is_from_person(event):
            dispatcher.directory.heard_in(event["channel"], shared=bool(body.get("is_ext_shared_channel")))
            await intake.receive(_read_message(event, event["channel"], bot_user))

    dispatcher.app.event("app_mention")(on_message)
    dispatcher.app.event("message")(on_message)

    @dispatcher.on_click(ActionId.SAMPLE)
    async def on_sample(interaction: Interaction) -> None:
        channel = interaction.channel or await dispatcher.directory.dm(interaction.actor.id)
        await intake.ask_sample(interaction.actor, interaction.value, interaction.key, channel, interaction.thread)
        if interaction.channel is None:
            await dispatcher.tell(interaction, Notice("On it. The answer is on its way to my Messages tab."))

    @dispatcher.on_click(ActionId.OTHER_SPACES)
    async def on_other_spaces(interaction: Interaction) -> None:
        start, _, question_key = interaction.value.partition(":")
        await intake.offer_others(interaction.actor, question_key, int(start))

    @dispatcher.on_click(ActionId.CHOOSE)
    async def on_choose(interaction: Interaction) -> None:
        space, _, question_key = interaction.value.partition(":")
        await intake.choose(interaction.actor, question_key, space)


async def read_thread(api: SlackApi, bot_user: str, channel: str, thread: str) -> list[IncomingMessage]:
    """What people have said in a thread."""
    messages = api.pages("conversations.replies", "messages", channel=channel, ts=thread)
    try:
        return [_read_message(message, channel, bot_user) async for message in messages if _is_from_person(message)]
    except SlackRefused:  # The thread is gone, or the bot has left its channel.
        return []


def _is_from_person(message: dict[str, Any]) -> bool:
    if message.get("bot_id") or message.get("user") in (None, "USLACKBOT"):
        return False
    return message.get("subtype") in SPOKEN_SUBTYPES


def _read_message(message: dict[str, Any], channel: str, bot_user: str) -> IncomingMessage:
    text = message.get("text") or ""
    mentions = mentions_in(text)
    return IncomingMessage(
        # One mention arrives as two events, and again with each edit, so channel and timestamp are the key.
        key=f"{channel}:{message['ts']}",
        person=message["user"],
        channel=channel,
        text=typed_text(text, bot_user),
        thread=message.get("thread_ts") or message["ts"],
        in_thread=message.get("thread_ts", message["ts"]) != message["ts"],
        to_bot=bot_user in mentions or message.get("channel_type") == "im" or message["type"] == "app_mention",
        to_others=bool(mentions - {bot_user}),
        at=float(message["ts"]),
        files=attachments(message),
    )
