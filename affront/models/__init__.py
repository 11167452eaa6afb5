"""The members of an ensemble."""
