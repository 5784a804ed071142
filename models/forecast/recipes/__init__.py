"""Recipes: the learned part of a forecaster."""
