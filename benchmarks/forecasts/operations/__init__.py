"""Forecasts of series that businesses run on: with weather, holidays, promotions and small counts."""
