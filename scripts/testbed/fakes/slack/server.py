"""The HTTP side of the fake: arguments, tokens, scopes, rate limits and faults on demand."""

import asyncio
import json
import math
from collections import defaultdict, deque
from time import perf_counter

from aiohttp import web

from scripts.testbed.fakes.loopback import serve
from scripts.testbed.fakes.slack import api_chat, api_directory, api_files, api_views  # noqa: F401 (they fill METHODS)
from scripts.testbed.fakes.slack.api import METHODS, need_scope
from scripts.testbed.fakes.slack.transports import Transport
from scripts.testbed.fakes.slack.workspace import Call, Refusal, Workspace

JSON_ARGUMENTS = {"blocks", "attachments", "view", "message", "metadata", "files"}
FLAGS = {
    *("unfurl_links", "unfurl_media", "link_names", "inclusive", "include_all_metadata", "include_users"),
    *("exclude_archived", "replace_original", "delete_original"),
}


class Server(Workspace):
    def __init__(self):
        super().__init__()
        self.transport = Transport(self)
        self.delays = {}  # Seconds by method, taken before it has any effect.
        self.held = []  # The calls that are in such a delay now.
        self.mishap = None  # Given a method's name, it may return a fault as `fail` takes them.
        self.rate_limits = False
        self.clock = perf_counter  # The one that rate limits go by.
        self._faults = defaultdict(deque)
        self._recent = defaultdict(deque)

    async def __aenter__(self):
        app = web.Application(client_max_size=2**24)
        app.router.add_route("*", "/api/{method}", self._api)
        app.router.add_post("/respond/{id}", self._response_url)
        app.router.add_post("/files/{id}", self._upload)
        app.router.add_get("/files/{id}", self._download)
        app.router.add_get("/socket", self.transport.accept_socket)
        self._runner, self.base_url = await serve(app)
        self.api_url = f"{self.base_url}/api/"
        return self

    async def __aexit__(self, *_):
        await self.transport.close()
        await self._runner.cleanup()

    def env(self, port=None):
        """The app's environment. With a port, events go there as signed HTTP from now on; else by Socket Mode."""
        self.transport.events_url = port and f"http://127.0.0.1:{port}/slack/events"
        common = {"SLACK_API_URL": self.api_url, "SLACK_BOT_TOKEN": self.bot_token}
        if port:
            return {**common, "SLACK_SIGNING_SECRET": self.signing_secret, "PORT": str(port)}
        return {**common, "SLACK_APP_TOKEN": self.app_token}

    def fail(self, method, fault, times=1, retry_after=1):
        """Makes the next calls fail. Besides API methods there are "upload" and "response_url".

        A fault is a Slack error code, "http_" and a status, "drop_before" or "drop_after" (the connection is lost
        before or after the call takes effect), or None to let a call through.
        """
        assert method in METHODS or method in ("upload", "response_url"), f"The fake has no method {method}."
        self._faults[method].extend([(fault, retry_after)] * times)

    def heal(self):
        self._faults.clear()
        self.delays.clear()
        self.mishap = None

    async def _api(self, request):
        name, args = request.match_info["method"], await _arguments(request)

        async def run():
            return self._reply({"ok": True, **self._invoke(name, args, request)})

        return await self._handle(request, Call(name, args), run)

    async def _response_url(self, request):
        args = await _arguments(request)

        async def run():
            origin = self.response_urls[request.match_info["id"]]
            origin.uses += 1
            if origin.uses > 5 or perf_counter() - origin.at > 1800:
                raise Refusal("used_url" if origin.uses > 5 else "expired_url")
            api_chat.respond(self, origin, args)
            return web.Response(text="ok")

        return await self._handle(request, Call("response_url", args), run, refusal_status=404)

    async def _upload(self, request):
        call = Call("upload", {"file": request.match_info["id"]})
        return await self._handle(request, call, lambda: api_files.receive(self, request), refusal_status=400)

    async def _download(self, request):
        return api_files.download(self, request)

    async def _handle(self, request, call, run, refusal_status=200):
        self.calls.append(call)
        faults = self._faults[call.method]
        fault, retry_after = faults.popleft() if faults else self._over_rate(call)
        call.error = fault = fault or (self.mishap and self.mishap(call.method))
        if delay := self.delays.get(call.method):
            call.port = request.transport and request.transport.get_extra_info("peername")[1]
            self.held.append(call)
            self.changed()
            await asyncio.sleep(delay)
            self.held.remove(call)
        try:
            if fault == "ratelimited":
                return self._reply({"ok": False, "error": fault}, 429, {"Retry-After": str(retry_after or 1)})
            if fault and fault.startswith("http_"):
                return web.Response(status=int(fault[5:]), text="<h1>Server Error</h1>", content_type="text/html")
            if fault and not fault.startswith("drop_"):
                raise Refusal(fault, provoked=True)
            return web.Response() if fault == "drop_before" else await run()
        except Refusal as refusal:
            call.error = refusal.error
            self.refuse(call.method, refusal)
            return self._reply({"ok": False, "error": refusal.error, **refusal.extra}, refusal_status)
        except ConnectionError:  # The app gave up in the middle of an upload.
            call.error = "connection_lost"
            return web.Response(status=400)
        except Exception as error:  # Arguments too malformed to check must still fail the test.
            self.refuse(call.method, Refusal("fatal_error", repr(error)))
            raise
        finally:
            if fault in ("drop_before", "drop_after") and request.transport:
                request.transport.close()
            self.changed()

    def _invoke(self, name, args, request):
        if name not in METHODS:
            raise Refusal("unknown_method")
        token = request.headers.get("Authorization", "").removeprefix("Bearer ") or args.get("token")
        if token != (self.app_token if name == "apps.connections.open" else self.bot_token):
            known = token in (self.app_token, self.bot_token)
            raise Refusal("not_allowed_token_type" if known else "invalid_auth" if token else "not_authed")
        method = METHODS[name]
        if method.scope:
            need_scope(self, method.scope)
        if missing := [key for key in method.required if args.get(key) in (None, "", [])]:
            raise Refusal("invalid_arguments", f"missing {missing}")
        return method.run(self, args)

    def _over_rate(self, call):
        if not (self.rate_limits and call.method in METHODS):
            return None, None
        recent = self._recent[call.method, call.args.get("channel") if call.method == "chat.postMessage" else None]
        now = self.clock()
        while recent and recent[0] <= now - 60:
            recent.popleft()
        if len(recent) >= METHODS[call.method].per_minute:
            return "ratelimited", math.ceil(recent[0] + 60 - now)
        recent.append(now)
        return None, None

    def _reply(self, body, status=200, headers=None):
        headers = {"x-oauth-scopes": ",".join(sorted(self.scopes)), **(headers or {})}
        return web.json_response(body, status=status, headers=headers)


async def _arguments(request):
    """Slack takes the same arguments from the query, a form or JSON."""
    raw = request.content_type == "application/json" and await request.read()
    args = {**request.query, **(json.loads(raw) if raw else await request.post())}
    for key, value in args.items():
        if key in FLAGS and value is not None:
            args[key] = str(value).lower() in ("1", "true")
        elif key in JSON_ARGUMENTS and isinstance(value, str) and value:
            args[key] = json.loads(value)
    return args
