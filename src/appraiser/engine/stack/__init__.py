"""Stacking. `fitting` fits an engine step by step, and `engine` predicts with it."""
