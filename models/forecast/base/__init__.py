"""The base forecast, made from each series' own past."""
