"""The files that ship beside the code, in a checkout and in a wheel alike."""

from pathlib import Path

MANIFESTS = Path(__file__).parent.parent / "manifests"
