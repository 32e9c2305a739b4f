"""Answers from measurements: asymptote, rate, crossover and forecasts."""
