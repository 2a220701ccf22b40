"""Turns what people type or save into arrays that fit an input."""
