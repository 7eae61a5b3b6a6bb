"""Pairs made by editing the trees of a corpus. docs/edits.md lists the kinds.

trees -> reading -> material -> drawing -> an edit -> making -> pairs
         clauses    and parts   new        of one     balanced
                                clauses    kind       and labelled
"""

from pipelines.edits.making import KINDS, EditedPair, label_with, make_pairs
from pipelines.edits.material import Material
from pipelines.edits.wordnet import WordNet

__all__ = ["KINDS", "EditedPair", "Material", "WordNet", "label_with", "make_pairs"]
