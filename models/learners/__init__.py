"""Fitted learners that tables and forecasts share, and the kernels that run them."""
