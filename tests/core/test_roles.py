"""Every engine action, tried with every role."""

import inspect

import pytest

from core.access import OPERATOR, Actor, Channel
from core.answers.outcome import Query
from core.benchmarks.grades import Grade
from core.benchmarks.runs import RunPlan
from core.conversations.answer_access import Click
from core.conversations.measure_menus import MenuKind
from core.conversations.records import ReviewState
from core.curator.analyses import Inquiry
from core.curator.evidence import AnalysisKind
from core.errors import AskwellError, NotAllowed
from core.feedback.corrections import Correction
from core.measures.request import MeasureRequest
from core.monitoring.activity import ActivityFilter
from core.spaces.entries import Entry, Topic
from core.spaces.teaching import Lesson
from core.watching.questions import ScheduleSettings
from scripts.testbed.harness import ASKER, COLLEAGUE, COUNT, EDITOR, GUEST, MANAGER, SALES
from tests.support import paths

NOBODY, ASK, EDIT, MANAGE = range(4)
PEOPLE = [GUEST, COLLEAGUE, EDITOR, MANAGER]
OWNER = "only whoever asked"
LESSON = Lesson(Entry(Topic.INSTRUCTIONS, {"text": "Use euros."}))

# The least role that may take each action on someone else's answer, and its arguments after the actor or click.
ACTIONS = {
    "questions.ask": (ASK, "sales", "How many customers do we have?"),
    "questions.share": (ASK, "sales", []),
    "questions.run_sql": (EDIT, "sales", COUNT),
    "questions.write_csv": (ASK, "sales", Query(COUNT)),
    "questions.run_measures": (ASK, "sales", MeasureRequest(("revenue",))),
    "questions.dataset": (ASK, "sales"),
    "choices.candidates": (ASK, Channel(SALES)),
    "choices.remember": (ASK, SALES, "sales"),
    "intake.use": (ASK, SALES, "sales"),
    "intake.ask_sample": (ASK, "sales:0", "key", SALES, None),
    "intake.choose": (OWNER, "waiting", "sales"),
    "intake.offer_others": (OWNER, "waiting", 1),
    "overviews.of": (ASK,),
    **{f"buttons.{name}": (ASK,) for name in ("download", "as_csv_text", "regenerate", "dig_deeper", "refresh")},
    "adjusting.definitions": (ASK,),
    "adjusting.pick": (ASK, MenuKind.PERIOD, "0"),
    "scheduled.options": (ASK,),
    "scheduled.add": (ASK, ScheduleSettings("Orders", "mon", "09:00")),
    "scheduled.mine": (NOBODY,),
    "scheduled.stop": (MANAGE, 1),
    "buttons.stop": (MANAGE,),
    "privacy.switch": (OWNER,),
    "privacy.deletable": (MANAGE,),
    "privacy.delete": (MANAGE,),
    "ratings.approve": (ASK,),
    "ratings.complain": (ASK, "Wrong", ""),
    "comments.comment": (ASK, "Hm."),
    "reviews.requestable": (ASK,),
    "reviews.request": (ASK, ""),
    **{f"reviews.{name}": (MANAGE,) for name in ("claim", "release", "confirm", "close")},
    "corrections.target": (EDIT,),
    "corrections.preview": (EDIT, COUNT),
    "corrections.propose": (EDIT, COUNT, "Wrong."),
    "corrections.send": (EDIT, Correction(COUNT, ReviewState.NONE)),
    "activity.page": (EDIT, "sales", ActivityFilter()),
    "activity.everything": (MANAGE, "sales", ActivityFilter()),
    "activity.transcript": (EDIT,),
    "activity.my_requests": (NOBODY,),
    "digests.now": (MANAGE, "sales"),
    "digests.send": (MANAGE, "sales", SALES, "key"),
    "curator.debug": (EDIT, "Wrong."),
    "curator.learn": (EDIT,),
    "curator.usage": (EDIT, "sales"),
    "curator.run": (EDIT, 1),
    "curator.start": (EDIT,),
    "curator.work_through": (EDIT,),
    "proposals.open_ones": (EDIT, "sales"),
    **{f"proposals.{name}": (OWNER, 1) for name in ("get", "accept", "reject")},
    "proposals.edit": (OWNER, 1, LESSON.new),
    "checkup.check": (MANAGE, "sales"),
    "spaces.history": (EDIT, "sales"),
    "spaces.change": (EDIT,),
    "spaces.revert": (EDIT, "sales"),
    "spaces.restore_context": (EDIT, "sales", 1),
    "spaces.accept": (MANAGE, "sales", ["orders.new"]),
    "teaching.entries": (EDIT, "sales", Topic.EXAMPLES),
    "teaching.entry": (EDIT, "sales", Topic.EXAMPLES, "0"),
    "teaching.remove": (EDIT, "sales", Topic.EXAMPLES, "0"),
    "teaching.draft_removal": (EDIT, "sales", Topic.EXAMPLES, "0"),
    "teaching.preview": (EDIT, "sales", Lesson(Entry(Topic.DEFINITIONS, {"name": "n", "sql": "count(orders.id)"}))),
    "teaching.draft": (EDIT, "sales", [LESSON]),
    "teaching.teach": (EDIT, "sales", LESSON),
    "audience.of": (MANAGE, "sales"),
    "audience.change": (MANAGE, "sales", 2),
    "benchmark_questions.generate_sql": (EDIT, "sales", "Orders?"),
    "benchmark_questions.preview": (EDIT, "sales", COUNT),
    "benchmark_questions.import_csv": (EDIT, "sales", b"question\nOrders?"),
    **{f"runs.{name}": (EDIT, "sales", RunPlan()) for name in ("start", "prepare")},
    "evaluations.readable": (EDIT, 1),
    **{f"runs.{name}": (EDIT, 1) for name in ("pause", "resume", "cancel", "work_through")},
    "evaluations.runs": (EDIT, "sales"),
    **{f"evaluations.{name}": (EDIT, 1) for name in ("run", "evaluation", "trial", "next_to_review", "make_truth")},
    "evaluations.mark": (EDIT, 1, Grade.GOOD),
}
# These do the checking, for whichever action they are given.
CHECKS = (
    "gate.",
    "answer_access.",
    "spaces.open",
    "spaces.seen_by",
    "spaces.role",
    "spaces.allowing",
    "choices.for_work",
)


