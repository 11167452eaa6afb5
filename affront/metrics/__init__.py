"""Macro-F1 and its intervals, paired tests, agreement, and calibration by log loss."""
