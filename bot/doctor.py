"""Check the whole set-up. Every fault comes with the way to mend it."""

import json
from collections.abc import AsyncIterator, Sequence
from contextlib import AsyncExitStack
from dataclasses import dataclass
from typing import Literal

import yaml
from rich.console import Console

from bot.cli.display import say
from bot.manifests import MANIFESTS
from bot.serve import require_lasting_state, require_transport
from bot.slack.api import SlackApi, SlackRefused
from bot.slack.identity import Installation, SlackDirectory
from bot.slack.views.specimens import specimens
from core.access import EVERYONE, Channel, Membership, Role, is_group
from core.engine import Engine
from core.errors import AskwellError
from core.llm import NO_MODEL
from core.phrases import counted
from core.settings import Settings
from core.spaces.file import SpaceFile
from core.spaces.spec import SpaceSpec
from core.spaces.validation import mistakes

MARKS = {"ok": ("✓", "green"), "caution": ("!", "yellow"), "fault": ("✗", "red")}


@dataclass(frozen=True)
class Finding:
    level: Literal["ok", "caution", "fault"]
    text: str


async def report(settings: Settings) -> bool:
    console, faults = Console(), 0
    async for finding in examine(settings):
        mark, colour = MARKS[finding.level]
        say(console, f"{mark} " + finding.text.replace("\n", "\n  "), "" if finding.level == "ok" else colour)
        faults += finding.level == "fault"
    say(console, f"\n{counted(faults, 'fault')} to mend." if faults else "\nAll is well.", "bold")
    return not faults


async def examine(settings: Settings) -> AsyncIterator[Finding]:
    specs: list[SpaceSpec] = []
    engine = Engine(settings)
    async with AsyncExitStack() as stack:
        for checks in (_state_and_spaces(engine, stack, specs), _model(engine), _slack(engine, specs)):
            try:
                async for finding in checks:
                    yield finding
            except AskwellError as error:
                yield Finding("fault", str(error))


async def _state_and_spaces(engine: Engine, stack: AsyncExitStack, specs: list[SpaceSpec]) -> AsyncIterator[Finding]:
    require_lasting_state(engine.settings)
    await stack.enter_async_context(engine)
    yield Finding(
        "ok", f"State: {f'SQLite in {engine.settings.home}' if engine.operations.state_is_sqlite else 'PostgreSQL'}"
    )
    spaces = {space.name: space for space in await engine.spaces.all()}
    for path in engine.settings.space_files():
        try:
            file = SpaceFile(path)
            spaces[file.spec.name] = await engine.spaces.preview(file)
        except AskwellError as error:
            yield Finding("fault", str(error))
    if not spaces:
        advice = "Run `askwell space init DATA > space.yaml`, edit the file, then `askwell space apply space.yaml`."
        yield Finding("fault", f"There is no space yet. {advice}")
    for name, space in spaces.items():
        specs.append(space.spec)
        try:
            dataset = await engine.operations.dataset(space)
            found = await mistakes(dataset)
        except AskwellError as error:
            yield Finding("fault", f"Space {name}: {error} Restore the data, or correct `data` and apply the file.")
            continue
        for mistake in found:
            yield Finding("fault", f"Space {name}: {mistake} Mend the data, or correct the file and apply it.")
        if not found:
            yield Finding("ok", f"Space {name}: its tables and saved queries all run")
        for caution in dataset.cautions():
            yield Finding("caution", caution)


async def _model(engine: Engine) -> AsyncIterator[Finding]:
    if not engine.operations.has_model:
        yield Finding("fault", NO_MODEL)
        return
    try:
        await engine.operations.try_model()
    except AskwellError as error:
        yield Finding("fault", f"Model: {error} It is set by OPENAI_BASE_URL, OPENAI_API_KEY and ASKWELL_MODEL.")
    else:
        yield Finding("ok", f"Model: {engine.settings.askwell_model} replies")


async def _slack(engine: Engine, specs: list[SpaceSpec]) -> AsyncIterator[Finding]:
    settings = engine.settings
    async with SlackApi(settings) as api:
        me = await Installation.of(api)
        yield Finding("ok", f"Slack: the bot token works, for {me.url}")
        try:
            await require_transport(settings, api)
            yield Finding("ok", f"Slack: set up for {'Socket Mode' if settings.slack_app_token else 'signed HTTP'}")
        except AskwellError as error:
            yield Finding("fault", str(error))
        needed = yaml.safe_load((MANIFESTS / "slack-socket.yaml").read_bytes())["oauth_config"]["scopes"]["bot"]
        if missing := [scope for scope in needed if scope not in me.scopes]:
            advice = "Add them under OAuth & Permissions, then reinstall the app."
            yield Finding("fault", f"Slack: the app lacks these scopes: {', '.join(missing)}. {advice}")
        else:
            yield Finding("ok", "Slack: the app has every scope that it needs")
        yield await _blocks(api, me)
        directory = SlackDirectory(api, me)
        joined = await directory.joined_channels()
        for spec in specs:
            pins = await engine.operations.pinned_channels(spec)
            for reference in filter(None, [*spec.channels, spec.review_channel]):
                yield _channel(spec, reference, pins.get(reference.lower()), joined)
            for holder in dict.fromkeys(
                [*spec.access.holders(Role.ASK), *(who for rule in spec.row_access for who in rule.who)]
            ):
                if not await _exists(directory, holder):
                    yield Finding("fault", f"Space {spec.name}: Slack has no active {holder}. Correct it in the file.")


async def _blocks(api: SlackApi, me: Installation) -> Finding:
    for name, field, payload in specimens(me):
        try:
            await api.call("blocks.validate", **{field: json.dumps(payload)})
        except SlackRefused as refusal:
            return Finding(
                "fault",
                f"Slack does not accept {name} ({refusal.slack_code} {refusal.details}). Such messages go out as plain "
                "text. Upgrade Askwell, and report this line if it remains.",
            )
    return Finding("ok", "Slack: it accepts our blocks")


def _channel(spec: SpaceSpec, reference: str, pinned: str | None, joined: Sequence[Channel]) -> Finding:
    """`pinned` is the id of the channel that a #name was first found to be."""
    wanted = (pinned or reference).lower()
    channel = next((each for each in joined if wanted in (each.id.lower(), f"#{each.name}")), None)
    if pinned and (channel is None or f"#{channel.name}" != reference.lower()):
        now = f"is now #{channel.name}" if channel else "the bot is no longer in"
        advice = "Put the id of the channel that you mean in its place."
        return Finding(
            "caution" if channel else "fault",
            f"Space {spec.name}: {reference} stands for {pinned}, which {now}. {advice}",
        )
    if channel is None:
        advice = "Check its name, then type /invite @Askwell there."
        return Finding("fault", f"Space {spec.name}: the bot is not in {reference}. {advice}")
    if channel.external and not spec.allow_shared_channels:
        advice = "Answers go by DM unless the space has `allow_shared_channels: true`."
        return Finding("caution", f"Space {spec.name}: #{channel.name} is shared with another company. {advice}")
    return Finding("ok", f"Space {spec.name}: the bot is in #{channel.name}")


async def _exists(directory: SlackDirectory, holder: str) -> bool:
    if is_group(holder):
        return bool(await directory.group(holder))
    if "@" in holder:
        return bool(await directory.with_email(holder))
    return holder == EVERYONE or (await directory.person(holder)).membership is not Membership.NONE
