"""`askwell demo`, `serve` and `doctor`."""

import logging

import typer

from bot.cli.running import with_settings


def demo() -> None:
    """Chat with a sample company's data in the terminal."""
    from bot.demo.chat import chat

    with_settings(chat)


def serve() -> None:
    """Run the Slack bot."""
    from bot import serve

    logging.basicConfig(format="%(asctime)s %(levelname)s %(message)s")
    logging.getLogger("askwell").setLevel(logging.INFO)
    with_settings(serve.serve)


def doctor() -> None:
    """Check the whole set-up, and say how to mend each fault."""
    from bot.doctor import report

    raise typer.Exit(0 if with_settings(report) else 1)
