"""The connection to Slack's Web API."""

from aiohttp import web

from bot.slack.api import SlackApi
from core.settings import Settings
from scripts.testbed.fakes.loopback import serve


async def test_a_proxy_in_the_environment_is_used(setenv):
    async def answer_as_proxy(_request):
        return web.Response(text="from the proxy")

    proxy = web.Application()
    proxy.router.add_get("/file", answer_as_proxy)
    runner, url = await serve(proxy)
    setenv({"SLACK_BOT_TOKEN": "xoxb-test", "http_proxy": url, "no_proxy": ""})
    async with SlackApi(Settings()) as api, api.client.session.get("http://127.0.0.1:9/file") as response:
        assert await response.text() == "from the proxy"
    await runner.cleanup()
