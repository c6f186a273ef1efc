"""`askwell curate …`."""

from collections.abc import Awaitable, Callable
from typing import TYPE_CHECKING, Annotated

import typer

from bot.cli.running import harmless, warn, with_engine

if TYPE_CHECKING:
    from core.conversations.answer_access import Click
    from core.curator.analyses import Inquiry
    from core.curator.proposals import Proposal
    from core.engine import Engine

app = typer.Typer(help="Have changes to a space proposed and tested.", no_args_is_help=True, rich_markup_mode=None)


@app.command()
def debug(conversation: str, problem: str) -> None:
    """Propose a fix for a conversation's latest answer."""

    async def gather(engine: "Engine") -> "Inquiry":
        return await engine.curator.analyses.debug(await _latest(engine, conversation), problem)

    _analyse(gather)


@app.command()
def learn(conversation: str) -> None:
    """Propose keeping the terms and corrections given in a conversation."""

    async def gather(engine: "Engine") -> "Inquiry":
        return await engine.curator.analyses.learn(await _latest(engine, conversation))

    _analyse(gather)


@app.command()
def usage(space: str) -> None:
    """Analyse the last seven days."""
    from core.access import OPERATOR

    _analyse(lambda engine: engine.curator.analyses.usage(OPERATOR, space))


@app.command()
def run(run: int) -> None:
    """Analyse a benchmark run's misses."""
    from core.access import OPERATOR

    _analyse(lambda engine: engine.curator.analyses.run(OPERATOR, run))


@app.command("list")
def list_proposals(space: str) -> None:
    """Print the proposals that await a decision."""
    from core.access import OPERATOR

    for proposal in with_engine(lambda engine: engine.curator.proposals.open_ones(OPERATOR, space)):
        _show(proposal)


@app.command()
def accept(proposal: int) -> None:
    """Make a proposal a revision. A stale one is tested again instead, and exits with 1."""
    from core.access import OPERATOR

    async def work(engine: "Engine") -> bool:
        if space := await engine.curator.proposals.accept(OPERATOR, proposal):
            typer.echo(f"{space.name} is now at revision {space.revision}.")
            return True
        _show(await engine.curator.proposals.test(proposal))
        warn("It had not been tested on the space as it is now. It has been; accept it again if you still want it.")
        return False

    raise typer.Exit(not with_engine(work))


@app.command()
def edit(proposal: int, fields: Annotated[list[str], typer.Argument(metavar="FIELD=TEXT...")]) -> None:
    """Change a proposal, and test it again."""
    from core.access import OPERATOR
    from core.errors import BadInput
    from core.spaces.entries import Entry

    async def work(engine: "Engine") -> None:
        entry = (await engine.curator.proposals.get(OPERATOR, proposal)).entry
        given = dict(each.partition("=")[::2] for each in fields)
        if not given.keys() <= entry.fields.keys():
            raise BadInput(f"Its fields are: {', '.join(entry.fields)}.")
        await engine.curator.proposals.edit(OPERATOR, proposal, Entry(entry.topic, {**entry.fields, **given}))
        _show(await engine.curator.proposals.test(proposal))

    with_engine(work)


@app.command()
def reject(proposal: int) -> None:
    """Reject a proposal, for good."""
    from core.access import OPERATOR

    with_engine(lambda engine: engine.curator.proposals.reject(OPERATOR, proposal))


async def _latest(engine: "Engine", conversation: str) -> "Click":
    from core.access import OPERATOR
    from core.conversations.answer_access import Click
    from core.errors import NotFound

    if answer := await engine.questions.latest_answer(conversation):
        return Click(OPERATOR, answer.id)
    raise NotFound(f"There is no conversation {conversation}. `askwell activity SPACE --json` lists them.")


def _analyse(gather: Callable[["Engine"], Awaitable["Inquiry"]]) -> None:
    from core.access import OPERATOR

    async def work(engine: "Engine") -> bool:
        report, proposals = await engine.curator.analyses.work_through(OPERATOR, await gather(engine), warn)
        for claim in report.claims:
            lines = [f"    {item.conversation or '-'}  {item.question[:100]}" for item in claim.items]
            typer.echo(harmless("\n".join([claim.text, *lines])))
        typer.echo(harmless(report.outcome))
        for proposal in proposals:
            _show(proposal)
        return not report.problem

    raise typer.Exit(not with_engine(work))


def _show(proposal: "Proposal") -> None:
    effect = proposal.body.effect
    lines = [f"\nProposal {proposal.id}: {proposal.title.lower()}", proposal.diff]
    lines += [f"Evidence: {item.question[:100]}" for item in proposal.body.items[:5]]
    lines.append(proposal.verdict)
    if effect:
        lines += [*(f"  fixes: {each}" for each in effect.fixes), *(f"  breaks: {each}" for each in effect.breaks)]
        lines += [f"“{question}” gets {f'this: {sql}' if sql else 'the same SQL'}" for question, sql in effect.unjudged]
    typer.echo(harmless("\n".join(lines)))
