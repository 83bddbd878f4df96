"""Read-only outside sources: calendars, folders of documents and the tools of MCP servers."""
