"""Members from outside: plugins, estimators, trained classifiers and files of predictions."""
