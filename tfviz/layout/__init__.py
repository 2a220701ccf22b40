"""Folds a graph into what its author would recognise, and finds a place for each part."""
