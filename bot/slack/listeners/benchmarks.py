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
from core.engine import Engine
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
VERBS = ("", "runs", "run", "choose", "questions", "list", "edit", "remove", "add", "import")
DASHES = ("-", "–", "—")
OPTION = re.compile(r"(?:--|[–—])(repeat|model)[= ]+(\S+)")  # Slack's clients may turn two hyphens into a dash.
STARTED = "Run {} has started. Its progress is in the space's channel if you are there, or else in our direct messages."


def register(dispatcher: Dispatcher) -> None:
    _register_command(dispatcher)
    _register_questions(dispatcher)
    _register_starting_runs(dispatcher)
    _register_reading_runs(dispatcher)
    _register_grading(dispatcher)


def _register_command(dispatcher: Dispatcher) -> None:
    engine = dispatcher.engine

    @dispatcher.on_command("/benchmark")
    async def on_command(interaction: Interaction, verb: str, rest: str) -> Notice | list[Block] | None:
        actor = interaction.actor
        if verb not in VERBS:
            allowed = await engine.spaces.allowing(actor, Action.BENCHMARK)
            if not any(space.name.lower() == verb for space in allowed):
                return [section(mrkdwn(HELP))]
            verb = "runs"  # `/benchmark sales` is short for `/benchmark runs sales`.
            rest = interaction.body["text"].strip()
        name, plan = _read_options(rest)
        chosen = await engine.conversations.choices.for_work(actor, Action.BENCHMARK, interaction.channel or "", name)
        space = chosen.name
        match verb:
            case "" | "runs":
                return runs.run_list(space, await engine.benchmarks.evaluations.runs(actor, space))
            case "run":
                return Notice(await _start_run(engine, interaction, space, plan))
            case "choose":
                view = _plan_form(engine, actor, space)
            case "add":
                view = _ready(entry_form(Entry(Topic.BENCHMARKS, {}), {"space": space, "old": None}))
            case "import":
                view = _ready(runs.import_form(space))
            case _:
                view = entries_view(dispatcher, actor, space, Topic.BENCHMARKS)
        await dispatcher.show_modal(interaction, view)
        return None


def _register_questions(dispatcher: Dispatcher) -> None:
    engine = dispatcher.engine

    @dispatcher.on_click_show(ActionId.GENERATE_SQL)
    async def on_generate(interaction: Interaction) -> Block:
        entry = typed_entry(interaction)
        space = interaction.state["space"]
        sql = await engine.benchmarks.questions.generate_sql(interaction.actor, space, entry.title)
        result = await engine.benchmarks.questions.preview(interaction.actor, space, sql)
        return entry_form(replace(entry, fields={**entry.fields, "sql": sql}), interaction.state, result)

    @dispatcher.on_click_show(ActionId.PREVIEW_SQL)
    async def on_preview(interaction: Interaction) -> Block:
        entry = typed_entry(interaction)
        space = interaction.state["space"]
        result = await engine.benchmarks.questions.preview(interaction.actor, space, entry.fields["sql"])
        return entry_form(entry, interaction.state, result)

    @dispatcher.on_click_show(ActionId.IMPORT_BENCHMARKS)
    async def on_import_form(interaction: Interaction) -> Block:
        return runs.import_form(interaction.value)

    @dispatcher.on_submit(ActionId.IMPORT_BENCHMARKS)
    async def on_import(interaction: Interaction) -> Block:
        actor = interaction.actor
        space = interaction.state["space"]
        await engine.spaces.open(actor, Action.BENCHMARK, space)
        file, *_ = interaction.fields["file"]
        try:
            content = await dispatcher.api.download(file["url_private_download"], LARGEST_CSV)
            imported = await engine.benchmarks.questions.import_csv(actor, space, content)
        except BadInput as error:
            raise BadField("file", str(error)) from None
        return await entries_view(dispatcher, actor, space, Topic.BENCHMARKS, confirmation=str(imported))


