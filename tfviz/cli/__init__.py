"""The command line."""

from tfviz.cli.app import main

__all__ = ["main"]
