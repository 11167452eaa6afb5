"""A trained model: saving it, loading it, and predicting. Nothing here trains."""
