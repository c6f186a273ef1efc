"""Benchmark runs: the message that follows one, the list of them, and the forms that start one or feed it."""

import hashlib
from collections.abc import Mapping, Sequence

from bot.slack import forms
from bot.slack.blocks import (
    Block,
    RenderedMessage,
    action_rows,
    button,
    context,
    header,
    modal,
    mrkdwn,
    note,
    option,
    options_or_groups,
    page_buttons,
    paragraph,
    section,
    select,
    span,
)
from bot.slack.ids import ActionId
from bot.slack.text import DOT, escape, join_nonempty, local_time, mention
from bot.slack.views.chart import chart_blocks
from bot.slack.views.teaching import entries_button
from core.answers.presenting.plots import Plot
from core.benchmarks.evaluations import RUNS_PAGE, RunMessage
from core.benchmarks.runs import MOST_REPEATS
from core.benchmarks.scores import Evaluation, Run, RunComparison, RunStatus, Score, always_good
from core.spaces.entries import Topic

PROGRESS_BAR_WIDTH = 20
LONGEST_MODEL_NAME = 100
QUESTION_ID_LENGTH = 10
STATUS_MARKS = {
    RunStatus.RUNNING: "⏳",
    RunStatus.PAUSED: "⏸️",
    RunStatus.COMPLETED: "✅",
    RunStatus.NEEDS_REVIEW: "🟡",
    RunStatus.FAILED: "❌",
    RunStatus.CANCELLED: "⏹️",
}


# One run


def run_message(message: RunMessage) -> RenderedMessage:
    """A run's progress or its score, or the alert that a scheduled run got worse."""
    run = message.run
    title = f"📉 {run.space} got worse in its scheduled benchmark" if message.is_alert else f"Benchmark of {run.space}"
    lines = [run_headline(run), run.reason]
    if run.visibility.filters:
        lines.append("Only over the rows that its author may see.")
    if run.status is RunStatus.RUNNING:
        lines.append(_progress_bar(run.score))
    if message.comparison:
        lines.append(_since_earlier_run(run, message.comparison))
    text = join_nonempty("\n", *lines)
    blocks = [
        paragraph(span(f"{title}, run {run.id}\n", bold=True), span(text)),
        context(mrkdwn(run_byline(run))),
        *action_rows([button("Open", ActionId.OPEN_RUN, run.button_id), *run_buttons(run)]),
    ]
    return RenderedMessage(blocks, f"{title}. {run_headline(run)}", f"{title}\n{text}")


def run_headline(run: Run) -> str:
    """Such as "✅ Completed: 90% (9 of 10)"."""
    return f"{STATUS_MARKS[run.status]} {run.status.capitalize()}: {run.score}"


def run_byline(run: Run) -> str:
    """Mrkdwn for when a run began, who began it, and on which revision and model."""
    model = escape(run.model or "", LONGEST_MODEL_NAME)
    return join_nonempty(
        DOT, local_time(run.created_at), f"by {mention(run.author)}", f"revision {run.revision}", model
    )


def run_buttons(run: Run) -> list[Block]:
    """What can be done with a run in its present state."""
    buttons = []
    if run.score.review:
        buttons.append(button(f"Review {run.score.review}", ActionId.REVIEW_GRADES, run.button_id))
    if run.status is RunStatus.RUNNING:
        buttons.append(button("Pause", ActionId.PAUSE, run.button_id))
        buttons.append(button("Cancel", ActionId.CANCEL, run.button_id))
    elif run.status in (RunStatus.PAUSED, RunStatus.FAILED):
        buttons.append(button("Resume", ActionId.RESUME, run.button_id))
        buttons.append(button("Cancel", ActionId.CANCEL, run.button_id))
    elif run.is_whole and (run.score.bad or run.score.review):
        buttons.append(button("Rerun those that failed", ActionId.RUN_FAILED, run.button_id))
        buttons.append(button("Analyse this run", ActionId.ANALYSE_RUN, run.button_id))
    return buttons


def _progress_bar(score: Score) -> str:
    asked = score.total - score.waiting
    filled = PROGRESS_BAR_WIDTH * asked // score.total
    bar = ("▰" * filled).ljust(PROGRESS_BAR_WIDTH, "▱")
    return f"{bar} {asked} of {score.total}"


