"""One benchmark run, and one of its questions with the model's answer beside the truth."""

from collections.abc import Sequence

from bot.slack import blocks as b
from bot.slack.blocks import Block
from bot.slack.ids import Do
from bot.slack.text import escape, one_line, principal
from bot.slack.views.runs import byline, controls, headline
from bot.slack.views.table import preview
from core.benchmarks.evaluations import KEPT_DAYS, TrialDetail
from core.benchmarks.grading import Grade
from core.benchmarks.scores import Evaluation, Trial

PAGE = 25
LISTED = 8
MARKS = {Grade.GOOD: "✅", Grade.BAD: "❌", Grade.REVIEW: "🟡", None: "⏳"}
NAMES = {Grade.GOOD: "Good", Grade.BAD: "Bad", Grade.REVIEW: "Needs review", None: "Not asked yet"}


def run_view(evaluation: Evaluation, page: int) -> Block:
    run = evaluation.run
    blocks = [b.header(headline(run)), b.context(b.mrkdwn(f"{escape(run.space)}  ·  {byline(run)}"))]
    blocks += [b.note(run.reason)] * bool(run.reason)
    for title, lines in evaluation.findings() if page == 0 else ():
        blocks.append(b.paragraph(b.span(title, bold=bool(lines)), *_bullets(lines)))
    blocks += [
        *b.actions([*controls(run), b.button("Rerun some", Do.RUN_SOME, f"{run.space}:{run.button_id}")]),
        b.divider(),
    ]
    order = [Grade.REVIEW, Grade.BAD, None, Grade.GOOD]
    for trial in sorted(evaluation.trials, key=lambda trial: order.index(trial.grade))[page * PAGE :][:PAGE]:
        line = f"{MARKS[trial.grade]} *{one_line(trial.question, 200)}*{_tags(trial)}"
        reason = "" if trial.grade is Grade.GOOD and not trial.differences else f"\n{one_line(trial.reason, 200)}"
        blocks.append(b.section(b.mrkdwn(line + reason), b.button("Open", Do.OPEN_TRIAL, trial.id)))
    pages = b.pager(Do.OPEN_RUN, f"{run.button_id}:", page, len(evaluation.trials) > (page + 1) * PAGE)
    return b.modal(f"Run {run.id}", blocks + b.actions(pages))


def trial_view(detail: TrialDetail) -> Block:
    trial, shown, is_chat = detail.trial, detail.shown, detail.trial.mode == "chat"
    about = [f"{MARKS[trial.grade]} *{NAMES[trial.grade]}*{_tags(trial)}"]
    if trial.graded_by:
        about.append(f"marked by {principal(trial.graded_by)}, first graded {NAMES[trial.first_grade].lower()}")
    if trial.seconds is not None:
        about.append(f"{trial.seconds:.1f} s, {trial.tokens or 0:,} tokens")
    offered = [
        ("Good", "good", trial.grade),
        ("Bad", "bad", trial.grade),
        ("Make this the truth", "truth", is_chat and trial.sql),
    ]
    marks = [
        b.button(label, Do.MARK, f"{trial.id}:{value}")
        for label, value, applies in offered
        if applies and value != trial.grade
    ]
    if detail.run.score.review > (trial.grade is Grade.REVIEW):
        marks.append(b.button("Next to review", Do.REVIEW_GRADES, f"{detail.run.button_id}:{trial.id}"))
    blocks = [
        b.paragraph(b.span(trial.question, 1000, bold=True)),
        b.context(b.mrkdwn("  ·  ".join(about))),
        b.paragraph(b.span(trial.reason), *_bullets(trial.differences)),
        *b.actions([*marks, b.button("Back to the run", Do.OPEN_RUN, detail.run.button_id)]),
        b.header("The model's answer"),
        *([b.paragraph(b.span(shown.text))] if shown and shown.text else []),
        *(b.long_code(trial.sql, "sql") if trial.sql else []),
        *(preview(shown.model, total=shown.model_rows) if shown and shown.model else []),
        b.header("The truth" if is_chat else "Evaluation note"),
        *(
            b.long_code(trial.truth, "sql")
            if is_chat and trial.truth
            else [b.paragraph(b.span(trial.truth or "None."))]
        ),
        *(preview(shown.truth, total=shown.truth_rows) if shown and shown.truth else []),
    ]
    if trial.grade and not shown:
        blocks.append(
            b.note(f"The results have expired: after {KEPT_DAYS} days, or because the readable data changed.")
        )
    return b.modal(f"Run {trial.run}", blocks)


def _tags(trial: Trial) -> str:
    return " (also a saved example)" * trial.is_example + " (agent)" * (trial.mode == "agent")


def _bullets(lines: Sequence[str]) -> list[Block]:
    listed = [*lines[:LISTED], *[f"and {len(lines) - LISTED} more"] * (len(lines) > LISTED)]
    return [b.span(f"\n• {line}", 400) for line in listed]
