"""The fakes are only worth having if they are strict, and if the real clients work with them."""

import asyncio
import contextlib

import aiohttp
import openai
import pytest
import yaml
from slack_bolt.adapter.socket_mode.async_handler import AsyncSocketModeHandler
from slack_bolt.async_app import AsyncApp
from slack_sdk.errors import SlackApiError
from slack_sdk.web.async_client import AsyncWebClient

from scripts.testbed.fakes.loopback import serve
from scripts.testbed.fakes.model import FakeModel, Reply, prompt_of
from scripts.testbed.fakes.slack import FakeSlack, NoAck
from tests.support import paths

ASKER, SALES = "U0ASKER", "C0SALES"


def plain(text):
    return {"type": "plain_text", "text": text}


def section(text, **flags):
    return {"type": "section", "text": {"type": "mrkdwn", "text": text, **flags}}


def markdown(text):
    return {"type": "markdown", "text": text}


def actions(*elements):
    return {"type": "actions", "elements": list(elements)}


def button(label, action_id="go"):
    return {"type": "button", "text": plain(label), "action_id": action_id}


def menu(*labels, **fields):
    options = [{"text": plain(label), "value": label.lower()} for label in labels]
    return {"type": "static_select", "action_id": "pick", "options": options, **fields}


def table(*rows, type="table", **fields):
    return {"type": type, "rows": [[{"type": "raw_text", "text": cell} for cell in row] for row in rows], **fields}


def chart(categories, labels):
    series = [{"name": "n", "data": [{"label": label, "value": 1} for label in labels]}]
    plot = {"type": "bar", "series": series, "axis_config": {"categories": list(categories)}}
    return {"type": "data_visualization", "title": "Orders", "chart": plot}


def container(*children):
    return {"type": "container", "title": plain("More"), "child_blocks": list(children)}


def modal(*blocks):
    return {"type": "modal", "callback_id": "form", "title": plain("Form"), "submit": plain("Go"), "blocks": [*blocks]}


SQL_INPUT = {
    "type": "input",
    "block_id": "sql",
    "label": plain("SQL"),
    "element": {"type": "plain_text_input", "action_id": "text"},
}


@pytest.fixture
async def slack():
    async with FakeSlack() as slack:
        slack.add_user(ASKER, "asker@example.com")
        slack.add_channel(SALES, "sales", [ASKER])
        yield slack


@pytest.fixture
def client(slack):
    return AsyncWebClient(slack.bot_token, base_url=slack.api_url, retry_handlers=[])


@pytest.fixture(params=["socket", "http"])
async def app(request, slack, client):
    app = AsyncApp(name="test", client=client, signing_secret=slack.signing_secret, process_before_response=True)
    async with contextlib.AsyncExitStack() as stack:
        if request.param == "http":
            runner, _ = await serve(app.web_app())
            stack.push_async_callback(runner.cleanup)
            slack.env(port=runner.addresses[0][1])
        else:
            handler = AsyncSocketModeHandler(app, slack.app_token)
            stack.push_async_callback(handler.close_async)
            await handler.connect_async()
        await slack.connected()
        yield app


async def error_of(call):
    with pytest.raises(SlackApiError) as caught:
        await call
    return caught.value.response["error"]


def test_manifests_differ_only_in_transport():
    folder = paths.ROOT / "manifests"
    socket, http = (yaml.safe_load((folder / f"slack-{name}.yaml").read_bytes()) for name in ("socket", "http"))
    urls = {command.pop("url") for command in http["features"]["slash_commands"]}
    urls |= {http["settings"][key].pop("request_url") for key in ("interactivity", "event_subscriptions")}
    assert urls == {"https://askwell.example.com/slack/events"}
    assert socket["settings"].pop("socket_mode_enabled") and not http["settings"].pop("socket_mode_enabled")
    assert socket == http


