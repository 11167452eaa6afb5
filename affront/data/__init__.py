"""Tasks and datasets, with their folds, regimes and flaws."""
