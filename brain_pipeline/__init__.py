"""Brain: long-term memory for AI agents."""

from brain_pipeline.brain import Brain
from brain_pipeline.errors import BrainError

__all__ = ["Brain", "BrainError"]
