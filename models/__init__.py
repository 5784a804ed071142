"""Fitted things, and how they answer."""
