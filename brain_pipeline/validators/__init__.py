"""Checks that turn a tree of pages and the evidence into a list of problems."""
