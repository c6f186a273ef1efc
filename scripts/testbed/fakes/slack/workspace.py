"""The state of the fake workspace: how a test fills it, reads it and waits for it."""

import asyncio
import contextlib
import inspect
import itertools
import time
from collections import defaultdict
from dataclasses import dataclass, field
from pathlib import Path

import yaml

from scripts.testbed.fakes.slack.content import Message, Version

MANIFEST = yaml.safe_load((Path(__file__).parents[4] / "manifests" / "slack-socket.yaml").read_bytes())


class Refusal(Exception):
    """An `ok: false` answer. `provoked` marks one that the test asked for, which is no fault of the app."""

    def __init__(self, error, detail="", provoked=False, **extra):
        super().__init__(error, detail)
        self.error, self.detail, self.provoked, self.extra = error, detail, provoked, extra
        self.method = None

    def __repr__(self):
        return f"<{self.method}: {self.error} {self.detail}>"


@dataclass
class Call:
    method: str
    args: dict
    error: str | None = None
    port: int | None = None  # The caller's own, which tells replicas apart.
    at: float = field(default_factory=time.perf_counter)


@dataclass
class User:
    id: str
    email: str | None
    name: str
    team: str
    guest: bool
    outsider: bool
    deleted: bool
    bot: bool
    extra: dict  # Laid over the users.info answer, for example enterprise_user or tz.

    def as_json(self):
        return {
            "id": self.id,
            "team_id": self.team,
            "name": self.name,
            "real_name": self.name,
            "deleted": self.deleted,
            "is_bot": self.bot,
            "is_restricted": self.guest,
            "is_ultra_restricted": False,
            "tz": "Etc/UTC",
            "profile": {"display_name": self.name, "real_name": self.name},
            **self.extra,
        }


@dataclass
class Channel:
    id: str
    name: str
    members: list
    private: bool = False
    shared: bool = False
    archived: bool = False
    invited_outsiders: bool = False

    @property
    def type(self):
        return "im" if self.id.startswith("D") else "group" if self.private else "channel"


@dataclass
class Group:
    id: str
    handle: str
    members: list


