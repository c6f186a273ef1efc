"""Writes a first space file from the data itself, a dbt manifest or a Genie export."""
