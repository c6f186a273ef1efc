"""However many spaces or channels there are, each can be reached in Slack."""

import pytest

from bot.slack import blocks
from bot.slack.views import home
from bot.slack.views.messages import space_choice
from core.access import Role
from core.conversations.intake import SpaceChoice
from core.conversations.overview import Overview, SpaceCard
from core.store.tables import revisions, spaces
from scripts.testbed.fakes.slack import blockkit
from scripts.testbed.harness import ASKER, COUNT, MANAGER, SALES

NAMES = [f"team-{number:03}" for number in range(300)]


@pytest.fixture
async def many(bot):
    """Stored as copies, since applying each would be slow."""
    bot.engine.parts.chores.shared.clear()  # The daily check of so many would be slow too.
    await bot.settle()
    first = await bot.engine.parts.store.first(revisions.select())
    spec = first.spec | {"channels": [], "review_channel": None}
    async with bot.engine.parts.store.write() as transaction:
        rows = [{"name": name, "revision": 1, "synced_revision": 1} for name in NAMES]
        await transaction.connection.execute(spaces.insert(), rows)
        rows = [first._asdict() | {"space": name, "spec": spec | {"name": name}} for name in NAMES]
        await transaction.connection.execute(revisions.insert(), rows)


def options(surface, name):
    return next(control.options for control in surface.controls if control.is_called(name))


async def test_the_chooser_and_home_reach_every_space(bot, slack, many):
    async def pick(user, surface, menu, option):
        await slack.select(user, surface, menu, option)
        await bot.settle()

    question = await bot.say("How many orders?", COUNT, channel=slack.dm(ASKER))
    (chooser,) = slack.replies(question)
    offered = []
    for page in options(chooser, "Other spaces"):
        await pick(ASKER, chooser, "Other spaces", page)
        offered += options(chooser, "Choose a space")
    assert offered == ["sales", *NAMES]
    await pick(ASKER, chooser, "Choose a space", "team-299")
    assert "I will use team-299" in chooser.text and slack.replies(question)[1].table

    await pick(MANAGER, await bot.home(MANAGER), "Go to", "team-279 … team-292")
    await bot.click(slack.home(MANAGER), "More spaces", MANAGER)
    assert "How many customers do we have?" in slack.home(MANAGER).buttons
    await bot.click(slack.home(MANAGER), "Use in DMs", MANAGER, nth=6)
    assert "team-299*\nOrders and customers." in str(slack.home(MANAGER).blocks).replace("\\n", "\n")

    await bot.click(slack.home(MANAGER), "Activity", MANAGER)
    await pick(MANAGER, slack.home(MANAGER), "Other spaces", "team-199 … team-298")
    await pick(MANAGER, slack.home(MANAGER), "Space", "team-250")
    assert "Nothing matches" in slack.home(MANAGER).text
    await pick(MANAGER, slack.home(MANAGER), "Other spaces", "team-299")
    assert "How many orders?" in slack.home(MANAGER).text


def test_three_thousand_spaces_with_long_names_fit_slacks_limits():
    names = tuple(f"{number:04}".ljust(63, "x") for number in range(3000))
    overview = Overview(tuple(SpaceCard(name, "", (), (), Role.MANAGE) for name in names), None, (), 0, False)
    listed = home.ask_blocks(overview, 2996, [], None)
    view = blocks.home_view([*home.tabs(overview, "ask", names[-1]), *listed])
    blockkit.check_view(view)
    chooser = space_choice(SpaceChoice(f"interaction:{'1' * 60}", names, None, 2900)).blocks
    blockkit.check_message(chooser)
    assert names[-1] in str(view) and names[-1] in str(chooser)


async def test_an_answer_can_be_scheduled_to_any_of_many_channels(bot, slack):
    channels = [f"C0TEAM{number}" for number in range(120)]
    for channel in channels:
        slack.add_channel(channel, channel[2:].lower(), [ASKER])
    await bot.apply(channels=[SALES, *channels])
    form = await bot.open(await bot.ask("How many orders?", COUNT), "Schedule")
    assert len(options(form, "Send it to")) == 122
