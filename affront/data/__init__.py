"""Tables, corpora, tasks, folds and resampling."""
