"""Experiments, and the making of the package's models."""
