"""Adds what a dbt manifest knows to a first space file: descriptions, joins and sensitive columns."""
