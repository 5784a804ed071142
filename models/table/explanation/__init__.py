"""Why this estimate, and why this width: each column's share of them."""
