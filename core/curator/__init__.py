"""Finds ways to improve a space: it reads evidence, proposes changes, tests them, and checks saved SQL."""
