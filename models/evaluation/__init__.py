"""Comparing a model's answers with true values."""
