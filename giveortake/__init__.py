"""Estimates with calibrated prediction intervals: 42, give or take 3."""
