"""Run the bot, in Socket Mode or over signed HTTP."""

import asyncio
import gc
import logging
import os
import signal
import time
from collections.abc import AsyncIterator, Callable
from contextlib import AsyncExitStack, asynccontextmanager
from dataclasses import dataclass
from pathlib import Path

from aiohttp import web
from slack_bolt.adapter.socket_mode.async_handler import AsyncSocketModeHandler

from bot.health import Health
from bot.logs import start_logging
from bot.slack.api import SlackApi, SlackRefused
from bot.slack.app import open_app
from bot.slack.listeners.dispatcher import ACK_SECONDS, Dispatcher
from core.engine import Engine
from core.errors import AskwellError, BadInput, Conflict
from core.settings import Settings
from core.spaces.dataset import Space
from core.spaces.file import SpaceFile

log = logging.getLogger("askwell")

GRACE_SECONDS = 10
SERVING_GC_THRESHOLD = 700  # Python 3.11's default, which keeps the collector's pauses short.


@dataclass(frozen=True)
class WipingHost:
    """A hosting service that wipes its disk at every restart."""

    name: str
    variable: str  # It sets this in the environment.
    offers_disks: bool = False  # A lasting one can be attached.


WIPING_HOSTS = (
    WipingHost("Heroku", "DYNO"),
    WipingHost("Cloud Run", "K_SERVICE"),
    WipingHost("App Engine", "GAE_APPLICATION"),
    WipingHost("Scalingo", "SCALINGO_APPLICATION_ID"),
    WipingHost("Railway", "RAILWAY_ENVIRONMENT_NAME", offers_disks=True),
    WipingHost("Render", "RENDER", offers_disks=True),
    WipingHost("Fly.io", "FLY_APP_NAME", offers_disks=True),
    WipingHost("Koyeb", "KOYEB_APP_NAME", offers_disks=True),
)


async def serve(settings: Settings) -> None:
    """Run until SIGINT or SIGTERM."""
    start_logging(settings)
    stop = asyncio.Event()
    for number in (signal.SIGINT, signal.SIGTERM):
        asyncio.get_running_loop().add_signal_handler(number, stop.set)
    async with running(settings):
        # What exists now lives for ever, and sweeping it would stall answers.
        gc.freeze()
        gc.set_threshold(SERVING_GC_THRESHOLD)
        await stop.wait()
        log.info("Finishing the work in hand")


@asynccontextmanager
async def running(
    settings: Settings, clock: Callable[[], float] = time.time, grace_seconds: float = GRACE_SECONDS
) -> AsyncIterator[Engine]:
    """Start the whole bot, and stop it on the way out."""
    require_lasting_state(settings)
    async with open_app(settings, clock) as dispatcher, AsyncExitStack() as stack:
        engine = dispatcher.engine
        await require_transport(settings, dispatcher.api)
        await apply_folder(engine)
        if not engine.operations.has_model:
            log.warning("No model is set up, so only verified questions get answers. `askwell doctor` says how.")
        health = Health(engine, dispatcher.api)
        # The scratch folder is checked at every tick, so that the log has a fault though nobody asks.
        await stack.enter_async_context(engine.operations.serving(grace_seconds, health.check_scratch))
        warming_up = asyncio.create_task(_warm_up(engine))
        stack.callback(warming_up.cancel)
        await _listen(dispatcher, health, settings, stack)
        yield engine


def require_lasting_state(settings: Settings) -> None:
    """Refuse to keep the state in SQLite on a host that wipes its disk."""
    if settings.database_url:
        return
    for host in WIPING_HOSTS:
        if not os.environ.get(host.variable):
            continue
        if host.offers_disks and _on_attached_disk(settings):
            continue
        advice = "Add a PostgreSQL database and set DATABASE_URL."
        if host.offers_disks:
            advice += " Or attach a disk and put ASKWELL_HOME on it."
        raise BadInput(
            f"{host.name} wipes its disk at every restart, which would lose the spaces and conversations kept in "
            f"SQLite. {advice}"
        )


