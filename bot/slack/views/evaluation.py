"""One benchmark run, and one of its questions with the model's answer beside the truth."""

from collections.abc import Sequence

from bot.phrases import first_few
from bot.slack.blocks import (
    Block,
    action_rows,
    button,
    code_blocks,
    context,
    divider,
    header,
    modal,
    mrkdwn,
    note,
    page_buttons,
    paragraph,
    section,
    span,
)
from bot.slack.ids import ActionId
from bot.slack.text import DOT, escape, escape_line, mention
from bot.slack.views.runs import run_buttons, run_byline, run_headline
from bot.slack.views.table import preview_blocks
from core.benchmarks.evaluations import TrialDetail
from core.benchmarks.grades import Grade
from core.benchmarks.run_records import KEPT_DAYS
from core.benchmarks.scores import Evaluation, Trial

TRIALS_PAGE = 25
MOST_BULLETS = 8
LONGEST_BULLET = 400
LONGEST_LISTED_LINE = 200
LONGEST_QUESTION = 1000

GRADE_ORDER = (Grade.REVIEW, Grade.BAD, None, Grade.GOOD)  # What needs attention comes first.
GRADE_MARKS = {Grade.GOOD: "✅", Grade.BAD: "❌", Grade.REVIEW: "🟡", None: "⏳"}
GRADE_NAMES = {Grade.GOOD: "Good", Grade.BAD: "Bad", Grade.REVIEW: "Needs review", None: "Not asked yet"}
MAKE_TRUTH = "truth"  # In the value of a MARK button, in place of a grade.


def run_view(evaluation: Evaluation, page: int = 0) -> Block:
    """A modal with a run's score and a page of its questions."""
    run = evaluation.run
    blocks = [header(run_headline(run)), context(mrkdwn(escape(run.space) + DOT + run_byline(run)))]
    if run.reason:
        blocks.append(note(run.reason))
    if page == 0:
        for title, lines in evaluation.findings():
            blocks.append(paragraph(span(title, bold=bool(lines)), *_bullets(lines)))
    rerun = button("Rerun some", ActionId.RUN_SOME, f"{run.space}:{run.button_id}")
    blocks += [*action_rows([*run_buttons(run), rerun]), divider()]

    trials = sorted(evaluation.trials, key=lambda trial: GRADE_ORDER.index(trial.grade))
    start = page * TRIALS_PAGE
    end = start + TRIALS_PAGE
    blocks += [_trial_row(trial) for trial in trials[start:end]]
    blocks += action_rows(page_buttons(ActionId.OPEN_RUN, run.button_id, page, has_more=end < len(trials)))
    return modal(f"Run {run.id}", blocks)


def trial_view(detail: TrialDetail) -> Block:
    """A modal with all that it takes to check one grade, and buttons to change it."""
    trial = detail.trial
    blocks = [
        paragraph(span(trial.question, LONGEST_QUESTION, bold=True)),
        context(mrkdwn(_grade_details(trial))),
        paragraph(span(trial.reason), *_bullets(trial.differences)),
        *action_rows(_trial_buttons(detail)),
        *_model_answer(detail),
        *_truth(detail),
    ]
    if trial.grade and not detail.excerpt:
        blocks.append(note(f"The results have expired: after {KEPT_DAYS} days, or because the readable data changed."))
    return modal(f"Run {trial.run}", blocks)


def _trial_row(trial: Trial) -> Block:
    text = f"{GRADE_MARKS[trial.grade]} *{escape_line(trial.question, LONGEST_LISTED_LINE)}*{_tags(trial)}"
    if trial.grade is not Grade.GOOD or trial.differences:
        text += f"\n{escape_line(trial.reason, LONGEST_LISTED_LINE)}"
    return section(mrkdwn(text), button("Open", ActionId.OPEN_TRIAL, trial.id))


def _grade_details(trial: Trial) -> str:
    details = [f"{GRADE_MARKS[trial.grade]} *{GRADE_NAMES[trial.grade]}*{_tags(trial)}"]
    if trial.graded_by:
        details.append(f"marked by {mention(trial.graded_by)}, first graded {GRADE_NAMES[trial.first_grade].lower()}")
    if trial.seconds is not None:
        details.append(f"{trial.seconds:.1f} s, {trial.tokens or 0:,} tokens")
    return DOT.join(details)


def _trial_buttons(detail: TrialDetail) -> list[Block]:
    trial, run = detail.trial, detail.run
    buttons = []
    for grade in (Grade.GOOD, Grade.BAD):
        if trial.grade and trial.grade != grade:
            buttons.append(button(GRADE_NAMES[grade], ActionId.MARK, f"{trial.id}:{grade}"))
    if trial.mode == "chat" and trial.sql:
        buttons.append(button("Make this the truth", ActionId.MARK, f"{trial.id}:{MAKE_TRUTH}"))
    others_to_review = run.score.review - 1 if trial.grade is Grade.REVIEW else run.score.review
    if others_to_review > 0:
        buttons.append(button("Next to review", ActionId.REVIEW_GRADES, f"{run.button_id}:{trial.id}"))
    buttons.append(button("Back to the run", ActionId.OPEN_RUN, run.button_id))
    return buttons


def _model_answer(detail: TrialDetail) -> list[Block]:
    trial, shown = detail.trial, detail.excerpt
    blocks = [header("The model's answer")]
    if shown and shown.text:
        blocks.append(paragraph(span(shown.text)))
    if trial.sql:
        blocks += code_blocks(trial.sql, "sql")
    if shown and shown.model:
        blocks += preview_blocks(shown.model, total_rows=shown.model_rows)
    return blocks


def _truth(detail: TrialDetail) -> list[Block]:
    """The right answer: SQL and its result in chat mode, and a note for the judge in agent mode."""
    trial, shown = detail.trial, detail.excerpt
    is_chat = trial.mode == "chat"
    blocks = [header("The truth" if is_chat else "Evaluation note")]
    if is_chat and trial.truth:
        blocks += code_blocks(trial.truth, "sql")
    else:
        blocks.append(paragraph(span(trial.truth or "None.")))
    if shown and shown.truth:
        blocks += preview_blocks(shown.truth, total_rows=shown.truth_rows)
    return blocks


def _tags(trial: Trial) -> str:
    tags = ""
    if trial.is_example:
        tags += " (also a saved example)"
    if trial.mode == "agent":
        tags += " (agent)"
    return tags


def _bullets(lines: Sequence[str]) -> list[Block]:
    return [span(f"\n• {line}", LONGEST_BULLET) for line in first_few(lines, MOST_BULLETS)]
