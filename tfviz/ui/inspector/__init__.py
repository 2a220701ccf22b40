"""The panel that tells all about the selected node or scope."""

from tfviz.ui.inspector.panel import Inspector

__all__ = ["Inspector"]
