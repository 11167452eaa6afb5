"""Blacklist counts, graphemics, character language models and n-grams."""
