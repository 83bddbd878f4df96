"""The read-only viewer: pages rendered on the server, from files that ship with Brain."""