def _since_earlier_run(run: Run, comparison: RunComparison) -> str:
    earlier = f"run {comparison.earlier.id}"
    if comparison.earlier.model != run.model:
        earlier += f", on {comparison.earlier.model}"
    return f"Since {earlier}: {len(comparison.fixed)} fixed, {len(comparison.broke)} broke."


# A space's runs


def run_list(space: str, runs: Sequence[Run]) -> list[Block]:
    """Home's Benchmarks tab and the reply to /benchmark: buttons to start a run, a chart, and the latest runs."""
    buttons = [
        button("Run all", ActionId.RUN_ALL, space, "primary"),
        button("Run some", ActionId.RUN_SOME, space),
        entries_button("Questions", space, Topic.BENCHMARKS),
    ]
    return [header(f"Benchmarks of {space}"), *action_rows(buttons), *_accuracy_chart(runs), *run_rows(space, runs, 0)]


def run_rows(space: str, runs: Sequence[Run], page: int) -> list[Block]:
    """A line for each run of a page, and buttons to the other pages."""
    blocks = []
    for run in runs:
        name = f"*Run {run.id}*"
        if run.is_subset:
            name += " (some questions or rows)"
        text = mrkdwn(f"{name}  {run_headline(run)}\n{run_byline(run)}")
        blocks.append(section(text, button("Open", ActionId.OPEN_RUN, run.button_id)))
    if not runs:
        blocks.append(note("No runs here."))
    is_full = len(runs) == RUNS_PAGE
    buttons = page_buttons(ActionId.OLDER_RUNS, space, page, has_more=is_full, back="Newer", forward="Older")
    return blocks + action_rows(buttons)


def _accuracy_chart(runs: Sequence[Run]) -> list[Block]:
    completed = [run for run in reversed(runs) if run.status is RunStatus.COMPLETED]
    # A rerun of the failures, or a try of another model, would draw a drop that never happened.
    comparable = [run for run in completed if not run.is_subset and not run.is_experiment]
    if len(comparable) < 2:
        return []
    labels = [f"Run {run.id}" for run in comparable]
    percentages: list[float | None] = [round(100 * run.score.at_least, 1) for run in comparable]
    return chart_blocks(Plot("line", "Accuracy by full run", labels, {"% good": percentages}))


# Forms


def plan_form(space: str, marks: Mapping[str, str], run: int | None = None) -> Block:
    """The form that runs some questions. `marks` has the questions on offer, each with what to show before it."""
    if not marks:
        return modal("Run some", [note(f"{space} has no benchmark questions yet. Add some with /benchmark add.")])
    options = [option(mark + question, question_id(question)) for question, mark in marks.items()]
    questions = {"type": "multi_static_select", "action_id": "questions", **options_or_groups(options)}
    repeats = {str(times): str(times) for times in range(1, MOST_REPEATS + 1)}
    blocks = [
        forms.field("Questions", questions),
        forms.field("Times to ask each", select("repeat", repeats, "1"), hint="More than once finds those that flip."),
        *forms.line("model", "Model", optional=True, hint="Another on the same endpoint, to compare."),
    ]
    return forms.form(ActionId.RUN_SOME, "Run some", "Run", blocks, space=space, run=run)


def marked_questions(evaluation: Evaluation) -> dict[str, str]:
    """A run's questions for `plan_form`, each marked by whether it was good."""
    good = always_good(evaluation.trials)
    return {trial.question: "✅ " if good.get(trial.question) else "❌ " for trial in evaluation.trials}


def question_id(wording: str) -> str:
    """Stands for a question in an option's value, which is too short for the question itself."""
    return hashlib.sha256(wording.encode()).hexdigest()[:QUESTION_ID_LENGTH]


def import_form(space: str) -> Block:
    """The form that takes a CSV file of benchmark questions."""
    hint = "Columns: question, and any of sql, mode, note and phrasings (with | between). A known question is replaced."
    picker = {"type": "file_input", "action_id": "file", "filetypes": ["csv", "tsv", "txt"], "max_files": 1}
    blocks = [forms.field("CSV file", picker, hint=hint)]
    return forms.form(ActionId.IMPORT_BENCHMARKS, "Import benchmarks", "Import", blocks, space=space)
