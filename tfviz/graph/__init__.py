"""A model's structure as plain data."""
