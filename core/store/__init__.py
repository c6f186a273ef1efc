"""Askwell's own state: its tables, their migrations, and connections to SQLite or PostgreSQL."""
