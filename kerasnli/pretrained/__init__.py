"""Pretrained leaves: a frozen DeBERTa-v3 that gives each word of a pair its vector."""
