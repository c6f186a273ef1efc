"""Check the whole set-up. Every fault comes with the way to mend it."""

import json
from collections.abc import AsyncIterator, Sequence
from contextlib import AsyncExitStack
from dataclasses import dataclass
from enum import Enum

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
from core.spaces.dataset import Space
from core.spaces.file import SpaceFile
from core.spaces.spec import SpaceSpec
from core.spaces.validation import mistakes


class Severity(Enum):
    """How a check came out. The value is the mark that is printed."""

    OK = "✓"
    CAUTION = "!"
    FAULT = "✗"


COLOURS = {Severity.OK: "", Severity.CAUTION: "yellow", Severity.FAULT: "red"}


@dataclass(frozen=True)
class Diagnosis:
    """The result of one check."""

    level: Severity
    text: str


async def report(settings: Settings) -> bool:
    """Print the result of every check. Returns whether all is well."""
    console = Console()
    faults = 0
    async for diagnosis in examine(settings):
        indented = diagnosis.text.replace("\n", "\n  ")
        say(console, f"{diagnosis.level.value} {indented}", COLOURS[diagnosis.level])
        if diagnosis.level is Severity.FAULT:
            faults += 1
    verdict = f"{counted(faults, 'fault')} to mend." if faults else "All is well."
    say(console, f"\n{verdict}", "bold")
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
                yield Diagnosis(Severity.FAULT, str(error))


async def _check_state_and_spaces(
    engine: Engine, stack: AsyncExitStack, specs: list[SpaceSpec]
) -> AsyncIterator[Diagnosis]:
    """Open the engine on `stack`, and add each space to `specs`, for the checks that follow."""
    require_lasting_state(engine.settings)
    await stack.enter_async_context(engine)
    state = f"SQLite in {engine.settings.home}" if engine.operations.state_is_sqlite else "PostgreSQL"
    yield Diagnosis(Severity.OK, f"State: {state}")

    spaces = {space.name: space for space in await engine.spaces.all()}
    for path in engine.settings.space_files():
        try:
            file = SpaceFile(path)
            # A file that is about to be applied is checked in place of the stored space.
            spaces[file.spec.name] = await engine.spaces.preview(file)
        except AskwellError as error:
            yield Diagnosis(Severity.FAULT, str(error))
    if not spaces:
        advice = "Run `askwell space init DATA > space.yaml`, edit the file, then `askwell space apply space.yaml`."
        yield Diagnosis(Severity.FAULT, f"There is no space yet. {advice}")
    for space in spaces.values():
        specs.append(space.spec)
        for diagnosis in await _check_space(engine, space):
            yield diagnosis


async def _check_space(engine: Engine, space: Space) -> list[Diagnosis]:
    """Check that a space's data can be read, and that its saved queries run."""
    subject = f"Space {space.name}"
    try:
        dataset = await engine.operations.dataset(space)
        found = await mistakes(dataset)
    except AskwellError as error:
        return [
            Diagnosis(Severity.FAULT, f"{subject}: {error} Restore the data, or correct `data` and apply the file.")
        ]
    advice = "Mend the data, or correct the file and apply it."
    diagnoses = [Diagnosis(Severity.FAULT, f"{subject}: {mistake} {advice}") for mistake in found]
    if not found:
        diagnoses.append(Diagnosis(Severity.OK, f"{subject}: its tables and saved queries all run"))
    diagnoses += [Diagnosis(Severity.CAUTION, caution) for caution in dataset.cautions()]
    return diagnoses


async def _check_model(engine: Engine) -> AsyncIterator[Diagnosis]:
    if not engine.operations.has_model:
        yield Diagnosis(Severity.FAULT, NO_MODEL)
        return
    try:
        await engine.operations.try_model()
    except AskwellError as error:
        yield Diagnosis(
            Severity.FAULT, f"Model: {error} It is set by OPENAI_BASE_URL, OPENAI_API_KEY and ASKWELL_MODEL."
        )
    else:
        yield Diagnosis(Severity.OK, f"Model: {engine.settings.askwell_model} replies")


