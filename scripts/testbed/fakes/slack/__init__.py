"""A strict fake Slack on loopback, for the real Bolt app and SDK.

    async with FakeSlack() as slack:
        slack.add_user("U0ASKER")
        slack.add_channel("C0SALES", "sales", ["U0ASKER"])
        ...  # Start the bot with slack.env() for Socket Mode, or slack.env(port) for signed HTTP.
        await slack.connected()
        question = await slack.say("U0ASKER", "C0SALES", f"{slack.mention} How many orders?")
        table = await slack.until(lambda: slack.replies(question)[0].table)
        await slack.click("U0ASKER", slack.replies(question)[0], "Download CSV")
        assert not slack.refused and not slack.pings

workspace.py holds the state and ways to read it, people.py what people do, server.py the faults.
"""

from scripts.testbed.fakes.slack.people import People
from scripts.testbed.fakes.slack.server import Server
from scripts.testbed.fakes.slack.transports import NoAck

__all__ = ["FakeSlack", "NoAck"]


class FakeSlack(People, Server):
    pass
