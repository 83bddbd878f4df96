"""Fits the embedded editor's networks to the model-written examples in this folder. Nothing here is installed."""
