"""Web API methods about the app, people, groups and channels."""

from scripts.testbed.fakes.slack.api import find_channel, find_user, method, need_scope, page
from scripts.testbed.fakes.slack.workspace import Refusal

TYPES = {"public_channel": "channel", "private_channel": "group", "im": "im", "mpim": "mpim"}
READ_SCOPES = {"channel": "channels:read", "group": "groups:read", "im": "im:read", "mpim": "mpim:read"}


@method("auth.test", per_minute=600)
def auth_test(slack, args):
    names = {"url": "https://example.slack.com/", "team": "Example", "user": "askwell"}
    return {**names, "team_id": slack.team, "user_id": slack.bot_user, "bot_id": slack.bot_id}


@method("apps.connections.open")
def open_connection(slack, args):
    return {"url": f"{slack.base_url.replace('http', 'ws', 1)}/socket"}


@method("users.info", "user", "users:read")
def user_info(slack, args):
    return {"user": _user(slack, find_user(slack, args["user"]))}


@method("users.lookupByEmail", "email", "users:read.email", 50)
def user_by_email(slack, args):
    for user in slack.users.values():
        if (user.email or "").lower() == args["email"].lower() and not (user.deleted or user.outsider):
            return {"user": _user(slack, user)}
    raise Refusal("users_not_found", args["email"])


@method("usergroups.list", scope="usergroups:read", per_minute=20)
def list_groups(slack, args):
    return {
        "usergroups": [
            {"id": group.id, "team_id": slack.team, "handle": group.handle, "name": group.handle, "date_delete": 0}
            | ({"users": group.members} if args.get("include_users") else {})
            for group in slack.groups.values()
        ]
    }


@method("usergroups.users.list", "usergroup", "usergroups:read", 20)
def group_members(slack, args):
    if args["usergroup"] not in slack.groups:
        raise Refusal("no_such_subteam", args["usergroup"])
    return {"users": slack.groups[args["usergroup"]].members}


@method("conversations.info", "channel", per_minute=50)
def channel_info(slack, args):
    return {"channel": _channel(slack, find_channel(slack, args["channel"], joined=False, access="read"))}


@method("conversations.members", "channel")
def channel_members(slack, args):
    return page(slack, args, "members", find_channel(slack, args["channel"], joined=False, access="read").members)


@method("conversations.open", "users", "im:write", 50)
def open_dm(slack, args):
    if "," in args["users"]:
        need_scope(slack, "mpim:write")
    user = find_user(slack, args["users"])
    if user.deleted or user.bot:
        raise Refusal("user_disabled" if user.deleted else "cannot_dm_bot", user.id)
    return {"channel": {"id": slack.dm(user.id)}}


@method("conversations.list", per_minute=20)
def list_channels(slack, args):
    return page(slack, args, "channels", [_channel(slack, channel) for channel in _visible(slack, args)])


@method("users.conversations", per_minute=50)
def channels_of_user(slack, args):
    user = find_user(slack, args.get("user") or slack.bot_user)
    channels = [_channel(slack, channel) for channel in _visible(slack, args) if user.id in channel.members]
    for channel in channels:
        channel.pop("is_member", None)  # Slack leaves it out of this one answer.
    return page(slack, args, "channels", channels)


def _visible(slack, args):
    names = (args.get("types") or "public_channel").split(",")
    if not TYPES.keys() >= set(names):
        raise Refusal("invalid_types", args["types"])
    types = [TYPES[name] for name in names]
    for each in types:
        need_scope(slack, READ_SCOPES[each])
    return [
        channel
        for channel in slack.channels.values()
        if channel.type in types
        and (not channel.private or slack.bot_user in channel.members)
        and not (channel.archived and args.get("exclude_archived"))
    ]


def _user(slack, user):
    answer = user.as_json()
    if user.email and not user.outsider and "users:read.email" in slack.scopes:
        answer["profile"]["email"] = user.email
    if user.outsider:
        # Someone from another company who shares a channel with us differs only by team_id.
        known = any(user.id in channel.members and channel.type != "im" for channel in slack.channels.values())
        answer.setdefault("is_stranger", not known)
    return answer


def _channel(slack, channel):
    common = {"id": channel.id, "is_archived": channel.archived, "is_ext_shared": channel.shared}
    if channel.type == "im":
        return {**common, "is_im": True, "user": channel.members[0]}
    return {
        **common,
        "name": channel.name,
        "is_channel": True,
        "is_im": False,
        "is_mpim": False,
        "is_private": channel.private,
        "is_shared": channel.shared,
        "is_pending_ext_shared": channel.invited_outsiders,
        "is_member": slack.bot_user in channel.members,
    }
