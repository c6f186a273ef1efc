"""Web API methods that write and read messages, and replies through a response_url."""

from time import perf_counter

from scripts.testbed.fakes.slack.api import find_channel, method, page
from scripts.testbed.fakes.slack.blockkit import TooLong, check_message
from scripts.testbed.fakes.slack.content import walk
from scripts.testbed.fakes.slack.pings import find_pings
from scripts.testbed.fakes.slack.schema import Invalid
from scripts.testbed.fakes.slack.workspace import Refusal


@method("chat.postMessage", "channel", "chat:write", 60)
def post(slack, args):
    channel = writable(slack, _channel_id(slack, args["channel"]), args.get("thread_ts"))
    message = slack.add_message(
        channel.id, slack.bot_user, accept(slack, "chat.postMessage", args), args.get("thread_ts")
    )
    slack.echo_post(message)
    return {"channel": channel.id, "ts": message.ts, "message": message.as_json()}


@method("chat.postEphemeral", "channel user", "chat:write")
def post_ephemeral(slack, args):
    channel = writable(slack, _channel_id(slack, args["channel"]), args.get("thread_ts"))
    if args["user"] not in channel.members:
        raise Refusal("user_not_in_channel", args["user"])
    payload = accept(slack, "chat.postEphemeral", args)
    message = slack.add_message(channel.id, slack.bot_user, payload, args.get("thread_ts"), only_for=args["user"])
    return {"message_ts": message.ts}


@method("chat.update", "channel ts", "chat:write", 50)
def update(slack, args):
    message = _find_message(slack, args["channel"], args["ts"])
    if message.user != slack.bot_user:
        raise Refusal("cant_update_message", message.ts)
    if len(args.get("text") or "") > 4000:
        raise Refusal("msg_too_long", f"{len(args['text'])} characters of text")
    kept = {key: value for key, value in message.payload.items() if key != "blocks"}
    message.revise(kept | accept(slack, "chat.update", args | {"unfurl_links": None}))  # This method has no such flag.
    return {"channel": message.channel, "ts": message.ts, "text": message.fallback, "message": message.as_json()}


@method("chat.delete", "channel ts", "chat:write", 50)
def delete(slack, args):
    message = _find_message(slack, args["channel"], args["ts"])
    if message.user != slack.bot_user:
        raise Refusal("cant_delete_message", message.ts)
    message.deleted = True
    return {"channel": message.channel, "ts": message.ts}


@method("chat.getPermalink", "channel message_ts", per_minute=600)
def permalink(slack, args):
    message = _find_message(slack, args["channel"], args["message_ts"])
    link = f"https://example.slack.com/archives/{message.channel}/p{message.ts.replace('.', '')}"
    query = f"?thread_ts={message.thread_ts}&cid={message.channel}" if message.thread_ts else ""
    return {"channel": message.channel, "permalink": link + query}


@method("conversations.history", "channel", per_minute=50)
def history(slack, args):
    channel = find_channel(slack, args["channel"], access="history")
    newest_first = [message for message in reversed(slack.messages(channel.id)) if not message.thread_ts]
    return page(slack, args, "messages", [_read(m, args) for m in newest_first if _in_range(m, args)])


@method("conversations.replies", "channel ts", per_minute=50)
def replies(slack, args):
    thread = slack.messages(find_channel(slack, args["channel"], access="history").id, args["ts"])
    if not thread:
        raise Refusal("thread_not_found", args["ts"])
    return page(slack, args, "messages", [_read(m, args) for m in thread if not m.thread_ts or _in_range(m, args)])


def respond(slack, origin, args, via="response_url"):
    """Answers a command or a click. Unlike chat.postMessage, this works where the bot is not a member."""
    source = origin.message
    if source and args.get("delete_original"):
        source.deleted = True
        return
    payload = accept(slack, via, args)
    # After a click, Slack replaces the clicked message unless told not to.
    if source and args.get("replace_original") is not False:
        source.revise(payload)
        return
    only_for = None if args.get("response_type") == "in_channel" else origin.user
    slack.add_message(origin.channel, slack.bot_user, payload, args.get("thread_ts"), only_for=only_for)


def writable(slack, channel_id, thread_ts):
    channel = find_channel(slack, channel_id)
    if channel.archived:
        raise Refusal("is_archived", channel.id)
    parent = slack.posted.get(thread_ts)
    if thread_ts and not (parent and parent.channel == channel.id and not parent.only_for):
        raise Refusal("thread_not_found", f"{thread_ts} in {channel.id}")
    return channel


def accept(slack, via, args):
    """Checks what the app wants shown, notes its pings, and returns what Slack would keep."""
    if not (args.get("text") or args.get("blocks")):
        raise Refusal("no_text")
    if args.get("attachments") or args.get("markdown_text"):
        raise Refusal("invalid_arguments", "the fake checks only text and blocks")
    if (metadata := args.get("metadata")) and not metadata.keys() >= {"event_type", "event_payload"}:
        raise Refusal("invalid_metadata_format")
    if args.get("blocks"):
        try:
            check_message(args["blocks"])
        except Invalid as problem:
            error = "msg_blocks_too_long" if isinstance(problem, TooLong) else "invalid_blocks"
            raise invalid(error, problem) from None
        check_images(slack, args["blocks"], "invalid_blocks")
    slack.pings += find_pings(via, args, slack.handles)
    payload = {key: args[key] for key in ("text", "blocks", "metadata") if args.get(key)}
    if "text" in payload:
        payload["text"] = payload["text"][:40_000]
    return {**payload, "bot_id": slack.bot_id, "app_id": slack.app_id}


def invalid(error, problem, provoked=False):
    return Refusal(error, str(problem), provoked, response_metadata={"messages": [f"[ERROR] {problem}"]})


def check_images(slack, blocks, error):
    for reference in (node["slack_file"] for node in walk(blocks) if "slack_file" in node):
        file = next((f for f in slack.files() if reference in ({"id": f.id}, {"url": f.url})), None)
        if not file or not file.name.lower().endswith((".png", ".jpg", ".jpeg", ".gif")):
            raise invalid(error, f"invalid slack file: {reference}")
        if perf_counter() < file.completed_at + slack.file_ready_after:
            raise invalid(error, f"invalid slack file: {reference}", provoked=True)


def _channel_id(slack, name):
    if name in slack.users:
        return slack.dm(name)
    if name in slack.channels:
        return name
    return next((channel.id for channel in slack.channels.values() if channel.name == name.lstrip("#")), name)


def _find_message(slack, channel, ts):
    find_channel(slack, channel)
    message = slack.posted.get(ts)
    if not message or message.channel != channel or message.deleted or message.only_for:
        raise Refusal("message_not_found", str(ts))
    return message


def _in_range(message, args):
    oldest, ts, latest = float(args.get("oldest") or 0), float(message.ts), float(args.get("latest") or "inf")
    return oldest <= ts <= latest if args.get("inclusive") else oldest < ts < latest


def _read(message, args):
    answer = message.as_json()
    if "metadata" in answer and not args.get("include_all_metadata"):
        answer["metadata"] = {"event_type": answer["metadata"]["event_type"]}
    return answer
