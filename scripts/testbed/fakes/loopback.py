"""Serves an aiohttp application on a free loopback port."""

from aiohttp import web


async def serve(app):
    """Returns the runner, to clean up, and the base URL."""
    # A request held on purpose must not hold up the end of a test.
    runner = web.AppRunner(app, access_log=None, shutdown_timeout=0.05)
    await runner.setup()
    await web.TCPSite(runner, "127.0.0.1", 0).start()
    return runner, f"http://127.0.0.1:{runner.addresses[0][1]}"