@pytest.mark.parametrize(
    ("blocks", "problem"),
    [
        ([section("x")] * 51, "50 items"),
        ([section("x" * 3001)], "3000 characters"),
        ([section("x" * 3000)] * 5, "msg_blocks_too_long"),
        ([markdown("x" * 6001)] * 2, "over 12000"),
        ([section("x", emoji=True)], "additional property"),
        ([{"type": "alert", "text": plain("x")}], "unsupported type"),
        ([container(markdown("x"))], "unsupported type"),
        ([SQL_INPUT, container(SQL_INPUT)], "block_id must be unique"),
        ([actions(button("A"), button("B"))], "action_id must be unique"),
        ([actions(menu("x" * 76))], "75 characters"),
        ([actions(menu("A", initial_option={"text": plain("B"), "value": "a"}))], "initial option"),
        ([table(["a", ""])], "characters, not 0"),
        ([table(["a"]), container(table(["b"]))], "at most 1 table"),
        ([table(*[["x" * 101]] * 100)], "over 10000"),
        ([table(["a", "b"], ["c"], type="data_table", caption="x")], "equal lengths"),
        ([chart("ab", "a")], "one point per category"),
        ([chart("a", "a")] * 3, "at most 2"),
        ([{"type": "image", "alt_text": "x", "slack_file": {"id": "F0NONE"}}], "invalid slack file"),
    ],
)
async def test_bad_blocks_are_refused(slack, client, blocks, problem):
    await error_of(client.chat_postMessage(channel=SALES, text="x", blocks=blocks))
    assert problem in repr(slack.refused)
    assert not slack.messages()


@pytest.mark.parametrize(
    ("message", "kinds"),
    [
        ({"text": "<!here> <@U0ASKER> <!subteam^S0TEAM>"}, {"broadcast", "user", "usergroup"}),
        ({"text": "&lt;!here&gt; @here orders.id"}, set()),
        ({"text": "https://example.com"}, {"link", "unfurl"}),
        ({"text": "example.com", "unfurl_links": False, "unfurl_media": False}, {"link"}),
        ({"text": "https://example.com", "parse": "none"}, set()),
        ({"blocks": [section("@here")]}, {"broadcast"}),
        ({"blocks": [section("@here https://example.com", verbatim=True), table(["<!here>"])]}, set()),
        ({"blocks": [markdown("<!channel> ![x](//example.test)")]}, {"broadcast", "link", "unfurl"}),
    ],
)
async def test_pings_are_noticed(slack, client, message, kinds):
    await client.chat_postMessage(channel=SALES, **{"text": "x", **message})
    assert {ping.kind for ping in slack.pings} == kinds


async def test_tokens_scopes_and_membership_are_checked(slack, client):
    slack.add_channel("C0OPEN", "open", bot_is_member=False)
    slack.add_channel("C0SECRET", "secret", private=True, bot_is_member=False)
    assert await error_of(client.chat_postMessage(channel="C0OPEN", text="x")) == "not_in_channel"
    assert await error_of(client.chat_postMessage(channel="C0SECRET", text="x")) == "channel_not_found"
    assert await error_of(client.auth_test(token="xoxb-wrong")) == "invalid_auth"
    slack.scopes.remove("files:read")
    assert await error_of(client.files_info(file="F0NONE")) == "missing_scope"
    assert await error_of(client.blocks_validate(view=modal(table(["a"])))) == "invalid_view"
    assert "chat:write" in (await client.auth_test()).headers["x-oauth-scopes"]
    slack.page_size = 1
    pages = await client.conversations_list(types="public_channel,private_channel")
    assert [page["channels"][0]["name"] async for page in pages] == ["sales", "open"]


async def test_update_replaces_blocks_and_has_a_lower_limit(slack, client):
    ts = (await client.chat_postMessage(channel=SALES, text="x" * 4001, blocks=[section("a &amp; b")]))["ts"]
    assert await error_of(client.chat_update(channel=SALES, ts=ts, text="x" * 4001)) == "msg_too_long"
    await client.chat_update(channel=SALES, ts=ts, text="plain")
    assert [version.text for version in slack.messages()[0].versions] == ["a & b", "plain"]


async def test_faults_on_demand(slack, client):
    for fault in ("ratelimited", "drop_before", "drop_after", "http_500", "is_archived"):
        slack.fail("chat.postMessage", fault)
        with pytest.raises((SlackApiError, aiohttp.ClientError)):
            await client.chat_postMessage(channel=SALES, text=fault)
    assert [message.text for message in slack.messages()] == ["drop_after"]
    slack.rate_limits = True
    for _ in range(20):
        await client.usergroups_list()
    assert await error_of(client.usergroups_list()) == "ratelimited"
    assert not slack.refused


