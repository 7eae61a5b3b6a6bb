"""The parts of `kerasnli.data.reader`. They are not public."""