def _on_attached_disk(settings: Settings) -> bool:
    """Whether ASKWELL_HOME is on a mount other than the root."""
    *below_root, _root = settings.home, *settings.home.parents
    return any(folder.is_mount() for folder in below_root)


async def require_transport(settings: Settings, api: SlackApi) -> None:
    """Raise unless Socket Mode or signed HTTP is set up."""
    if not settings.slack_app_token:
        if not settings.slack_signing_secret:
            raise BadInput("Set SLACK_APP_TOKEN for Socket Mode, or SLACK_SIGNING_SECRET for HTTP.")
        return
    # The Socket Mode client would try a bad token for ever.
    try:
        await api.call("apps.connections.open", token=settings.slack_app_token.get_secret_value())
    except SlackRefused as refusal:
        raise BadInput(
            f"Slack refused SLACK_APP_TOKEN ({refusal.slack_code}). Under Basic Information, make an app-level token "
            "with the connections:write scope. It starts with xapp-."
        ) from None


async def apply_folder(engine: Engine) -> None:
    """Apply the configured space files. One that fails is logged, and its stored space is kept."""
    for path in engine.settings.space_files():
        try:
            space = await _apply(engine, path)
        except AskwellError as error:
            log.error("%s was not applied, and the stored space is kept.\n%s", path.name, error)
        else:
            log.info("%s is at revision %d", space.name, space.revision)


async def _apply(engine: Engine, path: Path) -> Space:
    try:
        space, _ = await engine.spaces.apply_file(SpaceFile(path))
    except Conflict:  # A replica that started with us may have stored this very file.
        space, _ = await engine.spaces.apply_file(SpaceFile(path))
    return space


async def _warm_up(engine: Engine) -> None:
    """Read each space's schema and values now, so that its first question need not wait for them."""
    for space in await engine.spaces.all():
        try:
            dataset = await engine.operations.dataset(space)
            for caution in dataset.cautions():
                log.warning(caution)
            await engine.operations.sample_values(dataset)
        except AskwellError as error:
            log.warning("The data of %s cannot be read: %s", space.name, error)


async def _listen(dispatcher: Dispatcher, health: Health, settings: Settings, stack: AsyncExitStack) -> None:
    """Connect to Slack, and open the ports that the settings ask for. `stack` closes them."""
    socket = None
    if settings.slack_app_token:
        socket = AsyncSocketModeHandler(dispatcher.app, settings.slack_app_token.get_secret_value())
        stack.push_async_callback(socket.close_async)
        health.socket = socket.client
        await socket.connect_async()  # type: ignore[no-untyped-call]
        log.info("Askwell is connected to Slack in Socket Mode")
    # In Socket Mode, a host that sets PORT expects something to listen on it.
    if not socket or "port" in settings.model_fields_set:
        public = web.Application() if socket else dispatcher.app.web_app(path="/slack/events")
        public.router.add_get("/healthz", health.healthz)
        await _open_port(public, None, settings.port, "PORT", stack)
        log.info("Askwell is listening on port %d", settings.port)
    if port := settings.askwell_metrics_port:
        private = web.Application()
        private.add_routes([web.get("/healthz", health.healthz), web.get("/metrics", health.metrics)])
        await _open_port(private, settings.askwell_metrics_host, port, "ASKWELL_METRICS_PORT", stack)


async def _open_port(site: web.Application, host: str | None, port: int, setting: str, stack: AsyncExitStack) -> None:
    """Serve a site. `setting` is the one to name if the port is taken."""
    runner = web.AppRunner(site, access_log=None, shutdown_timeout=ACK_SECONDS)
    await runner.setup()
    stack.push_async_callback(runner.cleanup)
    try:
        await web.TCPSite(runner, host, port).start()
    except OSError as error:
        raise BadInput(f"Port {port} cannot be used: {os.strerror(error.errno or 0)}. Set {setting}.") from None
