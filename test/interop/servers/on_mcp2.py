# /// script
# dependencies = ["mcp==2.4.1"]
# ///
from importlib.metadata import version

from mcp.server.mcpserver import Context, MCPServer

server = MCPServer("on-mcp-2")
touches = []


@server.tool()
def greet(name: str) -> str:
    """Greet someone, and say which library is serving."""
    return f"Hello {name} from mcp {version('mcp')}"


@server.resource("note://one")
def note() -> str:
    return f"Touched {len(touches)} times"


@server.tool()
async def touch(ctx: Context) -> str:
    """Change the note, and report that."""
    touches.append(True)
    await ctx.notify_resource_updated("note://one")
    return "touched"


server.run()
