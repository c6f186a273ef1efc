"""Changes to who can read a channel."""

from typing import Any

from bot.slack.listeners.dispatcher import Dispatcher


def register(dispatcher: Dispatcher) -> None:
    # A failure here is left to Bolt, which then withholds the ack, so that Slack sends the event again.
    async def on_join(event: dict[str, Any]) -> None:
        dispatcher.directory.forget(event["channel"])
        await dispatcher.engine.monitoring.redaction.channel_opened(event["channel"], to=event["user"])

    async def on_opened(event: dict[str, Any]) -> None:
        dispatcher.directory.forget(event["channel"])
        await dispatcher.engine.monitoring.redaction.channel_opened(event["channel"])

    dispatcher.app.event("member_joined_channel")(on_join)
    dispatcher.app.event("channel_shared")(on_opened)
    # These come as messages, so they also reach an app that does not subscribe to the two events above.
    dispatcher.app.event({"type": "message", "subtype": "channel_join"})(on_join)
    dispatcher.app.event({"type": "message", "subtype": "group_join"})(on_join)
    dispatcher.app.event({"type": "message", "subtype": "channel_convert_to_public"})(on_opened)
