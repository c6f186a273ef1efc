"""`askwell curate …`."""

from collections.abc import Awaitable, Callable
from typing import TYPE_CHECKING, Annotated

import typer

from bot.cli.running import print_lines, warn, with_engine

if TYPE_CHECKING:
    from core.conversations.answer_access import Click
    from core.curator.analyses import Inquiry
    from core.curator.proposal import Proposal
    from core.engine import Engine

app = typer.Typer(help="Have changes to a space proposed and tested.", no_args_is_help=True, rich_markup_mode=None)

LONGEST_QUESTION = 100
MOST_EVIDENCE = 5  # Questions listed for one proposal.


@app.command()
def debug(conversation: str, problem: str) -> None:
    """Propose a fix for a conversation's latest answer."""

    async def gather(engine: "Engine") -> "Inquiry":
        return await engine.curator.analyses.debug(await _latest_answer(engine, conversation), problem)

    _analyse(gather)


@app.command()
def learn(conversation: str) -> None:
    """Propose keeping the terms and corrections given in a conversation."""

    async def gather(engine: "Engine") -> "Inquiry":
        return await engine.curator.analyses.learn(await _latest_answer(engine, conversation))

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
        _print_proposal(proposal)


@app.command()
def accept(proposal: int) -> None:
    """Make a proposal a revision. A stale one is tested again instead, and exits with 1."""
    from core.access import OPERATOR

    async def work(engine: "Engine") -> bool:
        if space := await engine.curator.proposals.accept(OPERATOR, proposal):
            typer.echo(f"{space.name} is now at revision {space.revision}.")
            return True
        _print_proposal(await engine.curator.proposals.test(proposal))
        warn("It had not been tested on the space as it is now. It has been; accept it again if you still want it.")
        return False

    accepted = with_engine(work)
    if not accepted:
        raise typer.Exit(1)


@app.command()
def edit(proposal: int, fields: Annotated[list[str], typer.Argument(metavar="FIELD=TEXT...")]) -> None:
    """Change a proposal, and test it again."""
    from core.access import OPERATOR
    from core.errors import BadInput
    from core.spaces.entries import FIELDS, Entry

    async def work(engine: "Engine") -> None:
        entry = (await engine.curator.proposals.get(OPERATOR, proposal)).entry
        edited = dict(entry.fields)
        for assignment in fields:
            name, _, text = assignment.partition("=")
            if name not in FIELDS[entry.topic]:
                raise BadInput(f"Its fields are: {', '.join(FIELDS[entry.topic])}.")
            edited[name] = text
        await engine.curator.proposals.edit(OPERATOR, proposal, Entry(entry.topic, edited))
        _print_proposal(await engine.curator.proposals.test(proposal))

    with_engine(work)


@app.command()
def reject(proposal: int) -> None:
    """Reject a proposal, for good."""
    from core.access import OPERATOR

    with_engine(lambda engine: engine.curator.proposals.reject(OPERATOR, proposal))


async def _latest_answer(engine: "Engine", conversation: str) -> "Click":
    """The operator's choice of a conversation's latest answer, as if they had clicked on it in Slack."""
    from core.access import OPERATOR
    from core.conversations.answer_access import Click
    from core.errors import NotFound

    if answer := await engine.questions.latest_answer(conversation):
        return Click(OPERATOR, answer.id)
    raise NotFound(f"There is no conversation {conversation}. `askwell activity SPACE --json` lists them.")


def _analyse(gather: Callable[["Engine"], Awaitable["Inquiry"]]) -> None:
    """Analyse the evidence that `gather` collects, then print the report and its proposals."""
    from core.access import OPERATOR

    async def work(engine: "Engine") -> bool:
        report, proposals = await engine.curator.analyses.work_through(OPERATOR, await gather(engine), warn)
        for claim in report.claims:
            evidence = [f"    {item.conversation or '-'}  {item.question[:LONGEST_QUESTION]}" for item in claim.items]
            print_lines(claim.text, *evidence)
        print_lines(report.outcome)
        for proposal in proposals:
            _print_proposal(proposal)
        return not report.problem

    succeeded = with_engine(work)
    if not succeeded:
        raise typer.Exit(1)


def _print_proposal(proposal: "Proposal") -> None:
    lines = ["", f"Proposal {proposal.id}: {proposal.title.lower()}", proposal.diff]
    lines += [f"Evidence: {item.question[:LONGEST_QUESTION]}" for item in proposal.change.items[:MOST_EVIDENCE]]
    lines.append(proposal.verdict)
    if effect := proposal.change.effect:
        lines += [f"  fixes: {question}" for question in effect.fixes]
        lines += [f"  breaks: {question}" for question in effect.breaks]
        for question, new_sql in effect.unjudged:
            lines.append(f"“{question}” gets this: {new_sql}" if new_sql else f"“{question}” gets the same SQL")
    print_lines(*lines)
