"""/benchmark, and the buttons of runs and their results."""

import re
from collections.abc import Awaitable, Callable
from dataclasses import replace

from bot.slack.blocks import Block, modal, mrkdwn, section
from bot.slack.ids import ActionId
from bot.slack.listeners.dispatcher import Dispatcher, done_view
from bot.slack.listeners.interaction import Interaction
from bot.slack.listeners.teaching import entries_view, typed_entry
from bot.slack.views import evaluation, runs
from bot.slack.views.teaching import entry_form
from core.access import Action, Actor
from core.benchmarks.grades import Grade
from core.benchmarks.runs import RunPlan
from core.errors import BadField, BadInput
from core.jobs.outbox import Notice
from core.spaces.entries import Entry, Topic

LARGEST_CSV = 2_000_000
HELP = """\
*Measure how often a space is right.* These need CAN EDIT, and take the name of a space when it is not clear.
• `/benchmark` lists the runs, with accuracy over time.
• `/benchmark run` asks every question. Add `--repeat 3` to find those that flip, or `--model NAME` to try another.
• `/benchmark choose` runs some of them.
• `/benchmark questions` lists the questions, to edit or remove.
• `/benchmark add` adds one, and `/benchmark import` many from a CSV file."""
STARTED = "Run {} has started. Its progress is in the space's channel if you are there, or else in our direct messages."


