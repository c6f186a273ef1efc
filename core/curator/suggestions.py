"""Reads the model's reply to the curator's prompt, and keeps only what is well formed and borne out."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import zip_longest

from core.curator.evidence import EvidenceItem
from core.curator.prompt import FORMS, MEASURE_KEYS, SAMPLE_REPLY, LineForm
from core.curator.proposal import ProposedChange
from core.curator.report import Claim
from core.llm import Reply
from core.spaces.entries import FIELDS, Entry, Topic, entries
from core.spaces.spec import SpaceSpec
from core.words import terms, words

MOST_CLAIMS = 8
LONGEST_CLAIM = 300
LONGEST_CHANCE_MATCH = 30  # A longer text that is also in the sample reply was copied from it.

_LABEL_WORDS = {"sql", "said"}  # The evidence's own labels have these, so sharing them shows nothing.
_OPENING = re.compile(
    rf"^[ \t*#\d.)-]*(?:C(?P<entry>\d+)\W+)?(?P<keyword>FINDING|REMOVE|{'|'.join(FORMS)})\**:\**",
    re.MULTILINE | re.IGNORECASE,
)
_CITATIONS = re.compile(r"(?<![\w\]])\[\d+(?:,\s*\d+)*\](?:,? *\[\d+(?:,\s*\d+)*\])*\.?[ \t\r]*$", re.MULTILINE)
_LAST_KEY = re.compile(rf"[;\n]\s*(?P<key>{'|'.join(MEASURE_KEYS)}):(?P<value>[^;\n']*);?\s*\Z", re.IGNORECASE)
_NUMBER = re.compile(r"\d+")


@dataclass(frozen=True)
class Suggestions:
    """What a reply holds."""

    claims: list[Claim]
    changes: list[ProposedChange]
    malformed: int  # How many changes could not be read.


@dataclass(frozen=True)
class _Statement:
    """One line of a reply, such as "C2 INSTRUCTION: Count paid orders. [1]"."""

    entry_number: int | None  # The entry of the context that it rewords.
    keyword: str
    text: str  # With its citations.


def read_suggestions(
    reply: Reply, spec: SpaceSpec, context: Sequence[Entry], items: Sequence[EvidenceItem]
) -> Suggestions:
    """Read a reply. `context` and `items` are those that the prompt numbered."""
    claims = []
    changes = []
    malformed = 0
    for statement in dict.fromkeys(_statements(reply)):
        text, cited = _split_citations(statement.text, items)
        if statement.keyword == "FINDING":
            if claim := _checked_claim(text, cited):
                claims.append(claim)
        elif change := _read_change(replace(statement, text=text), spec, context):
            changes.append(replace(change, items=cited or _likely_evidence(text, items)))
        else:
            malformed += 1
    return Suggestions(claims[:MOST_CLAIMS], changes, malformed)


def _statements(reply: Reply) -> Iterator[_Statement]:
    openings = list(_OPENING.finditer(reply.text))
    for opening, following in zip_longest(openings, openings[1:]):
        if following is None and reply.cut_off:
            return
        text = reply.text[opening.end() : following.start() if following else None]
        keyword = opening["keyword"].upper()
        if keyword in FORMS and "sql" in FORMS[keyword].fields:
            # SQL can run over several lines, and its first line alone would be another query.
            text = re.sub("```(sql)?", " ", text)
        else:
            text, _, _ = text.partition("\n")
        yield _Statement(int(opening["entry"]) if opening["entry"] else None, keyword, text)


def _split_citations(text: str, items: Sequence[EvidenceItem]) -> tuple[str, tuple[EvidenceItem, ...]]:
    """Split "Quarters differ [1] [3]" into its words, and the first and third items."""
    citations = _CITATIONS.search(text)
    if citations is None:
        return text.strip(), ()
    numbers = dict.fromkeys(int(number) for number in _NUMBER.findall(citations.group()))
    cited = tuple(items[number - 1] for number in numbers if 0 < number <= len(items))
    return text[: citations.start()].strip(), cited


def _likely_evidence(text: str, items: Sequence[EvidenceItem]) -> tuple[EvidenceItem, ...]:
    """The evidence for a change that cites none: the only item, or those whose question shares a word with it."""
    if len(items) == 1:
        return tuple(items)
    return tuple(item for item in items if terms(text) & terms(item.question))


def _checked_claim(text: str, cited: tuple[EvidenceItem, ...]) -> Claim | None:
    """Keep the citations that share a word with a claim. Drop the claim if none does, or if it invents a number."""
    claim_terms = terms(text) - _LABEL_WORDS
    related = tuple(item for item in cited if claim_terms & terms(item.question, item.details))
    known_numbers = set(_NUMBER.findall(" ".join(map(str, related))))
    if not related or not known_numbers.issuperset(_NUMBER.findall(text)):
        return None
    return Claim(text[:LONGEST_CLAIM], related)


def _read_change(statement: _Statement, spec: SpaceSpec, context: Sequence[Entry]) -> ProposedChange | None:
    """The change that a statement asks for. None if it is malformed, or would change nothing."""
    if statement.keyword == "REMOVE":
        return _read_removal(statement, context)
    form = FORMS[statement.keyword]
    fields = _read_fields(statement.text, form)
    if fields is None or _is_parroted(statement):
        return None

    if statement.entry_number is None:
        title = Entry(form.topic, fields).title
        old = next((entry for entry in entries(spec, form.topic) if entry.title == title), None)
    else:
        old = _numbered_entry(statement.entry_number, context)
        if old is None or old.topic is not form.topic:
            return None

    old_fields = old.fields if old else {}
    if "synonyms" in fields and old_fields.get("synonyms"):
        fields["synonyms"] = f"{old_fields['synonyms']}\n{fields['synonyms']}"
    new = Entry(form.topic, {**dict.fromkeys(FIELDS[form.topic], ""), **old_fields, **fields})
    return None if new == old else ProposedChange(old, new)


def _read_removal(statement: _Statement, context: Sequence[Entry]) -> ProposedChange | None:
    """Read "REMOVE: C2", or "C2 REMOVE:"."""
    number = statement.entry_number
    if number is None and (named := re.match(r"C(?P<number>\d+)", statement.text)):
        number = int(named["number"])
    old = _numbered_entry(number, context) if number else None
    return ProposedChange(old, None) if old else None


def _numbered_entry(number: int, context: Sequence[Entry]) -> Entry | None:
    return context[number - 1] if 0 < number <= len(context) else None


def _read_fields(text: str, form: LineForm) -> dict[str, str] | None:
    """Split "takings => sum(amount); format: USD" into its fields. None unless the main ones have words, and differ."""
    keys = {}
    while form.topic is Topic.DEFINITIONS and (last := _LAST_KEY.search(text)):
        keys[last["key"].lower()] = last["value"].strip(" `.\r")
        text = text[: last.start()].rstrip("; \r\n")
    values = [value.strip(" `\r\n") for value in text.split("=>", len(form.fields) - 1)]
    distinct = {value for value in values if words(value)}
    if len(distinct) != len(form.fields):
        return None
    return dict(zip(form.fields, values, strict=True)) | keys


def _is_parroted(statement: _Statement) -> bool:
    """Whether it only repeats a question of the evidence, or the sample reply, as a weak model does."""
    if statement.keyword == "INSTRUCTION" and statement.text.endswith("?"):
        return True
    return len(statement.text) > LONGEST_CHANCE_MATCH and statement.text in SAMPLE_REPLY
