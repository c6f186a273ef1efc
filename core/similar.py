"""Finds the names that someone may have meant. Every "did you mean" comes from here."""

from collections.abc import Iterable

from rapidfuzz import fuzz, process


def similar_names(name: str, known: Iterable[str], *, limit: int, min_score: int) -> list[str]:
    """The known names that are most like `name`, best first, ignoring letter case.

    A score runs from 0 to 100: "custmers" scores 94 against "customers". Ties keep the order of `known`.
    """
    matches = process.extract(
        name, list(known), scorer=fuzz.ratio, processor=str.casefold, limit=limit, score_cutoff=min_score
    )
    return [match for match, _score, _position in matches]
