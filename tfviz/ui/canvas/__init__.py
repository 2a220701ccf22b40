"""The widget that shows the graph."""

from tfviz.ui.canvas.canvas import GraphCanvas

__all__ = ["GraphCanvas"]
