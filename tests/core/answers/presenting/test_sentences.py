"""A model's sentence: what it can say, and that it cannot show a foreign or swapped figure.

The cases in sentences.jsonl are model-labelled. A true one has the `reply` that says it in the form that models write.
"""

import json
import re
from decimal import Decimal

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from core.answers.presenting.composing import Composer
from core.answers.presenting.prose import given_for
from core.answers.presenting.sheet import DoesNotHold, Sheet
from core.answers.presenting.wording import Given
from core.sql.results import Heading, Kind, Meaning, Purpose, Result
from tests.support import paths

CASES = [json.loads(line) for line in (paths.CASES / "sentences.jsonl").read_text().splitlines()]
# These have the right figure, and lie in words that only a model could judge.
FALSE_IN_WORDS_ALONE = {"own-10-false", "own-23-false"}
# These are shown with the label that they left out.
RELABELLED = {
    "own-35-false": "$1.41M (revenue) from 8,331 (orders)",
    "own-49-false": "$176.83 (used coupon = no)",
    "own-59-false": "$2.19M (North)",
}


def composed(reply, result, given=None, language="en"):
    """What a reader would see, or None. In a reply, <North> stands for the number of that row."""

    def row_number(match):
        return str(next(number for number, row in enumerate(result.rows, 1) if str(row[0]) == match[1]))

    try:
        composer = Composer([Sheet(result, language=language)], given or Given("revenue by region"))
        return composer.compose(re.sub("<([^>]+)>", row_number, reply))
    except DoesNotHold:
        return None


async def test_every_true_sentence_can_be_said_and_no_false_figure_can(run, demo):
    outcomes = {}
    wrong = []
    for case in CASES:
        if case["sql"] not in outcomes:
            outcomes[case["sql"]] = await run(case["sql"])
        outcome = outcomes[case["sql"]]
        given = given_for(case["question"], demo.check(outcome.query.sql), outcome, demo.spec.instructions)
        shown = composed(case.get("reply", case["sentence"]), outcome.result, given)
        if case["id"] in RELABELLED:
            assert RELABELLED[case["id"]] in shown
        elif (shown is not None) != (case["true"] or case["id"] in FALSE_IN_WORDS_ALONE):
            wrong.append((case["id"], shown))
    assert wrong == []


def measure(name, format="", kind=Kind.INTEGER):
    return Heading(name, kind, Meaning(format, purpose=Purpose.MEASURE, adds_up=True))


REGIONS = Result(
    (Heading("region", Kind.TEXT), measure("revenue", "USD"), measure("orders")),
    (("North", 2_280_000, 410), ("South", 1_140_000, 620), ("Route 66", 380_000, 75)),
)
MONTHS = Result(
    (Heading("month", Kind.DATE, Meaning("month", unfinished="2027-01-01")), measure("revenue", "EUR")),
    (("2026-11-01", 500), ("2026-12-01", 400), ("2027-01-01", 30)),
)


@pytest.mark.parametrize(
    ("reply", "shown"),
    [
        ("North leads with {B1}.", "North leads with $2.28M."),
        ("North leads with $2.28M.", "North leads with $2.28M."),
        ("North leads with {B1}=$2.28M.", "North leads with $2.28M."),
        ("North leads with $2.28M ({B1}).", "North leads with $2.28M."),
        ("The leader made ${B1}.", "The leader made $2.28M (North)."),
        ("North leads, and le Sud made {B1}.", "North leads, and le Sud made $2.28M (North)."),
        ("The highest is {B1}, from North.", "The highest is $2.28M, from North."),
        ("Route 66 had {C3}.", "Route 66 had 75 (orders)."),
        ("South has the most orders, {C2}.", "South has the most orders, 620."),
        ("South made {B2}, {B2 vs B1}.", "South made $1.14M, 50% below North ($2.28M)."),
        ("We made {B total}, North {B1 share}.", "We made $3.8M in total, North 60% of the total."),
    ],
)
def test_code_fills_in_each_figure_with_its_label(reply, shown):
    assert composed(reply, REGIONS, Given("revenue by region, le Sud too")) == shown


