"""Under --time: the level that rows share, its forecast, and the errors that come from forecasting it."""
