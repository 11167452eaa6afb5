"""From a plan to a scored run: folds, jobs, the store and the workers."""
