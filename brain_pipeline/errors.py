"""Failures that a user can act on."""


class BrainError(Exception):
    """A failure whose message is one line that names the cause. It may quote the user's text."""
