"""Finding the table in a file: its encoding, separator, header and notes."""
