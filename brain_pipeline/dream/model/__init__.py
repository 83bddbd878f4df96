"""The editor that synthesises with a language model."""
