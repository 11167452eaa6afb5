"""Keeping fits, predictions and frozen passes by key."""
