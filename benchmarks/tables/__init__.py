"""Benchmarks of table models."""
