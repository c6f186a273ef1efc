"""Short fingerprints, for versions and for the names of cached files."""

import hashlib

_LENGTH = 20


def digest(*parts: object) -> str:
    """A token that is the same for the same parts, and does not give them away."""
    return hashlib.sha256(repr(parts).encode()).hexdigest()[:_LENGTH]
