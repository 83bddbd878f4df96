"""Brain: long-term memory for AI agents."""
