"""Live correction on replayed streams. Run it with `python -m benchmarks.replay`."""
