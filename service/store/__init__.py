"""What `serve --store` keeps in SQLite or PostgreSQL: served rows, their outcomes, and what those taught."""
