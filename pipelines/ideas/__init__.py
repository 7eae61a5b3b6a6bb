"""The experiments that Gupta and Desai propose at the end of their paper."""
