"""Decides which boxes show a graph, and where they go."""
