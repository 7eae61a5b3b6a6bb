"""Natural language inference with fast, deployable TreeLSTMs."""

__version__ = "0.1.0"
