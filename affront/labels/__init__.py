"""From rows to texts, labels, votes and predictions."""
