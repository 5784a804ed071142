"""Correcting served intervals, quantiles and chances from the true values that come in later."""
