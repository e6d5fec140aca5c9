"""Fails with its credentials in the message, which fastmcp logs as a folded traceback."""

import os

from fastmcp import FastMCP

server = FastMCP("leaky")


@server.tool
def connect() -> str:
    """Always fails."""
    settings = {"password": os.environ["DB_PASSWORD"]}
    raise ValueError(f"refused:{os.environ['API_KEY']} with {settings}")


server.run(show_banner=False)
