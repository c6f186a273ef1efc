"""The form that schedules an answer, and Home's list of a person's scheduled questions."""

from collections.abc import Sequence

from bot.slack import blocks as b
from bot.slack import forms
from bot.slack.blocks import Block
from bot.slack.ids import Do
from bot.slack.text import channel_link, escape, one_line, when
from core.jobs.timetable import DAYS
from core.watching.dates import Dates
from core.watching.questions import ScheduledQuestion, ScheduleOptions, SendCondition

ME = "me"
DATES = {Dates.NONE: "", Dates.FIXED: "Its dates are fixed, and will not move.", Dates.MOVING: "Its dates move too."}
CONDITIONS = {
    SendCondition.ALWAYS: "Every time",
    SendCondition.HAS_ROWS: "Only when it has rows",
    SendCondition.CHANGED: "Only when it has changed",
}


def schedule_form(offer: ScheduleOptions) -> Block:
    answer = offer.opened.answer
    days = {day: text[0].upper() + text[1:] for day, text in DAYS.items()}
    places = {ME: "Me, by direct message"} | {channel.id: f"#{channel.name}" for channel in offer.channels}
    clock = {"type": "timepicker", "action_id": "time", "initial_time": "09:00"}
    blocks = [
        b.note(f"I run this answer's SQL again, with your rights. {DATES[offer.dates]}".strip()),
        *forms.line("title", "Title", offer.title),
        forms.field("How often", b.select("day", days, "mon")),
        forms.field("At", clock, hint=f"In the space's time zone, {offer.opened.space.spec.timezone}."),
        forms.field("Send it to", b.select("channel", places, ME)),
        forms.choices(
            "when", "Send it", "radio_buttons", {str(k): v for k, v in CONDITIONS.items()}, [SendCondition.ALWAYS]
        ),
    ]
    return forms.form(Do.SCHEDULE, "Schedule", "Schedule", blocks, answer=answer.id)


def scheduled_view(entry: ScheduledQuestion) -> Block:
    return b.modal("Scheduled", [b.section(_summary(entry)), b.note("Your scheduled questions are in my Home tab.")])


def scheduled_blocks(entries: Sequence[ScheduledQuestion]) -> list[Block]:
    listed = [b.section(_summary(entry), stop_button("Stop", entry.id)) for entry in entries]
    return [b.header("Your scheduled questions"), *(listed or [b.note("None yet. Press Schedule under an answer.")])]


def stop_button(label: str, id: int) -> Block:
    return b.button(label, Do.UNSCHEDULE, id, confirm="It will not be sent again. What was sent stays.")


def _summary(entry: ScheduledQuestion) -> Block:
    settings = entry.settings
    to = channel_link(settings.channel) if settings.channel else "you"
    condition = "" if settings.condition is SendCondition.ALWAYS else f", {CONDITIONS[settings.condition].lower()}"
    lines = [
        f"*{one_line(settings.title, 300)}*  ·  {escape(entry.space)}",
        f"To {to} {settings.frequency}{condition}. Next: {when(entry.due_at)}.",
        *["⚠️ It could not be sent last time. I told you why by direct message."] * entry.failing,
    ]
    return b.mrkdwn("\n".join(lines))
