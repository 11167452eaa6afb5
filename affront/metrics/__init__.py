"""Macro-F1, its intervals, and calibration by log loss."""
