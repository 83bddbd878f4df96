"""Dream: orient, summarise, attach, update."""