def first_parameter(method):
    return next(iter(inspect.signature(method).parameters), None)


async def test_no_action_is_missing_from_the_table(engine):
    found = {
        f"{part}.{name}"
        for part, service in vars(engine.parts).items()
        if type(service).__module__.startswith("core.") and part != "settings"
        for name, _ in inspect.getmembers(type(service), inspect.isfunction)
        if name[0] != "_" and first_parameter(getattr(service, name)) in ("actor", "click")
    }
    assert {name for name in found if not name.startswith(CHECKS)} == ACTIONS.keys()


@pytest.mark.parametrize("role", [NOBODY, ASK, EDIT, MANAGE])
async def test_each_role_may_do_just_what_it_should(bot, slack, model, role):
    engine, actor = bot.engine, Actor(PEOPLE[role])
    space = await bot.apply(benchmarks=[{"question": "Orders?", "sql": COUNT}])
    await bot.apply(name="finance", channels=[SALES], access={"ask": [ASKER]})
    model.respond = lambda _: COUNT
    await engine.benchmarks.runs.prepare(OPERATOR, "sales", RunPlan())
    waiting = await bot.say("Which space?")
    await engine.conversations.choices.remember(Actor(ASKER), SALES, "sales")
    await bot.say("How many orders?")
    (answer,) = await bot.answer_ids()
    entry = await engine.schedules.add(Click(Actor(ASKER), answer, SALES), *ACTIONS["scheduled.add"][1:])
    (trial,) = (await engine.benchmarks.evaluations.evaluation(OPERATOR, 1)).trials
    special = {"spaces.change": (space, space.spec, ""), "intake.choose": (f"{SALES}:{waiting.ts}", "sales")}
    special |= {"scheduled.stop": (entry.id,), "evaluations.mark": (trial.id, Grade.GOOD)}
    special |= {"intake.offer_others": (f"{SALES}:{waiting.ts}", 1)}
    special |= {"evaluations.trial": (trial.id,), "evaluations.make_truth": (trial.id,)}
    inquiry = Inquiry(AnalysisKind.DEBUG, space, [])
    special |= {"curator.start": (inquiry,), "curator.work_through": (inquiry, print)}
    model.respond = lambda body: "INSTRUCTION: Be brief." if "FINDING" in str(body) else COUNT
    await engine.curator.analyses.work_through(OPERATOR, inquiry, print)

    allowed = set()
    for name in sorted(ACTIONS, key=lambda name: name == "privacy.delete"):
        part, _, verb = name.partition(".")
        method = getattr(getattr(engine.parts, part), verb)
        who = actor if first_parameter(method) == "actor" else Click(actor, answer, SALES)
        try:
            called = method(
                who, *special.get(name, ACTIONS[name][1:]), **({"private": True} if verb == "switch" else {})
            )
            await (anext(called) if inspect.isasyncgen(called) else called)
        except NotAllowed:
            continue
        except AskwellError:
            pass
        allowed.add(name)
    await bot.settle()
    assert allowed == {name for name, (least, *_) in ACTIONS.items() if least != OWNER and role >= least}


def test_front_ends_use_the_services_and_not_the_parts():
    sources = {path: path.read_text() for path in (paths.ROOT / "bot").rglob("*.py")}
    assert [path for path, source in sources.items() if "engine.parts" in source] == []
