"""The editor that needs no model key: it selects and files a person's own sentences."""
