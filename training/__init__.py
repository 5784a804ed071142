"""Fitting, calibration, backtests and reports."""
