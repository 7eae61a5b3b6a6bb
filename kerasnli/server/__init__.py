"""An HTTP server for one run, and its page."""
