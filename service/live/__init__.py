"""Serving with a store: recording answers, taking outcomes, and reporting on both."""