@pytest.mark.parametrize(
    "reply",
    [
        "South leads with {B1}.",
        "South made {B1} and North {B2}.",
        "North trails, while {B1} was made by South.",
        "North made {B1} in South.",
        "North had {B1} orders.",
        "South has the highest revenue, {B2}.",
        "North made $2.3M.",
        "North made {B1}, twice as much as South.",
        "North made {B1} million.",
        "North made -{B1}.",
        "North had {C1}0 orders.",
        "North had {C1}{C1} orders.",
        "North had {C1}%.",
        "North made {B1} in 2024.",
        "North made {B1} in March.",
        "North fell to {B1}.",
        "South rose {B2 vs B1}.",
        "South had 3 orders.",
        "North made {B9}.",
        "North made {B1 vs C1}.",
        "North did well.",
    ],
)
def test_what_does_not_hold_is_refused(reply):
    assert composed(reply, REGIONS) is None


@pytest.mark.parametrize(
    ("reply", "language", "shown"),
    [
        (
            "Revenue fell {B2 vs B1}.",
            "en",
            "Revenue fell to €400 (December 2026), down 20% from €500 in November 2026.",
        ),
        ("In December it fell {B2 vs B1}.", "en", "In December it fell 20% from €500 in November 2026."),
        ("December saw a 20% fall.", "en", "December saw a -20% (against November 2026) fall."),
        ("December saw a 20% rise.", "en", None),
        (
            "November was higher at {B1} than December at {B2}.",
            "en",
            "November was higher at €500 than December at €400.",
        ),
        ("December was higher at {B2} than November at {B1}.", "en", None),
        ("In December it rose {B2 vs B1}.", "en", None),
        ("January was the lowest, at {B3}.", "en", None),
        ("January made {B3}.", "en", "January made €30 so far."),
        ("January was {B3 vs B2}.", "en", None),
        ("Non : {B2} en décembre, {B2 vs B1}.", "fr", "Non : €400 en décembre, -20% vs novembre 2026 (€500)."),
    ],
)
def test_code_says_which_way_it_went(reply, language, shown):
    assert composed(reply, MONTHS, language=language) == shown


NAMES = ["Alder", "Birch", "Cedar", "Dogwood"]
JOINTS = [" ", " ", " made ", " had ", " at ", " in ", " for ", ", ", " and ", " (", ") ", "", ". ", " with ", "; "]


@st.composite
def results_and_replies(draw):
    """A result whose figures all differ, and a jumble of names, references, copied and made-up figures."""
    values = draw(st.lists(st.integers(101, 999), min_size=4, max_size=4, unique=True))
    result = Result((Heading("shop", Kind.TEXT), measure("sales")), tuple(zip(NAMES, values, strict=True)))
    references = [f"{{B{row}}}" for row in range(1, 5)]
    noise = ["7", "1,000", "½", "٣", "-", "K", "%", "{B7}", "{", "nine", ".5", str(values[0] + 1000), "sales"]
    atoms = st.sampled_from([*NAMES * 4, *references * 4, *map(str, values), *noise])
    parts = draw(st.lists(st.tuples(atoms, st.sampled_from(JOINTS)), min_size=1, max_size=6))
    return result, "".join(atom + joint for atom, joint in parts)


def test_no_reply_shows_a_foreign_or_swapped_figure():
    shown_texts = []

    @settings(derandomize=True, max_examples=1000, deadline=None, database=None)
    @given(results_and_replies())
    def check(case):
        result, reply = case
        shown = composed(reply, result)
        if shown is None:
            return
        shown_texts.append(shown)
        owners = {Decimal(value): name for name, value in result.rows} | {Decimal(len(NAMES)): None}
        assert not re.search("[½٣{}%]|nine", shown)
        names = "|".join(NAMES)
        for figure in re.finditer(r"(?<![\w.])-?\d+(?:[.,]\d+)*[A-Za-z]*|\.\d+", shown):
            assert re.fullmatch(r"\d+", figure[0]) and Decimal(figure[0]) in owners, shown
            owner = owners[Decimal(figure[0])]
            # A reader takes the name that is tied on after it, and else the last one before it.
            tied = re.match(rf" ?(?:\(|in |for |at )?({names})", shown[figure.end() :])
            before = re.findall(names, shown[: figure.start()])
            assert (tied[1] if tied else before[-1]) == owner, shown

    check()
    assert len(shown_texts) > 50  # Refusing everything would pass too.
