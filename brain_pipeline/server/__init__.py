"""Brain as a service: MCP, HTTP and the viewer."""
