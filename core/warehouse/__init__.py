"""Describes a space's data, and runs and exports queries on it. Start at `base.py`."""
