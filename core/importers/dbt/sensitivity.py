"""Whether dbt's tags or `meta` call something sensitive. dbt has no standard for it, so this goes by common words."""

from collections.abc import Mapping

from core.words import name_words

_SENSITIVE = {
    *("pii", "spii", "phi", "pci", "gdpr", "hipaa", "mask", "masked", "masking"),
    *("personal", "private", "secret", "sensitive", "sensitivity", "confidential", "confidentiality", "restricted"),
}
_NEGATIONS = {"no", "non", "not"}
# As in `contains_pii: false` and `sensitivity: public`.
_HARMLESS_VALUES = {"", "0", "false", "no", "none", "public", "low"}


def marks_sensitive(mark: object) -> bool:
    """Whether tags or `meta` say so at any depth, as `["pii"]` and `{"classification": "confidential"}` do."""
    if isinstance(mark, str):
        return _says_sensitive(mark)
    if isinstance(mark, list | tuple):
        return any(map(marks_sensitive, mark))
    if isinstance(mark, Mapping):
        return any(_is_set(value) if _says_sensitive(key) else marks_sensitive(value) for key, value in mark.items())
    return False


def _says_sensitive(text: str) -> bool:
    """Whether the text has a sensitive word that is not negated: `pii_email` does, and `non_pii` does not."""
    words = name_words(text)
    return any(
        word in _SENSITIVE and before not in _NEGATIONS for before, word in zip(["", *words], words, strict=False)
    )


def _is_set(value: object) -> bool:
    """Whether the value of a key such as `contains_pii` means yes."""
    if not value:
        return False
    return str(value).strip().casefold() not in _HARMLESS_VALUES and not _is_negated(str(value))


def _is_negated(text: str) -> bool:
    """Whether the text starts with a negation, as `non_sensitive` does."""
    return bool(_NEGATIONS.intersection(name_words(text)[:1])) and not _says_sensitive(text)
