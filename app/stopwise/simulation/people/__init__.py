"""Simulations with several people: unequal annotators, or a replay of recorded votes."""
