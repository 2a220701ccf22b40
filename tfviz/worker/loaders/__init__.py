"""Turns each kind of model into captures."""

from tfviz.worker.loaders.dispatch import load, outline

__all__ = ["load", "outline"]
