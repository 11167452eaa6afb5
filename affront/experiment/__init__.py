"""Recipes, the fold runner, the prediction store and saved models."""
