"""Table models: from rows to estimates, clusters and intervals."""
