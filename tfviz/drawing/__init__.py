"""Paints a laid-out graph on any QPainter."""
