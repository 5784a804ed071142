"""Answering a request: series by series or summed, and explained."""
