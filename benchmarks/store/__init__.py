"""What a store costs, and how it lasts."""
