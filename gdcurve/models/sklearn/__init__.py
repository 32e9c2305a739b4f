"""Models that scikit-learn fits, a user's own among them."""
