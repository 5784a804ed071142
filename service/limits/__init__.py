"""Bounding a request by the work and memory that it asks for, before the work is done."""
