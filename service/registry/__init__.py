"""The loaded models, kept in step with their files."""
