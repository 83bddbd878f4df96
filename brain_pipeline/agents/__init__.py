"""Connecting coding agents: their settings, their hooks, and the Dream that a hook leaves running."""
