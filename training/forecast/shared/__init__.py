"""Fitting what the calendar, holidays and drivers do across series."""
