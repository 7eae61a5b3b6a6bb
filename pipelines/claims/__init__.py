"""Rows of passage, claim and label for `large` to learn from.

`public` draws them from sets that people labelled. The other modules make theirs by rule from
templates that a model wrote, so those rows are model-labelled. docs/model-card.md has the counts.
"""
