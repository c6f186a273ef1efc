"""Turns a Databricks Genie export into a space file. Start at `space.py`."""
