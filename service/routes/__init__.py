"""The service's own routes, one blueprint per file."""
