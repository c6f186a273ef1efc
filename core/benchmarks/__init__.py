"""Tests a space: asks its benchmark questions, grades the answers against the truth, and keeps the scores."""
