"""Thin commands over the Python API. Each imports what it needs when it runs."""