async def test_uploads(slack, client):
    await client.files_upload_v2(channel=SALES, filename="a.csv", content="n\n1\n", initial_comment="<!here>")
    assert slack.files(SALES)[0].text == "n\n1\n"
    assert slack.pings[0].kind == "broadcast"

    slack.file_ready_after = 60
    uploaded = await client.files_upload_v2(filename="chart.png", content=b"png")
    blocks = [{"type": "image", "alt_text": "x", "slack_file": {"id": uploaded["file"]["id"]}}]
    assert await error_of(client.chat_postMessage(channel=SALES, text="x", blocks=blocks)) == "invalid_blocks"
    slack.file_ready_after = 0
    await client.chat_postMessage(channel=SALES, text="x", blocks=blocks)

    url = (await client.files_getUploadURLExternal(filename="short.csv", length=9))["upload_url"]
    async with aiohttp.ClientSession() as http, http.post(url, data=b"short") as response:
        assert response.status == 400
    assert [refusal.error for refusal in slack.refused] == ["length_mismatch"]


async def test_a_mention_arrives_twice_and_a_dm_once(slack, app):
    seen = []

    @app.event("message")
    @app.event("app_mention")
    async def record(event, request):
        seen.append((event.get("subtype", event["type"]), request.headers.get("x-slack-retry-num", ["0"])[0]))

    question = await slack.say(ASKER, SALES, f"{slack.mention} a < b")
    assert question.fallback == "<@U0BOT> a &lt; b"
    assert sorted(seen) == [("app_mention", "0"), ("message", "0")]
    await slack.edit(question, f"{slack.mention} a > b")
    assert sorted(seen[2:]) == [("app_mention", "0"), ("message_changed", "0")]
    await slack.disconnect()
    await slack.redeliver(await slack.say(ASKER, slack.dm(ASKER), slack.mention))
    assert seen[4:] == [("message", "0"), ("message", "1")]


async def test_command_click_and_form(slack, app):
    @app.command("/askwell")
    async def command(ack):
        await ack(text="x", blocks=[table(["n"], ["1"]), actions(button("Edit"))])

    @app.action("go")
    async def edit(ack, body, client, respond):
        await ack()
        await client.views_open(trigger_id=body["trigger_id"], view=modal(SQL_INPUT, actions(menu("North", "South"))))
        await respond(text=await error_of(client.views_push(trigger_id=body["trigger_id"], view=modal())))

    @app.action("pick")
    async def pick(ack, action, body, client):
        await ack()
        view = modal(SQL_INPUT, section(action["selected_option"]["value"]))
        await client.views_update(view_id=body["view"]["id"], hash=body["view"]["hash"], view=view)

    @app.view("form")
    async def save(ack, view):
        valid = view["state"]["values"]["sql"]["text"]["value"].startswith("SELECT")
        await (ack() if valid else ack(response_action="errors", errors={"sql": "Not a query."}))

    await slack.command(ASKER, SALES, "/askwell", "help")
    [reply] = slack.ephemerals(ASKER)
    assert (reply.table, reply.buttons) == ([["n"], ["1"]], ["Edit"])
    await slack.click(ASKER, reply, "Edit")
    assert reply.text == "exchanged_trigger_id"

    form = slack.fill(ASKER, {"SQL": "nonsense"})
    await slack.select(ASKER, form, "pick", "South")
    assert "south" in form.text
    await slack.submit(ASKER)
    assert form.errors == {"SQL": "Not a query."}
    await slack.submit(ASKER, {"SQL": "SELECT 1"})
    assert not slack.modals(ASKER)


async def test_home_and_a_missing_ack(slack, app):
    @app.event("app_home_opened")
    async def home(event, client):
        await client.views_publish(user_id=event["user"], view={"type": "home", "blocks": [actions(button("Ask"))]})

    await slack.open_home(ASKER)
    view = await slack.until(lambda: slack.home(ASKER))
    slack.transport.ack_timeout = 0.1
    with pytest.raises(NoAck):
        await slack.click(ASKER, view, "Ask")
    with pytest.raises(AssertionError, match="home of U0ASKER"):
        await slack.until(lambda: slack.messages()[0], timeout=0)


async def test_the_model_follows_its_script():
    async with FakeModel() as model, openai.AsyncOpenAI(base_url=model.url, api_key="x", max_retries=0) as client:

        async def ask(text):
            answer = await client.chat.completions.create(model="m", messages=[{"role": "user", "content": text}])
            return answer.choices[0].message.content

        release = asyncio.Event()
        model.respond = lambda body: Reply("held", wait=release) if prompt_of(body) == "hold" else None
        model.reply("queued")
        held = asyncio.create_task(ask("hold"))
        assert await ask("first") == "queued"
        assert not held.done()
        release.set()
        assert await held == "held"
        with pytest.raises(openai.BadRequestError):
            await ask("second")
        assert (len(model.requests), len(model.unscripted)) == (3, 1)