class Workspace:
    team = "T0HOME"
    app_id = "A0ASKWELL"
    bot_id = "B0BOT"
    bot_user = "U0BOT"
    mention = f"<@{bot_user}>"
    bot_token = "xoxb-fake"
    app_token = "xapp-fake"
    signing_secret = "fake-signing-secret"

    def __init__(self):
        self.scopes = set(MANIFEST["oauth_config"]["scopes"]["bot"])
        self.commands = {command["command"] for command in MANIFEST["features"]["slash_commands"]}
        self.subscriptions = set(MANIFEST["settings"]["event_subscriptions"]["bot_events"])
        self.page_size = 100
        self.file_ready_after = 0  # Seconds before an uploaded image can be used as a slack_file.
        self.trigger_lifetime = 3
        self.users, self.channels, self.groups = {}, {}, {}
        self.handles = {}
        self.calls, self.refused, self.pings = [], [], []
        self.posted = {}  # Every message by ts, ephemeral and deleted ones too.
        self.uploads = {}  # Every file by id, unfinished and deleted ones too.
        self.homes = {}
        self.stacks = defaultdict(list)
        self.triggers = {}
        self.response_urls = {}
        self._serial = itertools.count(1)
        self._waiters = set()
        self.add_user(self.bot_user, bot=True, name="askwell")

    def add_user(self, id, email=None, *, name=None, guest=False, outsider=False, deleted=False, bot=False, **extra):
        name = name or id.lower().removeprefix("u0")
        team = "T0OUTSIDE" if outsider else self.team
        self.users[id] = User(id, email, name, team, guest, outsider, deleted, bot, extra)
        self.handles[name] = ("user", id)
        return id

    def add_channel(self, id, name, members=(), *, private=False, shared=False, bot_is_member=True, archived=False):
        self.channels[id] = Channel(id, name, [*members, *[self.bot_user] * bot_is_member], private, shared, archived)
        return id

    def add_group(self, id, handle, members=()):
        self.groups[id] = Group(id, handle, list(members))
        self.handles[handle] = ("usergroup", id)
        return id

    def dm(self, user):
        """The id of the channel between this person and the bot."""
        id = f"D{user[1:]}"
        if id not in self.channels:
            self.add_channel(id, "directmessage", [user], private=True, shared=self.users[user].outsider)
        return id

    def messages(self, channel=None, thread=None):
        """What everyone can see, oldest first, replies included. A thread comes with its parent."""
        root = self.root_of(thread)
        return [
            message
            for message in self.posted.values()
            if not (message.deleted or message.only_for)
            and channel in (None, message.channel)
            and (root is None or root in (message.ts, message.thread_ts))
        ]

    def bot_messages(self, channel=None):
        return [message for message in self.messages(channel) if message.user == self.bot_user]

    def replies(self, message):
        """What the bot posted in this message's thread after it."""
        thread = self.messages(message.channel, message)
        return [each for each in thread if each.user == self.bot_user and each.ts > message.ts]

    def ephemerals(self, user=None):
        return [m for m in self.posted.values() if m.only_for and not m.deleted and user in (None, m.only_for)]

    def files(self, channel=None):
        return [f for f in self.uploads.values() if f.completed_at and not f.deleted and channel in (None, f.channel)]

    def home(self, user):
        return self.homes.get(user)

    def modals(self, user):
        return list(self.stacks[user])

    def modal(self, user):
        return self.stacks[user][-1] if self.stacks[user] else None

    def calls_to(self, method):
        return [call for call in self.calls if call.method == method]

    async def until(self, predicate, timeout=10):
        """Returns the predicate's first true value. It may be async, and an IndexError means not yet."""
        deadline = time.perf_counter() + timeout
        while True:
            with contextlib.suppress(IndexError):
                value = predicate()
                if inspect.isawaitable(value):
                    value = await value
                if value:
                    return value
            if time.perf_counter() > deadline:
                raise AssertionError(f"Still waiting after {timeout} s.\n{self.describe()}")
            waiter = asyncio.get_running_loop().create_future()
            self._waiters.add(waiter)
            # The timeout serves predicates about things outside Slack, such as the model's requests.
            await asyncio.wait([waiter], timeout=0.05)
            self._waiters.discard(waiter)

    def describe(self):
        parts = {
            "Messages": list(self.posted.values())[-30:],
            "Views": [*self.homes.values(), *itertools.chain(*self.stacks.values())],
            "Files": self.uploads.values(),
            "Refused": self.refused,
            "Last calls": [f"{call.method} {call.error or 'ok'}" for call in self.calls[-15:]],
        }
        lines = ([f"{name}:", *(f"  {item!r}" for item in items)] for name, items in parts.items() if items)
        return "\n".join(itertools.chain(*lines)) or "Nothing has happened."

    # The rest is for the other parts of the fake.

    def changed(self):
        while self._waiters:
            self._waiters.pop().set_result(None)

    def refuse(self, method, refusal):
        refusal.method = method
        if not refusal.provoked:
            self.refused.append(refusal)

    def new_id(self, prefix):
        return f"{prefix}{next(self._serial):08d}"

    def new_ts(self):
        return f"{int(time.time())}.{next(self._serial):06d}"

    def root_of(self, thread):
        """The parent's ts, given any message of a thread or its ts."""
        message = thread if isinstance(thread, Message) else self.posted.get(thread)
        return (message.thread_ts or message.ts) if message else thread

    def add_message(self, channel, user, payload, thread=None, **fields):
        message = Message([Version(payload)], channel, self.new_ts(), user, self.root_of(thread), **fields)
        self.posted[message.ts] = message
        self.changed()
        return message
