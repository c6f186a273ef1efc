"""What the tests of health checks and backups share."""

import aiohttp

from tests.support import paths

VERIFIED = "How many customers do we have?"
DEPLOYMENT = (paths.ROOT / "docs" / "deployment.md").read_text()


async def fetch(port, path):
    """The status and text of a page that the bot serves."""
    async with aiohttp.ClientSession() as http, http.get(f"http://127.0.0.1:{port}{path}") as response:
        return response.status, await response.text()
