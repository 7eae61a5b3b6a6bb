"""Jobs that any run with an entailment label can do: checking claims, and zero-shot labels."""
