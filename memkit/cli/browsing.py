"""The command that shows the store in a browser."""

import os

import click

from memkit.cli import output
from memkit.cli.group import memkit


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
