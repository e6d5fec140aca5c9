from importlib.metadata import version

from mcp.server.fastmcp import FastMCP

server = FastMCP("on-mcp-1")


@server.tool()
def greet(name: str) -> str:
    """Greet someone, and say which library is serving."""
    return f"Hello {name} from mcp {version('mcp')}"


server.run()
