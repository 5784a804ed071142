"""Fitting the learners that tables and forecasts share."""
