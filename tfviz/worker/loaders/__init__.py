"""Turns each kind of model into captures."""
