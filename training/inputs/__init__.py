"""Deciding what each input column is, and how it is read from then on."""
