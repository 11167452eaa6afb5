"""Combiners and decisions. They work on arrays and know nothing of members."""
