"""Fit how the errors of rows add up, from held-out rows."""
