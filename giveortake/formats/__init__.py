"""Bytes to tables and back. Knows nothing of models."""

from giveortake.formats.reading import read_batches, read_table
from giveortake.formats.writing import result_table, save_tables, write_tables

__all__ = ["read_batches", "read_table", "result_table", "save_tables", "write_tables"]
