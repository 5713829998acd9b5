"""The commands that need an optional extra."""

import click

from memkit.cli import output
from memkit.cli.group import memkit
from memkit.errors import require_mcp


@memkit.command(epilog="memkit model download")
@click.argument("action", type=click.Choice(["download"]))
def model(action: str) -> None:
    """Fetch the semantic engine's model, and embed the notes with it."""
    output.say(f"The model is in {output.memory().download_model(output.remark)}")
    output.remark('Search with `--engine semantic`, or set engine = "semantic" in the config.')


@memkit.command(epilog="memkit init --desktop\nclaude mcp add --scope user memkit -- memkit mcp")
def mcp() -> None:
    """Serve the memory to an MCP client, over standard input and output."""
    require_mcp()
    from memkit.server import server

    server.run()
