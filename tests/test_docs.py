"""The manual keeps up with the product."""

import re
from pathlib import Path

import pytest
import typer.main

from bot.cli.main import app
from core.settings import Settings
from core.spaces.spec import SpaceSpec

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
MANUAL = "\n".join(page.read_text() for page in PAGES)


def commands(group, prefix="askwell"):
    for name, command in group.commands.items():
        if hasattr(command, "commands"):
            yield from commands(command, f"{prefix} {name}")
        else:
            yield f"{prefix} {name}"
            yield from (option for parameter in command.params for option in parameter.opts if option[0] == "-")


def test_every_setting_command_and_key_is_documented():
    names = [*map(str.upper, Settings.model_fields), *commands(typer.main.get_command(app))]
    names += [f"\n{key}:" for key in SpaceSpec.model_fields]
    assert [name for name in names if name not in MANUAL] == []


async def test_the_documented_space_file_applies(cli, shop, tmp_path):
    (documented,) = re.findall(r"```yaml\n(name:.*?)```", MANUAL, re.DOTALL)
    (tmp_path / "sales.yaml").write_text(documented)
    await cli("space", "apply", "sales.yaml")
    assert (await cli.json("ask", "sales", "How many orders came from North?"))["rows"] == [[3]]


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    targets = re.findall(r"\]\((?!https?:|#)([^)#]+)", page.read_text())
    assert [target for target in targets if not (page.parent / target).exists()] == []
