"""The panels in which the user gives values to inputs and variables."""

from tfviz.ui.feeds.panel import FeedsPanel
from tfviz.ui.feeds.variables import VariablesPanel

__all__ = ["FeedsPanel", "VariablesPanel"]
