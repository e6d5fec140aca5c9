# /// script
# dependencies = ["mcp==2.4.1"]
# ///
from importlib.metadata import version

from mcp.server.mcpserver import MCPServer

server = MCPServer("on-mcp-2")


@server.tool()
def greet(name: str) -> str:
    """Greet someone, and say which library is serving."""
    return f"Hello {name} from mcp {version('mcp')}"


server.run()
