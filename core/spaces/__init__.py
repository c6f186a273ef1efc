"""Spaces: their files and revisions, and what each person may read of their data."""
