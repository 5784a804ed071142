"""Fitting the effects of ids, words and places, so that no row informs its own inputs."""
