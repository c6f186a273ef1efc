"""`askwell serve` as its own process on the demo company, between the fake Slack and a scripted model."""

import asyncio
import os
import sys
import tempfile
from contextlib import asynccontextmanager
from datetime import UTC, datetime
from pathlib import Path

import yaml

from bot.demo.company import build_company
from bot.manifests import MANIFESTS
from core.settings import Settings
from scripts.testbed.fakes.model import FakeModel
from scripts.testbed.fakes.slack import FakeSlack
from scripts.testbed.harness import EDITOR, MANAGER, REVIEWS, SALES, add_people, free_port

ASKWELL = [sys.executable, "-c", "from bot.cli.main import run; run()"]


def write_demo_space(home, **changes):
    build_company(home / "demo.duckdb", datetime.now(UTC).date())
    space = yaml.safe_load((MANIFESTS / "demo-space.yaml").read_bytes())
    access = {"ask": ["everyone"], "edit": [EDITOR], "manage": [MANAGER]}
    space |= {"channels": [SALES], "review_channel": REVIEWS, "access": access} | changes
    (home / "demo.yaml").write_text(yaml.safe_dump(space, sort_keys=False))


@asynccontextmanager
async def staging(transport="socket", **space_changes):
    """All that the bot needs around it, and the environment that points it there."""
    async with FakeSlack() as slack, FakeModel() as model:
        with tempfile.TemporaryDirectory() as folder:
            write_demo_space(Path(folder), **space_changes)
            add_people(slack)
            environment = {
                name: value for name, value in os.environ.items() if name.lower() not in Settings.model_fields
            }
            environment |= slack.env(free_port() if transport == "http" else None) | model.env()
            yield slack, model, Path(folder), environment | {"ASKWELL_HOME": folder, "ASKWELL_SPACES": folder}


async def start_serve(folder, environment=None, command=("serve",), **options):
    return await asyncio.create_subprocess_exec(*ASKWELL, *command, env=environment, cwd=folder, **options)


@asynccontextmanager
async def serving(transport="socket", **space_changes):
    async with staging(transport, **space_changes) as (slack, model, folder, environment):
        process = await start_serve(folder, environment)
        try:
            await slack.connected(timeout=120)
            yield slack, model, folder
        finally:
            process.terminate()
            await process.wait()
