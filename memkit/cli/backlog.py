"""The backlog's commands."""

from typing import Any

import click

from memkit.cli import output
from memkit.cli.group import JSON, OWNER, SCOPE, TEXT, complete_id, memkit, options
from memkit.store.items import Item

SHOWN_DONE = 10
ITEM = click.argument("words", nargs=-1, required=True, metavar="ITEM")
NOTE = options(click.option("--note", metavar="ID", shell_complete=complete_id, help="Link this note."), JSON)


def _changed(item: Item, as_json: bool) -> None:
    output.result(as_json, item.as_dict(), f"{item.status.capitalize()}: {item.describe()}")


@memkit.group(invoke_without_command=True, epilog="memkit backlog add 'Voice messages'\nmemkit backlog done voice")
@SCOPE
@JSON
@click.pass_context
def backlog(ctx: click.Context, /, **given: Any) -> None:
    """List and edit BACKLOG.md. Any unambiguous part of an item names it."""
    if not ctx.invoked_subcommand:
        ctx.invoke(list_items, **given)
    elif any(given.values()):
        raise click.UsageError(f"Put the options after `{ctx.invoked_subcommand}`.", ctx)


@backlog.command("list", epilog="memkit backlog list --project acme/bridge")
@SCOPE
@JSON
def list_items(as_json: bool, **scope: Any) -> None:
    """List the items."""
    items, lines = output.memory().backlog.list(**scope), list[str]()
    for status in dict.fromkeys(item.status for item in items):
        group = [item for item in items if item.status == status]
        shown = group[:SHOWN_DONE] if status == "done" else group
        lines += [f"{status.capitalize()}:", *(f"  {'  ' * (i.shape == 'child')}- {i.describe()}" for i in shown)]
        lines += [f"  ({len(group) - len(shown)} more: add --json)"] * (shown != group)
    rows = [item.as_dict() for item in items]
    output.result(as_json, rows, "\n".join(lines), "The backlog has no items here.", "Add --json for all.")


@backlog.command(epilog="memkit backlog add 'Voice messages' --note telegram-bridge")
@TEXT
@OWNER
@NOTE
def add(words: tuple[str, ...], as_json: bool, **given: Any) -> None:
    """Add an item to In Progress."""
    _changed(output.memory().backlog.add(" ".join(words), **given), as_json)


@backlog.command(epilog="memkit backlog start voice")
@ITEM
@NOTE
def start(words: tuple[str, ...], as_json: bool, **given: Any) -> None:
    """Move an item to In Progress."""
    _changed(output.memory().backlog.start(" ".join(words), **given), as_json)


@backlog.command(epilog="memkit backlog hold voice --reason 'Waiting for the API key'")
@ITEM
@click.option("--reason", metavar="T", help="What it is waiting for.")
@NOTE
def hold(words: tuple[str, ...], as_json: bool, **given: Any) -> None:
    """Move an item to On Hold."""
    _changed(output.memory().backlog.hold(" ".join(words), **given), as_json)


@backlog.command(epilog="memkit backlog done voice")
@ITEM
@NOTE
def done(words: tuple[str, ...], as_json: bool, **given: Any) -> None:
    """Tick an item and move it to Done."""
    _changed(output.memory().backlog.done(" ".join(words), **given), as_json)
