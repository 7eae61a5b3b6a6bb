"""Scoring `check` and `classify` on real data."""
