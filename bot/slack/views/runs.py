"""Benchmark runs: the message that follows one, the list of them, and the forms that start one or feed it."""

import hashlib
from collections.abc import Mapping, Sequence

from bot.slack import blocks as b
from bot.slack import forms
from bot.slack.blocks import Block, Rendered
from bot.slack.ids import Do
from bot.slack.text import escape, principal, when
from bot.slack.views.chart import native_chart
from core.answers.presenting.charts import Plot
from core.benchmarks.evaluations import RUNS_PAGE, RunMessage
from core.benchmarks.runs import MOST_REPEATS
from core.benchmarks.scores import Evaluation, Run, RunStatus, always_good
from core.spaces.entries import Topic

BAR = 20
STATUS_MARKS = {
    RunStatus.RUNNING: "⏳",
    RunStatus.PAUSED: "⏸️",
    RunStatus.COMPLETED: "✅",
    RunStatus.NEEDS_REVIEW: "🟡",
    RunStatus.FAILED: "❌",
    RunStatus.CANCELLED: "⏹️",
}


def headline(run: Run) -> str:
    return f"{STATUS_MARKS[run.status]} {run.status.capitalize()}: {run.score}"


def byline(run: Run) -> str:
    parts = [
        when(run.created_at),
        f"by {principal(run.author)}",
        f"revision {run.revision}",
        escape(run.model or "", 100),
    ]
    return "  ·  ".join(filter(None, parts))


def controls(run: Run) -> list[Block]:
    halted = run.status in (RunStatus.PAUSED, RunStatus.FAILED)
    offered = [
        (f"Review {run.score.review}", Do.REVIEW_GRADES, run.score.review),
        ("Pause", Do.PAUSE, run.status is RunStatus.RUNNING),
        ("Resume", Do.RESUME, halted),
        ("Cancel", Do.CANCEL, halted or run.status is RunStatus.RUNNING),
        ("Rerun those that failed", Do.RUN_FAILED, run.is_whole and run.score.bad + run.score.review),
        ("Analyse this run", Do.ANALYSE_RUN, run.is_whole and run.score.bad + run.score.review),
    ]
    return [b.button(label, action, run.button_id) for label, action, applies in offered if applies]


def run_message(message: RunMessage) -> Rendered:
    run, comparison = message.run, message.comparison
    title = f"📉 {run.space} got worse in its scheduled benchmark" if message.is_alert else f"Benchmark of {run.space}"
    lines = [headline(run), run.reason, "Only over the rows that its author may see." * bool(run.visibility.filters)]
    if run.status is RunStatus.RUNNING:
        asked = run.score.total - run.score.waiting
        lines.append(f"{'▰' * (BAR * asked // run.score.total):▱<{BAR}} {asked} of {run.score.total}")
    if comparison:
        model = f", on {comparison.earlier.model}" * (comparison.earlier.model != run.model)
        lines.append(
            f"Since run {comparison.earlier.id}{model}: {len(comparison.fixed)} fixed, {len(comparison.broke)} broke."
        )
    text = "\n".join(filter(None, lines))
    blocks = [
        b.paragraph(b.span(f"{title}, run {run.id}\n", bold=True), b.span(text)),
        b.context(b.mrkdwn(byline(run))),
        *b.actions([b.button("Open", Do.OPEN_RUN, run.button_id), *controls(run)]),
    ]
    return Rendered(blocks, f"{title}. {headline(run)}", f"{title}\n{text}")


def run_list(space: str, runs: Sequence[Run]) -> list[Block]:
    starters = [
        b.button("Run all", Do.RUN_ALL, space, "primary"),
        b.button("Run some", Do.RUN_SOME, space),
        b.button("Questions", Do.ENTRIES, f"{space}:{Topic.BENCHMARKS}:0"),
    ]
    blocks = [b.header(f"Benchmarks of {space}"), *b.actions(starters)]
    # A rerun of the failures, or a try of another model, would draw a drop that never happened.
    usual = (run for run in reversed(runs) if not run.is_subset and not run.is_experiment)
    charted = [run for run in usual if run.status is RunStatus.COMPLETED]
    if len(charted) > 1:
        series: dict[str, list[float | None]] = {"% good": [round(100 * run.score.at_least, 1) for run in charted]}
        plot = Plot("line", "full run", "accuracy", False, [f"Run {run.id}" for run in charted], series)
        blocks += filter(None, [native_chart(plot)])
    return blocks + run_rows(space, runs, 0)


def run_rows(space: str, runs: Sequence[Run], page: int) -> list[Block]:
    blocks = [b.note("No runs here.")] * (not runs)
    for run in runs:
        line = f"*Run {run.id}*{' (some questions or rows)' * run.is_subset}  {headline(run)}\n{byline(run)}"
        blocks.append(b.section(b.mrkdwn(line), b.button("Open", Do.OPEN_RUN, run.button_id)))
    return blocks + b.actions(b.pager(Do.OLDER_RUNS, f"{space}:", page, len(runs) == RUNS_PAGE, ("Newer", "Older")))


def question_id(wording: str) -> str:
    return hashlib.sha256(wording.encode()).hexdigest()[:10]


def marked_questions(evaluation: Evaluation) -> dict[str, str]:
    good = always_good(evaluation.trials)
    return {trial.question: "✅ " if good.get(trial.question) else "❌ " for trial in evaluation.trials}


def plan_form(space: str, marks: Mapping[str, str], run: int | None = None) -> Block:
    options = [b.option(mark + question, question_id(question)) for question, mark in marks.items()]
    if not options:
        return b.modal("Run some", [b.note(f"{space} has no benchmark questions yet. Add some with /benchmark add.")])
    repeats = {str(times): str(times) for times in range(1, MOST_REPEATS + 1)}
    blocks = [
        forms.field("Questions", {"type": "multi_static_select", "action_id": "questions"} | b.fitted_options(options)),
        forms.field(
            "Times to ask each", b.select("repeat", repeats, "1"), hint="More than once finds those that flip."
        ),
        *forms.line("model", "Model", optional=True, hint="Another on the same endpoint, to compare."),
    ]
    return forms.form(Do.RUN_SOME, "Run some", "Run", blocks, space=space, run=run)


def import_form(space: str) -> Block:
    hint = "Columns: question, and any of sql, mode, note and phrasings (with | between). A known question is replaced."
    file = {"type": "file_input", "action_id": "file", "filetypes": ["csv", "tsv", "txt"], "max_files": 1}
    return forms.form(
        Do.IMPORT_BENCHMARKS, "Import benchmarks", "Import", [forms.field("CSV file", file, hint=hint)], space=space
    )
