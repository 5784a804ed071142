"""Self-contained HTML reports. Each looks at a bounded sample, so its cost does not grow with the rows."""
