"""From files and downloads to batches."""
