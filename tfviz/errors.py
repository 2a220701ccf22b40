"""Faults whose message is written for the user, to be shown without a traceback."""


class TfvizError(Exception):
    """Says what happened, where, and what to do."""


class ModelError(TfvizError):
    """A model cannot be opened or run."""


class FeedError(TfvizError):
    """A value does not fit the tensor that it was given for."""
