# /// script
# requires-python = ">=3.10"
# dependencies = ["mcp"]
# ///
"""A weather server with canned data, over stdio. Needs `pip install mcp`."""

try:
    from mcp.server.fastmcp import FastMCP
    from mcp.server.fastmcp.exceptions import ToolError
except ImportError:  # mcp 2 calls it MCPServer
    from mcp.server.mcpserver import MCPServer as FastMCP
    from mcp.server.mcpserver.exceptions import ToolError

WEATHER = {
    "Paris": "Sunny, 22°C",
    "London": "Rainy, 14°C",
    "Tokyo": "Cloudy, 18°C",
}

server = FastMCP("weather")


@server.tool()
def get_weather(city: str) -> str:
    """Get the current weather in a city. Knows Paris, London and Tokyo."""
    name = city.strip().title()
    if name not in WEATHER:
        raise ToolError(f"No weather for {city}. Try {', '.join(WEATHER)}.")
    return f"{name}: {WEATHER[name]}"


if __name__ == "__main__":
    server.run()
