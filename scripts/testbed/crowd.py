"""Many people asking numbered questions, and a model whose answers show the number."""

import re
from collections import defaultdict

from scripts.testbed.fakes.model import prompt_of
from scripts.testbed.harness import is_prose

PROSE = "The first of them comes to"
SQL = "SELECT region, {} AS ticket, count(*) AS customers FROM customers GROUP BY 1 ORDER BY 1"
CHANNELS = [f"C0TEAM{number:02}" for number in range(20)]
PEOPLE = [f"U0PERSON{number:02}" for number in range(50)]


def add_crowd(slack):
    for person in PEOPLE:
        slack.add_user(person)
    for channel in CHANNELS:
        slack.add_channel(channel, channel.lower(), PEOPLE)


async def say(slack, ticket, parent=None, **options):
    """A reply in a thread comes from whoever began it."""
    person, channel = (parent.user, parent.channel) if parent else (PEOPLE[ticket % 50], CHANNELS[ticket % 20])
    text = f"{slack.mention} Count the customers of each region, with ticket {ticket}"
    return await slack.say(person, channel, text, parent, **options)


def tickets_in(body):
    """Those of the conversation so far, and last the one being asked."""
    return [int(number) for number in re.findall(r"with ticket (\d+)", prompt_of(body))]


def scripted(body):
    return PROSE + " {C1}." if is_prose(body) else SQL.format(tickets_in(body)[-1])


def ticket_of(answer):
    return int(answer.table[1][1].replace(",", "")) if answer.table else None


def replies_by_thread(slack):
    replies = defaultdict(list)
    for message in slack.bot_messages():
        replies[message.thread_ts].append(message)
    return replies
