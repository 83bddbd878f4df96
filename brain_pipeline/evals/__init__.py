"""Measuring what the wiki is worth, and improving it."""
