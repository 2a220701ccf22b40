"""Prose, colours and examples that ship with tfviz."""
