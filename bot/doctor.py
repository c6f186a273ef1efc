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
class Diagnosis:
    """The result of one check."""

    level: Literal["ok", "caution", "fault"]
    text: str


async def report(settings: Settings) -> bool:
    """Print the result of every check. Returns whether all is well."""
    console, faults = Console(), 0
    async for diagnosis in examine(settings):
        mark, colour = MARKS[diagnosis.level]
        say(console, f"{mark} " + diagnosis.text.replace("\n", "\n  "), "" if diagnosis.level == "ok" else colour)
        if diagnosis.level == "fault":
            faults += 1
    say(console, f"\n{counted(faults, 'fault')} to mend." if faults else "\nAll is well.", "bold")
    return not faults


async def examine(settings: Settings) -> AsyncIterator[Diagnosis]:
    """Check the state and the spaces, the model, and Slack. A failure in one does not stop the next."""
    specs: list[SpaceSpec] = []
    engine = Engine(settings)
    async with AsyncExitStack() as stack:
        for checks in (
            _check_state_and_spaces(engine, stack, specs),
            _check_model(engine),
            _check_slack(engine, specs),
        ):
            try:
                async for diagnosis in checks:
                    yield diagnosis
            except AskwellError as error:
                yield Diagnosis("fault", str(error))


async def _check_state_and_spaces(
    engine: Engine, stack: AsyncExitStack, specs: list[SpaceSpec]
) -> AsyncIterator[Diagnosis]:
    require_lasting_state(engine.settings)
    await stack.enter_async_context(engine)
    yield Diagnosis(
        "ok", f"State: {f'SQLite in {engine.settings.home}' if engine.operations.state_is_sqlite else 'PostgreSQL'}"
    )
    spaces = {space.name: space for space in await engine.spaces.all()}
    for path in engine.settings.space_files():
        try:
            file = SpaceFile(path)
            spaces[file.spec.name] = await engine.spaces.preview(file)
        except AskwellError as error:
            yield Diagnosis("fault", str(error))
    if not spaces:
        advice = "Run `askwell space init DATA > space.yaml`, edit the file, then `askwell space apply space.yaml`."
        yield Diagnosis("fault", f"There is no space yet. {advice}")
    for name, space in spaces.items():
        specs.append(space.spec)
        try:
            dataset = await engine.operations.dataset(space)
            found = await mistakes(dataset)
        except AskwellError as error:
            yield Diagnosis("fault", f"Space {name}: {error} Restore the data, or correct `data` and apply the file.")
            continue
        for mistake in found:
            yield Diagnosis("fault", f"Space {name}: {mistake} Mend the data, or correct the file and apply it.")
        if not found:
            yield Diagnosis("ok", f"Space {name}: its tables and saved queries all run")
        for caution in dataset.cautions():
            yield Diagnosis("caution", caution)


async def _check_model(engine: Engine) -> AsyncIterator[Diagnosis]:
    if not engine.operations.has_model:
        yield Diagnosis("fault", NO_MODEL)
        return
    try:
        await engine.operations.try_model()
    except AskwellError as error:
        yield Diagnosis("fault", f"Model: {error} It is set by OPENAI_BASE_URL, OPENAI_API_KEY and ASKWELL_MODEL.")
    else:
        yield Diagnosis("ok", f"Model: {engine.settings.askwell_model} replies")


async def _check_slack(engine: Engine, specs: list[SpaceSpec]) -> AsyncIterator[Diagnosis]:
    settings = engine.settings
    async with SlackApi(settings) as api:
        me = await Installation.of(api)
        yield Diagnosis("ok", f"Slack: the bot token works, for {me.url}")
        try:
            await require_transport(settings, api)
            yield Diagnosis("ok", f"Slack: set up for {'Socket Mode' if settings.slack_app_token else 'signed HTTP'}")
        except AskwellError as error:
            yield Diagnosis("fault", str(error))
        needed = yaml.safe_load((MANIFESTS / "slack-socket.yaml").read_bytes())["oauth_config"]["scopes"]["bot"]
        if missing := [scope for scope in needed if scope not in me.scopes]:
            advice = "Add them under OAuth & Permissions, then reinstall the app."
            yield Diagnosis("fault", f"Slack: the app lacks these scopes: {', '.join(missing)}. {advice}")
        else:
            yield Diagnosis("ok", "Slack: the app has every scope that it needs")
        yield await _check_blocks(api, me)
        directory = SlackDirectory(api, me)
        joined = await directory.joined_channels()
        for spec in specs:
            pins = await engine.operations.pinned_channels(spec)
            for reference in filter(None, [*spec.channels, spec.review_channel]):
                yield _check_channel(spec, reference, pins.get(reference.lower()), joined)
            for holder in dict.fromkeys(
                [*spec.access.holders(Role.ASK), *(who for rule in spec.row_access for who in rule.who)]
            ):
                if not await _exists(directory, holder):
                    yield Diagnosis(
                        "fault", f"Space {spec.name}: Slack has no active {holder}. Correct it in the file."
                    )


async def _check_blocks(api: SlackApi, me: Installation) -> Diagnosis:
    for name, field, payload in specimens(me):
        try:
            await api.call("blocks.validate", **{field: json.dumps(payload)})
        except SlackRefused as refusal:
            return Diagnosis(
                "fault",
                f"Slack does not accept {name} ({refusal.slack_code} {refusal.details}). Such messages go out as plain "
                "text. Upgrade Askwell, and report this line if it remains.",
            )
    return Diagnosis("ok", "Slack: it accepts our blocks")


def _check_channel(spec: SpaceSpec, reference: str, pinned: str | None, joined: Sequence[Channel]) -> Diagnosis:
    """`pinned` is the id of the channel that a #name was first found to be."""
    wanted = (pinned or reference).lower()
    channel = next((each for each in joined if wanted in (each.id.lower(), f"#{each.name}")), None)
    if pinned and (channel is None or f"#{channel.name}" != reference.lower()):
        now = f"is now #{channel.name}" if channel else "the bot is no longer in"
        advice = "Put the id of the channel that you mean in its place."
        return Diagnosis(
            "caution" if channel else "fault",
            f"Space {spec.name}: {reference} stands for {pinned}, which {now}. {advice}",
        )
    if channel is None:
        advice = "Check its name, then type /invite @Askwell there."
        return Diagnosis("fault", f"Space {spec.name}: the bot is not in {reference}. {advice}")
    if channel.external and not spec.allow_shared_channels:
        advice = "Answers go by DM unless the space has `allow_shared_channels: true`."
        return Diagnosis("caution", f"Space {spec.name}: #{channel.name} is shared with another company. {advice}")
    return Diagnosis("ok", f"Space {spec.name}: the bot is in #{channel.name}")


async def _exists(directory: SlackDirectory, holder: str) -> bool:
    if is_group(holder):
        return bool(await directory.group(holder))
    if "@" in holder:
        return bool(await directory.with_email(holder))
    return holder == EVERYONE or (await directory.person(holder)).membership is not Membership.NONE
