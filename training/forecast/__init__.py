"""Fitting forecasters, in rolling-origin backtests."""
