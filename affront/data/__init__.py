"""Tasks and datasets, with their folds, regimes and flaws. Nothing here reads a file."""
