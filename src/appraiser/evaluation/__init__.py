"""Guesses in, scores out: metrics, their intervals, and verdicts on whether a lead is more than noise."""
