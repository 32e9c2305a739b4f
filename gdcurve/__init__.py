"""Learning curves of generative and discriminative classifiers."""
