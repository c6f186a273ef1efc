"""The manual keeps up with the product."""

import re
from pathlib import Path

import pytest
import typer.main

from bot.cli.main import app
from bot.manifests import MANIFESTS
from bot.mcp.tools import Tools
from bot.slack.listeners import benchmarks, commands
from core.settings import Settings
from core.spaces.file import SpaceFile
from core.spaces.spec import SpecPart

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
MANUAL = "\n".join(page.read_text() for page in PAGES)
SPACE_FILES = re.findall(r"```yaml\n(.*?)```", MANUAL, re.DOTALL)


def missing(names, text=MANUAL):
    """Only a whole name counts, so that ASKWELL_MODEL_TIMEOUT does not document ASKWELL_MODEL."""
    names = set(names)
    assert names
    return sorted(name for name in names if not re.search(rf"(?<![\w-]){re.escape(name)}(?![\w-])", text))


def command_names(group, prefix="askwell"):
    for name, command in group.commands.items():
        if hasattr(command, "commands"):
            yield from command_names(command, f"{prefix} {name}")
        else:
            yield f"{prefix} {name}"
            yield from (option for parameter in command.params for option in parameter.opts if option[0] == "-")


def prose_of(page):
    return re.sub(r"```.*?```", "", page.read_text(), flags=re.DOTALL)


def anchors(page):
    headings = re.findall(r"^#+ (.+)", prose_of(page), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


def test_every_setting_is_documented():
    assert missing(map(str.upper, Settings.model_fields)) == []


def test_every_command_and_option_is_documented():
    assert missing(command_names(typer.main.get_command(app))) == []


@pytest.mark.parametrize("listener", [commands, benchmarks])
def test_every_slash_command_is_in_the_manifests_its_help_and_the_manual(listener):
    source = Path(listener.__file__).read_text()
    (command,) = re.findall(r'dispatcher.on_command\("(.+?)"\)', source)
    for manifest in ("slack-socket.yaml", "slack-http.yaml"):
        assert f"command: {command}\n" in (MANIFESTS / manifest).read_text()
    cases = re.search(r"match verb:(.*?)return None\n", source, re.DOTALL)[1]
    verbs = [verb for case in re.findall(r'case (".*):', cases) for verb in re.findall(r'"(\w+)"', case)]
    # `/benchmark runs` is the long form of `/benchmark`.
    names = [f"{command} {verb}" for verb in verbs if verb != "runs"]
    assert missing(names, listener.HELP) == []
    assert missing([*names, *re.findall(rf"`({command} [a-z]+)", listener.HELP)]) == []


@pytest.mark.parametrize("page", ["CONTRIBUTING.md", "docs/architecture.md"])
def test_the_paths_that_guide_a_newcomer_exist(page):
    paths = re.findall(r"`((?:core|bot|tests|docs)/[\w/.]*)`", (ROOT / page).read_text())
    assert paths and [path for path in paths if not (ROOT / path).exists()] == []


def test_every_mcp_tool_is_documented():
    tools = Tools(None, None, None, ())
    names = (f"`{tool.__name__}`" for tool in (*tools.reading, *tools.changing))
    assert missing(names, (ROOT / "docs" / "mcp.md").read_text()) == []


def test_every_key_of_a_space_file_is_documented():
    fields = (each for part in SpecPart.__subclasses__() for each in part.model_fields.items())
    assert missing(f"{field.alias or name}:" for name, field in fields) == []


@pytest.mark.parametrize("text", SPACE_FILES, ids=lambda text: text.partition(":")[0])
def test_every_documented_part_of_a_space_file_loads(text, tmp_path):
    required = {"name": "sales", "data": "shop.duckdb", "tables": "{orders: {}}"}
    keys = set(re.findall(r"^(\w+):", text, re.MULTILINE))
    rest = "".join(f"{key}: {value}\n" for key, value in required.items() if key not in keys)
    (tmp_path / "sales.yaml").write_text(rest + text)
    assert SpaceFile(tmp_path / "sales.yaml").spec.model_fields_set >= keys


async def test_the_documented_space_file_applies(cli, shop, tmp_path):
    (documented,) = (text for text in SPACE_FILES if text.startswith("name:"))
    (tmp_path / "sales.yaml").write_text(documented)
    await cli("space", "apply", "sales.yaml")
    assert (await cli.json("ask", "sales", "How many orders came from North?"))["rows"] == [[3]]


@pytest.mark.parametrize("page", [*PAGES, ROOT / "CHANGELOG.md", ROOT / "CONTRIBUTING.md"], ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    def resolves(link):
        path, _, anchor = link.partition("#")
        target = page.parent / path if path else page
        return target.exists() and (not anchor or anchor in anchors(target))

    assert [link for link in re.findall(r"\]\((?!https?:)([^)]+)", prose_of(page)) if not resolves(link)] == []