async def _check_slack(engine: Engine, specs: list[SpaceSpec]) -> AsyncIterator[Diagnosis]:
    async with SlackApi(engine.settings) as api:
        me = await Installation.of(api)
        yield Diagnosis(Severity.OK, f"Slack: the bot token works, for {me.url}")
        yield await _check_transport(engine.settings, api)
        yield _check_scopes(me)
        yield await _check_blocks(api, me)
        directory = SlackDirectory(api, me)
        joined = await directory.joined_channels()
        for spec in specs:
            pins = await engine.operations.pinned_channels(spec)
            for reference in filter(None, [*spec.channels, spec.review_channel]):
                yield _check_channel(spec, reference, pins.get(reference.lower()), joined)
            for holder in _people_and_groups(spec):
                if not await _exists(directory, holder):
                    advice = "Correct it in the file."
                    yield Diagnosis(Severity.FAULT, f"Space {spec.name}: Slack has no active {holder}. {advice}")


async def _check_transport(settings: Settings, api: SlackApi) -> Diagnosis:
    try:
        await require_transport(settings, api)
    except AskwellError as error:
        return Diagnosis(Severity.FAULT, str(error))
    transport = "Socket Mode" if settings.slack_app_token else "signed HTTP"
    return Diagnosis(Severity.OK, f"Slack: set up for {transport}")


def _check_scopes(me: Installation) -> Diagnosis:
    manifest = yaml.safe_load((MANIFESTS / "slack-socket.yaml").read_bytes())
    missing = [scope for scope in manifest["oauth_config"]["scopes"]["bot"] if scope not in me.scopes]
    if not missing:
        return Diagnosis(Severity.OK, "Slack: the app has every scope that it needs")
    advice = "Add them under OAuth & Permissions, then reinstall the app."
    return Diagnosis(Severity.FAULT, f"Slack: the app lacks these scopes: {', '.join(missing)}. {advice}")


async def _check_blocks(api: SlackApi, me: Installation) -> Diagnosis:
    """Have Slack validate a specimen of each kind of message and form."""
    for name, field, payload in specimens(me):
        try:
            await api.call("blocks.validate", **{field: json.dumps(payload)})
        except SlackRefused as refusal:
            return Diagnosis(
                Severity.FAULT,
                f"Slack does not accept {name} ({refusal.slack_code} {refusal.details}). Such messages go out as plain "
                "text. Upgrade Askwell, and report this line if it remains.",
            )
    return Diagnosis(Severity.OK, "Slack: it accepts our blocks")


def _check_channel(spec: SpaceSpec, reference: str, pinned: str | None, joined: Sequence[Channel]) -> Diagnosis:
    """Check that the bot is in a channel. `pinned` is the id of the channel that a #name was first found to be."""
    wanted = (pinned or reference).lower()
    channel = next((each for each in joined if wanted in (each.id.lower(), f"#{each.name}")), None)
    if pinned and (channel is None or f"#{channel.name}" != reference.lower()):
        now = f"is now #{channel.name}" if channel else "the bot is no longer in"
        advice = "Put the id of the channel that you mean in its place."
        return Diagnosis(
            Severity.CAUTION if channel else Severity.FAULT,
            f"Space {spec.name}: {reference} stands for {pinned}, which {now}. {advice}",
        )
    if channel is None:
        advice = "Check its name, then type /invite @Askwell there."
        return Diagnosis(Severity.FAULT, f"Space {spec.name}: the bot is not in {reference}. {advice}")
    if channel.external and not spec.allow_shared_channels:
        advice = "Answers go by DM unless the space has `allow_shared_channels: true`."
        return Diagnosis(
            Severity.CAUTION, f"Space {spec.name}: #{channel.name} is shared with another company. {advice}"
        )
    return Diagnosis(Severity.OK, f"Space {spec.name}: the bot is in #{channel.name}")


def _people_and_groups(spec: SpaceSpec) -> list[str]:
    """All whom a space names, in its roles and its row rules, each once."""
    named = list(spec.access.holders(Role.ASK))
    for rule in spec.row_access:
        named += rule.who
    return list(dict.fromkeys(named))


async def _exists(directory: SlackDirectory, holder: str) -> bool:
    if is_group(holder):
        return bool(await directory.group(holder))
    if "@" in holder:
        return bool(await directory.with_email(holder))
    return holder == EVERYONE or (await directory.person(holder)).membership is not Membership.NONE
