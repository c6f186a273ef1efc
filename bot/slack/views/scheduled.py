"""The form that schedules an answer, and Home's list of a person's scheduled questions."""

from collections.abc import Sequence

from bot.slack import forms
from bot.slack.blocks import Block, button, header, modal, mrkdwn, note, paragraph, section, select, span
from bot.slack.ids import ActionId
from bot.slack.text import DOT, channel_link, escape, escape_line, local_time
from core.answers.moving_dates import QueryDates
from core.jobs.timetable import DAYS
from core.watching.questions import ScheduledQuestion, ScheduleOptions, SendCondition

TO_ME = "me"  # The option that sends it by direct message.
LONGEST_TITLE = 300
FOR_MOVING_DATES = "For a period that moves, reply “use dates relative to today”, and schedule that answer."
CONDITIONS: dict[str, str] = {
    SendCondition.ALWAYS: "Every time",
    SendCondition.HAS_ROWS: "Only when it has rows",
    SendCondition.CHANGED: "Only when it has changed",
}


def schedule_form(options: ScheduleOptions) -> Block:
    """Ask when, where and on what condition to send an answer again."""
    opened = options.opened
    days = {day: text[0].upper() + text[1:] for day, text in DAYS.items()}
    recipients = {TO_ME: "Me, by direct message"} | {channel.id: f"#{channel.name}" for channel in options.channels}
    time_picker = {"type": "timepicker", "action_id": "time", "initial_time": "09:00"}
    blocks = [
        note("I run this answer's query again, with your rights."),
        *_about_dates(options.dates),
        *forms.line("title", "Title", options.title),
        forms.field("How often", select("day", days, "mon")),
        forms.field("At", time_picker, hint=f"In the space's time zone, {opened.space.spec.timezone}."),
        forms.field("Send it to", select("channel", recipients, TO_ME)),
        forms.radio_buttons("when", "Send it", CONDITIONS, SendCondition.ALWAYS),
    ]
    return forms.form(ActionId.SCHEDULE, "Schedule", "Schedule", blocks, answer=opened.answer.id)


def _about_dates(dates: QueryDates) -> list[Block]:
    if dates.may_stand_still:
        return [paragraph(span(f"⚠️ {dates}", bold=True), span(f"\n{FOR_MOVING_DATES}"))]
    return [note(str(dates))] if str(dates) else []


def scheduled_view(scheduled: ScheduledQuestion) -> Block:
    """A modal that confirms what has been scheduled."""
    return modal("Scheduled", [section(_summary(scheduled)), note("Your scheduled questions are in my Home tab.")])


def scheduled_blocks(questions: Sequence[ScheduledQuestion]) -> list[Block]:
    """Home's Scheduled tab."""
    blocks = [header("Your scheduled questions")]
    for scheduled in questions:
        blocks.append(section(_summary(scheduled), unschedule_button("Stop", scheduled.id)))
    if not questions:
        blocks.append(note("None yet. Press Schedule under an answer."))
    return blocks


def unschedule_button(label: str, scheduled_id: int) -> Block:
    return button(label, ActionId.UNSCHEDULE, scheduled_id, confirm="It will not be sent again. What was sent stays.")


def _summary(scheduled: ScheduledQuestion) -> Block:
    settings = scheduled.settings
    recipient = channel_link(settings.channel) if settings.channel else "you"
    condition = "" if settings.condition is SendCondition.ALWAYS else f", {CONDITIONS[settings.condition].lower()}"
    lines = [
        f"*{escape_line(settings.title, LONGEST_TITLE)}*{DOT}{escape(scheduled.space)}",
        f"To {recipient} {settings.frequency}{condition}. Next: {local_time(scheduled.due_at)}.",
    ]
    if scheduled.failing:
        lines.append("⚠️ It could not be sent last time. I told you why by direct message.")
    return mrkdwn("\n".join(lines))
