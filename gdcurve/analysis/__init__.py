"""Answers from measurements: convergence, asymptote, crossover and forecasts."""
