"""The data that the API takes and gives back: pandas and polars frames, Arrow tables and paths."""
