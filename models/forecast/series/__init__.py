"""Time series as data: their calendar, keys, history and drivers."""
