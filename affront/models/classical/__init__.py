"""The members that learn from n-grams and features: forests and linear models."""
