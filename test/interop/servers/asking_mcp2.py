from mcp.server.mcpserver import Context, MCPServer
from mcp_types import ElicitRequest, ElicitRequestFormParams, InputRequiredResult
from pydantic import BaseModel

server = MCPServer("asking")


class Person(BaseModel):
    name: str


@server.tool()
async def ask_name(ctx: Context) -> str:
    """Put a question in the way that 2026-07-28 removed."""
    return (await ctx.elicit("Name?", Person)).action


@server.tool()
async def ask_anew(ctx: Context) -> str | InputRequiredResult:
    """Put a question in the way that 2026-07-28 brought."""
    if ctx.input_responses:
        return ctx.input_responses["who"].action
    params = ElicitRequestFormParams(message="Name?", requested_schema=Person.model_json_schema())
    return InputRequiredResult(input_requests={"who": ElicitRequest(params=params)})


@server.resource("note://one")
def note() -> str:
    return "A note"


server.run()
