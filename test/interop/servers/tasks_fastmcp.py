import asyncio
import sys
from datetime import timedelta

from fastmcp import Context, FastMCP
from fastmcp.dependencies import Progress
from fastmcp.utilities.tasks import TaskConfig
from fastmcp_tasks import TasksExtension
from mcp_types import ElicitRequest, ElicitRequestFormParams, InputRequiredResult

server = FastMCP("tasks")
server.add_extension(TasksExtension())
REQUIRED = TaskConfig(mode="required", poll_interval=timedelta(milliseconds=200))


@server.tool(task=REQUIRED)
async def bake(seconds: float, progress: Progress = Progress()) -> str:
    await progress.set_message("In the oven")
    await asyncio.sleep(seconds)
    return "Baked"


@server.tool(task=True)
async def add(a: int, b: int) -> int:
    return a + b


@server.tool(task=REQUIRED)
async def greet(ctx: Context) -> str | InputRequiredResult:
    if ctx.input_responses:
        return f"Hello, {ctx.input_responses['who'].content['name']}"
    schema = {"type": "object", "properties": {"name": {"type": "string"}}}
    question = ElicitRequest(params=ElicitRequestFormParams(message="Who?", requested_schema=schema))
    return InputRequiredResult(input_requests={"who": question})


if len(sys.argv) > 1:
    server.run(transport="http", host="127.0.0.1", port=int(sys.argv[1]), show_banner=False)
else:
    server.run(show_banner=False)
