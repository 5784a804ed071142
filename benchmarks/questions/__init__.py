"""Explanations and sums."""
