"""What to train: the notation, recipes, and their plans."""