def _register_starting_runs(dispatcher: Dispatcher) -> None:
    engine = dispatcher.engine
    evaluations = engine.benchmarks.evaluations

    @dispatcher.on_click(ActionId.RUN_ALL)
    async def on_run_all(interaction: Interaction) -> None:
        await dispatcher.tell(interaction, Notice(await _start_run(engine, interaction, interaction.value, RunPlan())))

    @dispatcher.on_click(ActionId.RUN_FAILED)
    async def on_run_failed(interaction: Interaction) -> None:
        found = await evaluations.evaluation(interaction.actor, await _run_id(engine, interaction.value))
        if not found.failed:
            raise BadInput("Every question of that run is now graded good.")
        plan = RunPlan(found.failed, model=found.run.model, exactly=True)
        await dispatcher.tell(interaction, Notice(await _start_run(engine, interaction, found.run.space, plan)))

    @dispatcher.on_click_show(ActionId.RUN_SOME)
    async def on_run_some(interaction: Interaction) -> Block:
        space, _, run = interaction.value.partition(":")
        earlier_run = await _run_id(engine, run) if run else None
        return await _plan_form(engine, interaction.actor, space, earlier_run)

    @dispatcher.on_submit(ActionId.RUN_SOME)
    async def on_plan(interaction: Interaction) -> Block:
        fields = interaction.fields
        space = await engine.spaces.open(interaction.actor, Action.BENCHMARK, interaction.state["space"])
        wordings = (wording for benchmark in space.spec.benchmarks for wording in benchmark.wordings)
        chosen = [wording for wording in wordings if runs.question_id(wording) in fields["questions"]]
        if not chosen:
            raise BadField("questions", "Those questions are no longer in the space.")
        model = fields["model"].strip() or None
        plan = RunPlan(chosen, int(fields["repeat"]), model, exactly=bool(interaction.state["run"]))
        return done_view(await _start_run(engine, interaction, space.name, plan))


def _register_reading_runs(dispatcher: Dispatcher) -> None:
    engine = dispatcher.engine
    evaluations = engine.benchmarks.evaluations

    async def run_view(interaction: Interaction) -> Block:
        run, _, page = interaction.value.partition(":")
        found = await evaluations.evaluation(interaction.actor, await _run_id(engine, run))
        return evaluation.run_view(found, int(page or 0))

    dispatcher.on_click_show(ActionId.OPEN_RUN)(run_view)

    def controls_run(action: ActionId, control: Callable[[Actor, int], Awaitable[None]]) -> None:
        @dispatcher.on_click(action)
        async def on_control(interaction: Interaction) -> None:
            await control(interaction.actor, await _run_id(engine, interaction.value))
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


def _register_grading(dispatcher: Dispatcher) -> None:
    engine = dispatcher.engine
    evaluations = engine.benchmarks.evaluations

    async def next_to_review(actor: Actor, run: int, after: int = 0) -> Block:
        """The next result that awaits a person's grade, or else the whole run."""
        if trial := await evaluations.next_to_review(actor, run, after):
            return evaluation.trial_view(await evaluations.trial(actor, trial))
        return evaluation.run_view(await evaluations.evaluation(actor, run), 0)

    @dispatcher.on_click_show(ActionId.REVIEW_GRADES)
    async def on_review(interaction: Interaction) -> Block:
        run, _, after = interaction.value.partition(":")
        return await next_to_review(interaction.actor, await _run_id(engine, run), int(after or 0))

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


async def _start_run(engine: Engine, interaction: Interaction, space: str, plan: RunPlan) -> str:
    """Start a run, and return what to tell the person."""
    run = await engine.benchmarks.runs.start(interaction.actor, space, plan, interaction.channel)
    return STARTED.format(run)


async def _run_id(engine: Engine, button_value: str) -> int:
    return await engine.benchmarks.evaluations.run_id(int(button_value))


async def _plan_form(engine: Engine, actor: Actor, space: str, run: int | None = None) -> Block:
    """The form that runs some questions: those of an earlier run, or else any of the space."""
    if run:
        earlier = await engine.benchmarks.evaluations.evaluation(actor, run)
        return runs.plan_form(space, runs.marked_questions(earlier), run)
    entries = await engine.editing.teaching.entries(actor, space, Topic.BENCHMARKS)
    return runs.plan_form(space, {entry.title: "" for entry in entries})


async def _ready(view: Block) -> Block:
    """Wrap a view that takes no work to make, for `show_modal`."""
    return view


def _read_options(text: str) -> tuple[str, RunPlan]:
    """Split "sales --repeat 3" into the space's name, which may be empty, and the plan."""
    options = dict(OPTION.findall(text))
    name = OPTION.sub("", text).strip()
    repeat = options.get("repeat", "1")
    if " " in name or name.startswith(DASHES) or not repeat.isdecimal():
        raise BadInput("Write it as: /benchmark run [SPACE] [--repeat N] [--model NAME]")
    return name, RunPlan(repeat=int(repeat), model=options.get("model"))
