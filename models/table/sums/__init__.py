"""Sums of rows, with intervals that allow for the error that rows share."""
