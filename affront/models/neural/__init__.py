"""The torch code of the neural members. Import it only where a network is needed."""
