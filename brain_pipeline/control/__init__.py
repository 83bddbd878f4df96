"""What an owner can do to their memory: remember, forget, revert, rebuild, back up."""
