"""The knowledge: page grammar, index and Git repository."""
