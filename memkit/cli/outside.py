"""The commands that reach beyond the store: to other machines, a browser, a model hub or an MCP client."""

import os
import sys

import click

from memkit.cli import output
from memkit.cli.group import JSON, memkit
from memkit.errors import require_mcp

LISTED = 40


@memkit.command(epilog="memkit sync git@github.com:you/memory.git\nmemkit sync")
@click.argument("remote", required=False)
@click.option("--yes", is_flag=True, help="Agree to a new remote without being asked.")
@JSON
def sync(remote: str | None, yes: bool, as_json: bool) -> None:
    """Exchange notes and the backlog through a git remote, which is remembered."""

    def confirm(address: str, paths: list[str]) -> bool:
        output.remark("\n  ".join([f"To be sent to {address}:", *(paths[:LISTED] or ["nothing yet"])]))
        if len(paths) > LISTED:
            output.remark(f"  and {len(paths) - LISTED:,} more notes under memory/")
        output.remark("Whoever can read that repository can read these. Private projects are left out.")
        return yes or (sys.stdin.isatty() and click.confirm("Go ahead?", err=True))

    done = output.memory().sync(remote, confirm=confirm)
    counts = f"{len(done.sent):,} sent, {len(done.received):,} received, {len(done.removed):,} removed here"
    outcome = counts if any(done[1:]) else "nothing to do"
    output.result(as_json, done._asdict(), f"Synced with {done.remote}: {outcome}.")


@memkit.command(epilog="memkit browse\nmemkit browse --out memory.html --no-open")
@click.option("--out", metavar="FILE", help="Write the page here instead of in memkit's cache.")
@click.option("--no-open", is_flag=True, help="Only write the page and print its path.")
def browse(out: str | None, no_open: bool) -> None:
    """See notes, backlog, banks and insights in a browser.

    The page is one file that only you can read. It needs no server and makes no request.
    """
    import webbrowser

    path = output.memory().page(out)
    output.say(str(path))
    os.environ.pop("TERM", None)  # Or `webbrowser` may wait on a text browser, which cannot run the page.
    if not no_open and not webbrowser.open(path.as_uri()):
        output.remark("No browser was found. Open that file in one.")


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
