"""Questions across two replicas on PostgreSQL, while they, the database, Slack and the model all fail."""

import asyncio
import json
from collections import Counter
from contextlib import AsyncExitStack, suppress
from random import Random
from time import perf_counter

import psycopg

from scripts.testbed import crowd
from scripts.testbed.chaos_faults import Faults, Replica
from scripts.testbed.fakes.model import Reply
from scripts.testbed.harness import REVIEWS, is_prose
from scripts.testbed.postgres import Postgres
from scripts.testbed.serving import staging

MODEL_SECONDS, MODEL_TIMEOUT = 0.3, 3
# Slack tries an event again at once, after a minute and after five. Here the minutes are shorter.
RETRY_WAITS = (0, 0, 4, 15)
DRAIN_SECONDS = 180


class Run:
    def __init__(self, slack, random):
        self.slack, self.random = slack, random
        self.threads = {}  # The tickets asked in each, in order.
        self.acknowledged, self.reviewed = set(), set()
        self.timeouts, self.recalled = Counter(), {}

    def respond(self, body):
        """One call in fifty times out, and so does every call for one question in 250."""
        *earlier, ticket = crowd.tickets_in(body)
        if not is_prose(body):
            self.recalled[ticket] = earlier
        hangs = ticket % 250 == 7 or self.random.random() < 0.02
        self.timeouts[ticket] += hangs
        return Reply(crowd.scripted(body), delay=2 * MODEL_TIMEOUT if hangs else MODEL_SECONDS)

    async def converse(self, tickets, after):
        """Follow-ups do not wait for the answer before them."""
        await asyncio.sleep(after)
        parent = None
        for ticket in tickets:
            question = await crowd.say(self.slack, ticket, parent, deliver=False)
            parent = parent or question
            self.threads.setdefault(parent.ts, []).append(ticket)
            if not any(await asyncio.gather(*map(self._deliver, question.events))):
                return
            self.acknowledged.add(ticket)
        if tickets[0] % 20 == 3:
            await self._request_review(parent, tickets[0])

    async def _deliver(self, event):
        for retry, seconds in enumerate(RETRY_WAITS):
            await asyncio.sleep(seconds)
            with suppress(AssertionError):
                await self.slack.transport.send("events_api", event, retry)
                return True
        return False

    async def _request_review(self, question, ticket):
        """As a person would, it tries again until the form closes."""
        slack, person = self.slack, self.slack.add_user(f"U0DOUBTER{ticket}")
        slack.channels[question.channel].members.append(person)
        for _ in range(20):
            await asyncio.sleep(2)
            slack.stacks[person].clear()
            with suppress(AssertionError, IndexError):
                await slack.click(person, slack.replies(question)[0], "Request review")
                await slack.until(lambda: slack.modal(person) and "submit" in slack.modal(person).payload, timeout=3)
                if await slack.submit(person) == {}:
                    return self.reviewed.add(ticket)
        return None

    def faults(self):
        found = Counter()
        replies = crowd.replies_by_thread(self.slack)
        for thread, tickets in self.threads.items():
            shown = [crowd.ticket_of(answer) for answer in replies[thread] if answer.table]
            apologies = sum("took too long" in answer.text for answer in replies[thread])
            missing = [ticket for ticket in tickets if ticket in self.acknowledged and ticket not in shown]
            excused = min(apologies, sum(self.timeouts[ticket] > 0 for ticket in missing))
            forgot = any(
                tickets[n - 1] not in self.recalled[tickets[n]] for n in range(1, len(tickets)) if tickets[n] in shown
            )
            found["acknowledged questions lost"] += len(missing) - excused
            found["answers posted twice"] += max(len(shown) - len(set(shown)), len(replies[thread]) - len(tickets))
            found["placeholders left hanging"] += sum("Working on it" in answer.text for answer in replies[thread])
            found["threads out of order"] += shown != sorted(shown) or forgot
        cards = [card.text for card in self.slack.bot_messages(REVIEWS) if not card.thread_ts]
        counts = [sum(f"with ticket {ticket}\n" in f"{card}\n" for card in cards) for ticket in self.reviewed]
        found["review cards lost"] = counts.count(0)
        found["review cards posted twice"] = sum(count > 1 for count in counts)
        return found


def conversations(questions):
    """Of every ten questions, the first three share a thread."""
    starts = [ticket for ticket in range(questions) if ticket % 10 not in (1, 2)]
    return [range(start, end) for start, end in zip(starts, [*starts[1:], questions], strict=True)]


async def drained(url):
    deadline = perf_counter() + DRAIN_SECONDS
    async with await psycopg.AsyncConnection.connect(url, autocommit=True) as database:
        while (left := (await (await database.execute("SELECT count(*) FROM jobs")).fetchone())[0]) and (
            perf_counter() < deadline
        ):
            await asyncio.sleep(0.5)
    return left


async def chaos(questions, kills, seconds, freeze=False):
    """Returns what went wrong, which should be nothing, and what was done to bring it about."""
    random = Random(1)
    async with AsyncExitStack() as stack:
        postgres = await stack.enter_async_context(Postgres())
        slack, model, folder, environment = await stack.enter_async_context(staging(channels=crowd.CHANNELS))
        crowd.add_crowd(slack)
        run = Run(slack, random)
        model.respond = run.respond
        environment |= {"DATABASE_URL": postgres.url, "ASKWELL_MODEL_TIMEOUT": str(MODEL_TIMEOUT)}
        replicas = [Replica(name, folder, environment | {"ASKWELL_LOG_FORMAT": "json"}) for name in ("one", "two")]
        for replica in replicas:
            stack.push_async_callback(replica.close)
        await slack.until(lambda: len(slack.transport.sockets) == 2, timeout=90)

        faults = Faults(slack, postgres, replicas, random)
        slack.mishap = faults.mishap
        asking = [run.converse(each, after=seconds * each[0] / questions) for each in conversations(questions)]
        # Restarts and outages take time of their own.
        await asyncio.gather(faults.strike(kills, seconds * 0.75, freeze), *asking)
        slack.heal()
        left = await drained(postgres.url)

        log = [json.loads(line) for replica in replicas for line in replica.log.read_text().splitlines()]
        for message, count in Counter(
            (each["message"], each.get("error", "")[-400:]) for each in log if each["level"] == "ERROR"
        ).items():
            print(f"Logged {count} times:", *message)
        done = faults.done + Counter(f"Slack {call.error}" for call in slack.calls if call.error)
        done.update({"model timeouts": run.timeouts.total(), "reviews requested": len(run.reviewed)})
        done["questions acknowledged"] = len(run.acknowledged)
        return {**run.faults(), "jobs left undone": left}, done
