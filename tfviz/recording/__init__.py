"""A run's steps and tensors as plain data."""
