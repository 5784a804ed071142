"""Benchmarks of forecasts: on operational series, on competition sets, and for speed."""
