"""Forecasters: a base forecast from each series' own past, a recipe that corrects it, and intervals."""