def register(dispatcher: Dispatcher) -> None:
    engine = dispatcher.engine
    evaluations = engine.benchmarks.evaluations

    async def start(interaction: Interaction, space: str, plan: RunPlan) -> str:
        """Start a run, and return what to tell the person."""
        return STARTED.format(await engine.benchmarks.runs.start(interaction.actor, space, plan, interaction.channel))

    async def choose(actor: Actor, space: str, run: int | None = None) -> Block:
        """The form that runs some questions: those of an earlier run, or else any of the space."""
        if run:
            return runs.plan_form(space, runs.marked_questions(await evaluations.evaluation(actor, run)), run)
        return runs.plan_form(
            space, {e.title: "" for e in await engine.editing.teaching.entries(actor, space, Topic.BENCHMARKS)}
        )

    async def ready(view: Block) -> Block:
        """Wrap a view that takes no work to make, for `show_modal`."""
        return view

    @dispatcher.on_command("/benchmark")
    async def on_command(interaction: Interaction, verb: str, rest: str) -> Notice | list[Block] | None:
        actor = interaction.actor
        if verb not in ("", "runs", "run", "choose", "questions", "list", "edit", "remove", "add", "import"):
            if verb not in [space.name.lower() for space in await engine.spaces.allowing(actor, Action.BENCHMARK)]:
                return [section(mrkdwn(HELP))]
            verb, rest = "runs", interaction.body["text"].strip()
        name, plan = _read_options(rest)
        space = (
            await engine.conversations.choices.for_work(actor, Action.BENCHMARK, interaction.channel or "", name)
        ).name
        match verb:
            case "" | "runs":
                return runs.run_list(space, await evaluations.runs(actor, space))
            case "run":
                return Notice(await start(interaction, space, plan))
            case "choose":
                await dispatcher.show_modal(interaction, choose(actor, space))
            case "add":
                await dispatcher.show_modal(
                    interaction, ready(entry_form(Entry(Topic.BENCHMARKS, {}), {"space": space, "old": None}))
                )
            case "import":
                await dispatcher.show_modal(interaction, ready(runs.import_form(space)))
            case _:
                await dispatcher.show_modal(interaction, entries_view(dispatcher, actor, space, Topic.BENCHMARKS))
        return None

    @dispatcher.on_click_show(ActionId.GENERATE_SQL)
    async def on_generate(interaction: Interaction) -> Block:
        entry, space = typed_entry(interaction), interaction.state["space"]
        sql = await engine.benchmarks.questions.generate_sql(interaction.actor, space, entry.title)
        result = await engine.benchmarks.questions.preview(interaction.actor, space, sql)
        return entry_form(replace(entry, fields={**entry.fields, "sql": sql}), interaction.state, result)

    @dispatcher.on_click_show(ActionId.PREVIEW_SQL)
    async def on_preview(interaction: Interaction) -> Block:
        entry = typed_entry(interaction)
        result = await engine.benchmarks.questions.preview(
            interaction.actor, interaction.state["space"], entry.fields["sql"]
        )
        return entry_form(entry, interaction.state, result)

    dispatcher.on_click_show(ActionId.IMPORT_BENCHMARKS)(lambda interaction: ready(runs.import_form(interaction.value)))

    @dispatcher.on_submit(ActionId.IMPORT_BENCHMARKS)
    async def on_import(interaction: Interaction) -> Block:
        actor, space = interaction.actor, interaction.state["space"]
        await engine.spaces.open(actor, Action.BENCHMARK, space)
        try:
            content = await dispatcher.api.download(interaction.fields["file"][0]["url_private_download"], LARGEST_CSV)
            imported = await engine.benchmarks.questions.import_csv(actor, space, content)
        except BadInput as error:
            raise BadField("file", str(error)) from None
        return await entries_view(dispatcher, actor, space, Topic.BENCHMARKS, confirmation=str(imported))

    async def run_id(button_value: str) -> int:
        return await evaluations.run_id(int(button_value))

    @dispatcher.on_click(ActionId.RUN_ALL)
    async def on_run_all(interaction: Interaction) -> None:
        await dispatcher.tell(interaction, Notice(await start(interaction, interaction.value, RunPlan())))

    @dispatcher.on_click(ActionId.RUN_FAILED)
    async def on_run_failed(interaction: Interaction) -> None:
        found = await evaluations.evaluation(interaction.actor, await run_id(interaction.value))
        if not found.failed:
            raise BadInput("Every question of that run is now graded good.")
        plan = RunPlan(found.failed, model=found.run.model, exactly=True)
        await dispatcher.tell(interaction, Notice(await start(interaction, found.run.space, plan)))

    @dispatcher.on_click_show(ActionId.RUN_SOME)
    async def on_run_some(interaction: Interaction) -> Block:
        space, _, run = interaction.value.partition(":")
        return await choose(interaction.actor, space, await run_id(run) if run else None)

    @dispatcher.on_submit(ActionId.RUN_SOME)
    async def on_plan(interaction: Interaction) -> Block:
        fields = interaction.fields
        space = await engine.spaces.open(interaction.actor, Action.BENCHMARK, interaction.state["space"])
        wordings = (wording for benchmark in space.spec.benchmarks for wording in benchmark.wordings)
        chosen = [wording for wording in wordings if runs.question_id(wording) in fields["questions"]]
        if not chosen:
            raise BadField("questions", "Those questions are no longer in the space.")
        plan = RunPlan(
            chosen, int(fields["repeat"]), fields["model"].strip() or None, exactly=bool(interaction.state["run"])
        )
        return done_view(await start(interaction, space.name, plan))

    async def run_view(interaction: Interaction) -> Block:
        run, _, page = interaction.value.partition(":")
        return evaluation.run_view(await evaluations.evaluation(interaction.actor, await run_id(run)), int(page or 0))

    dispatcher.on_click_show(ActionId.OPEN_RUN)(run_view)

    def controls_run(action: ActionId, control: Callable[[Actor, int], Awaitable[None]]) -> None:
        @dispatcher.on_click(action)
        async def on_control(interaction: Interaction) -> None:
            await control(interaction.actor, await run_id(interaction.value))
            if interaction.in_modal:
                await dispatcher.show_modal(interaction, run_view(interaction))

    controls_run(ActionId.PAUSE, engine.benchmarks.runs.pause)
    controls_run(ActionId.RESUME, engine.benchmarks.runs.resume)
    controls_run(ActionId.CANCEL, engine.benchmarks.runs.cancel)

    @dispatcher.on_click_show(ActionId.OLDER_RUNS)
    async def on_older_runs(interaction: Interaction) -> Block:
        space, page = interaction.value.split(":")
        listed = await evaluations.runs(interaction.actor, space, int(page))
        return modal("Runs", runs.run_rows(space, listed, int(page)))

    @dispatcher.on_click_show(ActionId.OPEN_TRIAL)
    async def on_trial(interaction: Interaction) -> Block:
        return evaluation.trial_view(await evaluations.trial(interaction.actor, int(interaction.value)))

    async def next_to_review(actor: Actor, run: int, after: int = 0) -> Block:
        if trial := await evaluations.next_to_review(actor, run, after):
            return evaluation.trial_view(await evaluations.trial(actor, trial))
        return evaluation.run_view(await evaluations.evaluation(actor, run), 0)

    @dispatcher.on_click_show(ActionId.REVIEW_GRADES)
    async def on_review(interaction: Interaction) -> Block:
        run, _, after = interaction.value.partition(":")
        return await next_to_review(interaction.actor, await run_id(run), int(after or 0))

    @dispatcher.on_click_show(ActionId.MARK)
    async def on_mark(interaction: Interaction) -> Block:
        actor = interaction.actor
        trial, verdict = interaction.value.split(":")
        before = (await evaluations.trial(actor, int(trial))).trial
        if verdict == evaluation.MAKE_TRUTH:
            await evaluations.make_truth(actor, before.id)
        else:
            await evaluations.mark(actor, before.id, Grade(verdict))
        if before.grade is Grade.REVIEW:
            return await next_to_review(actor, before.run, before.id)
        return evaluation.trial_view(await evaluations.trial(actor, before.id))


def _read_options(text: str) -> tuple[str, RunPlan]:
    """The space's name, if any, and the options. Slack's clients may turn two hyphens into a dash."""
    option = re.compile(r"(?:--|[–—])(repeat|model)[= ]+(\S+)")
    given, name = dict(option.findall(text)), option.sub("", text).strip()
    if " " in name or name.startswith(("-", "–", "—")) or not given.get("repeat", "1").isdecimal():
        raise BadInput("Write it as: /benchmark run [SPACE] [--repeat N] [--model NAME]")
    return name, RunPlan(repeat=int(given.get("repeat", 1)), model=given.get("model"))
