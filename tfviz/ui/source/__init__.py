"""The Source pane: the script beside its graph, to read and to edit."""

from tfviz.ui.source.pane import SourcePane

__all__ = ["SourcePane"]
