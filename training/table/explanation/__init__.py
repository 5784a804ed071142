"""Fit what explains a table model: reference rows, and the paths that start from them."""
