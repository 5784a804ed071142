"""Benchmarks of evaluate, compare, recalibrate and --calibrate-by."""
