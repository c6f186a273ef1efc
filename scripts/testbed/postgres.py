"""A throwaway PostgreSQL server on loopback, which can be stopped and started again."""

import asyncio
import os
import shutil
import tempfile
from pathlib import Path

from scripts.testbed.harness import free_port


def program(name):
    """Debian keeps the server's programs off the PATH."""
    return str(max(Path("/usr/lib/postgresql").glob(f"*/bin/{name}"), default="")) or shutil.which(name)


class Postgres:
    async def __aenter__(self):
        assert program("initdb"), "PostgreSQL's server programs are not installed."
        self._folder, self._port = tempfile.mkdtemp(), free_port()
        self._owner = "postgres" if os.geteuid() == 0 else None  # It refuses to run as root.
        if self._owner:
            shutil.chown(self._folder, self._owner)
        self.url = f"postgresql://askwell@127.0.0.1:{self._port}/postgres"
        await self._run("initdb", "--username=askwell", "--auth=trust", "--encoding=UTF8", "--no-locale", "--no-sync")
        await self.start()
        return self

    async def __aexit__(self, *_):
        if Path(self._folder, "data", "postmaster.pid").exists():
            await self.crash()
        shutil.rmtree(self._folder)

    async def start(self):
        options = f"-h 127.0.0.1 -p {self._port} -k {self._folder}"
        await self._run("pg_ctl", "start", "--wait", "--log=log", "--options", options)

    async def crash(self):
        await self._run("pg_ctl", "stop", "--wait", "--mode=immediate")

    async def _run(self, name, *arguments):
        command = program(name), *arguments, "--pgdata=data"
        process = await asyncio.create_subprocess_exec(
            *command, cwd=self._folder, user=self._owner, stdout=asyncio.subprocess.DEVNULL
        )
        assert await process.wait() == 0, f"{name} failed."
