"""Bytes to tables and back. Knows nothing of models."""
