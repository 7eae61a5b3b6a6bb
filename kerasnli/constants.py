"""Codes and limits that stored runs and exports depend on."""

LABELS = ("entailment", "neutral", "contradiction")
TWO_WAY = ("entailment", "not_entailment")  # The labels of a file such as RTE.
MAX_LABELS = 100

DEFAULT_LEAVES = "cross-encoder/nli-deberta-v3-xsmall"  # On the Hugging Face hub.

FORMAT_VERSION = 3  # Of run folders, search folders and `.keras` files.

# Transitions. A batch is padded on the right with PAD.
PAD, SHIFT, REDUCE = 0, 1, 2

# Word ids. Real words follow these two.
PAD_ID, UNKNOWN_ID = 0, 1

MARKS = 3  # The pieces of a pair beside its sentences': [CLS] premise [SEP] hypothesis [SEP]

# Limits on one sentence. MultiNLI's longest has about 400 tokens.
MAX_TOKENS = 512
MAX_TEXT_BYTES = 8_192
MAX_PARSE_BYTES = 32_768

# Each bracket's token, as in SNLI's parses.
BRACKETS = {"(": "-LRB-", ")": "-RRB-", "[": "-LSB-", "]": "-RSB-", "{": "-LCB-", "}": "-RCB-"}

# What "large" was up to format 2. The runs and searches that started from it go on from it.
LARGE_TREES = "large-trees"
