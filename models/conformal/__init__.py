"""Conformal calibration: order statistics of scores, and what dependent rows are worth."""
