"""Submissions, tables, pages and the run folder."""
