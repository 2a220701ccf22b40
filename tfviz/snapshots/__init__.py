"""Writes each export format."""
