"""The bundle: a fitted model in one file of plain data."""
