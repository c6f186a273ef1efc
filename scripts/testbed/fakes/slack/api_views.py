"""Web API methods for modals and App Home, and blocks.validate."""

from time import perf_counter

from scripts.testbed.fakes.slack import forms
from scripts.testbed.fakes.slack.api import find_user, method, need_scope
from scripts.testbed.fakes.slack.api_chat import check_images, invalid
from scripts.testbed.fakes.slack.blockkit import TooLong, check_message, check_view
from scripts.testbed.fakes.slack.content import Version, View, walk
from scripts.testbed.fakes.slack.pings import find_pings
from scripts.testbed.fakes.slack.schema import Invalid
from scripts.testbed.fakes.slack.workspace import Refusal


@method("views.open", "trigger_id view")
def open_view(slack, args):
    payload = accept_view(slack, "views.open", args["view"], "modal")
    user = _spend_trigger(slack, args["trigger_id"])
    slack.stacks[user].clear()
    return {"view": view_json(slack, push(slack, user, payload))}


@method("views.push", "trigger_id view")
def push_view(slack, args):
    payload = accept_view(slack, "views.push", args["view"], "modal")
    user = _spend_trigger(slack, args["trigger_id"])
    if not slack.stacks[user]:
        raise Refusal("not_found", "no modal is open")
    return {"view": view_json(slack, push(slack, user, payload))}


@method("views.update", "view")
def update_view(slack, args):
    wanted = args.get("view_id") or args.get("external_id")
    views = [*slack.homes.values(), *(view for stack in slack.stacks.values() for view in stack)]
    view = next((view for view in views if wanted and wanted in (view.id, view.payload.get("external_id"))), None)
    if not view:
        raise Refusal("not_found", str(wanted))
    _check_hash(view, args)
    view.revise(accept_view(slack, "views.update", args["view"], view.payload["type"]))
    return {"view": view_json(slack, view)}


@method("views.publish", "user_id view")
def publish(slack, args):
    user = find_user(slack, args["user_id"]).id
    payload = accept_view(slack, "views.publish", args["view"], "home")
    if user in slack.homes:
        _check_hash(slack.homes[user], args)
        slack.homes[user].revise(payload)
    else:
        slack.homes[user] = View([Version(payload)], slack.new_id("V"), user)
    return {"view": view_json(slack, slack.homes[user])}


@method("blocks.validate")
def validate(slack, args):
    checks = {"blocks": check_message, "message": lambda m: check_message(m.get("blocks", [])), "view": check_view}
    given = [key for key in checks if key in args]
    if len(given) != 1:
        raise Refusal("invalid_arguments", "give exactly one of blocks, message and view")
    try:
        checks[given[0]](args[given[0]])
    except Invalid as problem:
        errors = [{"pointer": problem.pointer, "code": "failed_constraint", "message": str(problem)}]
        raise Refusal(f"invalid_{given[0]}", str(problem), errors=errors) from None
    return {}


def accept_view(slack, via, view, type):
    try:
        check_view(view)
    except Invalid as problem:
        raise invalid("view_too_large" if isinstance(problem, TooLong) else "invalid_arguments", problem) from None
    if view["type"] != type:
        raise invalid("invalid_arguments", f"the view must be of type {type}")
    if any(node.get("type") == "file_input" for node in walk(view)):
        need_scope(slack, "files:read")
    check_images(slack, view["blocks"], "invalid_arguments")
    slack.pings += find_pings(via, view, slack.handles)
    return view


def push(slack, user, payload):
    stack = slack.stacks[user]
    if len(stack) == 3:
        raise Refusal("push_limit_reached")
    below = (stack[0].id, stack[-1].id) if stack else ()
    stack.append(View([Version(payload)], slack.new_id("V"), user, *below))
    return stack[-1]


def view_json(slack, view):
    return {
        "private_metadata": "",
        "callback_id": "",
        "external_id": "",
        **view.payload,
        "id": view.id,
        "hash": view.hash,
        "team_id": slack.team,
        "app_id": slack.app_id,
        "bot_id": slack.bot_id,
        "root_view_id": view.root_id or view.id,
        "previous_view_id": view.previous_id,
        "state": forms.state(view, view.user),
    }


def _check_hash(view, args):
    if args.get("hash") not in (None, view.hash):
        raise Refusal("hash_conflict", view.id)


def _spend_trigger(slack, id):
    trigger = slack.triggers.get(id)
    if not trigger:
        raise Refusal("invalid_trigger_id", id)
    if trigger.uses:
        raise Refusal("exchanged_trigger_id", id)
    if perf_counter() - trigger.at > slack.trigger_lifetime:
        raise Refusal("expired_trigger_id", id)
    trigger.uses += 1
    return trigger.user
