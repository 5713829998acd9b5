"""The commands that write, move and set aside notes."""

from typing import Any

import click

from memkit.cli import output
from memkit.cli.group import ID, IDS, JSON, OWNER, complete_id, memkit, read_stdin
from memkit.errors import Ambiguous, BadInput, NotFound


@memkit.command(epilog="memkit save 'Telegram bridge' --decision 'Long polling: no public address' --todo 'Voice'")
@click.argument("title", nargs=-1)
@click.option("--context", multiple=True, metavar="T", help="What was asked, and why.")
@click.option("--decision", "decisions", multiple=True, metavar="T", help="What was chosen, and why.")
@click.option("--resolved", multiple=True, metavar="T", help="A problem, and its fix.")
@click.option("--learned", multiple=True, metavar="T", help="What was not obvious.")
@click.option("--todo", multiple=True, metavar="T", help="What is left.")
@click.option("--stdin", is_flag=True, help="Read a Markdown body from standard input.")
@click.option("--item", metavar="ITEM", help="Link the note from this backlog item.")
@click.option("--tag", "tags", multiple=True, metavar="T", help="A tag.")
@click.option("--type", metavar="T", help="Such as bugfix or decision.")
@click.option("--date", metavar="D", help="Instead of today.")
@OWNER
@click.option("--supersedes", metavar="ID", shell_complete=complete_id, help="The note that this one retires.")
@click.option("--to", metavar="ID", shell_complete=complete_id, help="Add to this note instead.")
@click.option("--replace", is_flag=True, help="With --to: replace the sections given.")
@JSON
def save(title: tuple[str, ...], stdin: bool, as_json: bool, **given: Any) -> None:
    """Write a note. The same title in the same session updates it."""
    try:
        note = output.memory().save(" ".join(title), body=read_stdin() if stdin else "", **given)
    except (Ambiguous, NotFound) as error:  # It may be only the --item that is wrong.
        raise BadInput(f"Nothing was saved. {error}") from None
    output.result(as_json, note.as_dict(), f"Saved {note.id}")


@memkit.command(epilog="memkit pin release-checklist")
@ID
def pin(id: str) -> None:
    """Keep a note in every briefing."""
    output.say(f"Pinned {output.memory().pin(id).id}")


@memkit.command(epilog="memkit unpin release-checklist")
@ID
def unpin(id: str) -> None:
    """Let a pinned note fade like the others."""
    output.say(f"Unpinned {output.memory().unpin(id).id}")


@memkit.command(epilog="memkit share telegram-bridge")
@ID
def share(id: str) -> None:
    """Move a note into this repository, for the team."""
    output.say(f"Moved to {output.memory().share(id).path}")
    output.remark("Read it, then commit it.")


@memkit.command(epilog="memkit forget telegram-bridge")
@IDS
def forget(ids: tuple[str, ...]) -> None:
    """Move notes to the trash."""
    memory = output.memory()
    notes = memory.forget(*ids)
    output.say("\n".join(f"Forgot {note.id}" for note in notes))
    if memory.session and memory.session in (note.session for note in notes):
        output.remark("That was this session's note, so the session is no longer captured. Save what matters.")
    output.remark("`memkit restore ID` undoes this; `memkit trash empty` makes it final.")


@memkit.command(epilog="memkit restore telegram-bridge")
@click.argument("ids", nargs=-1, required=True, metavar="ID...")
def restore(ids: tuple[str, ...]) -> None:
    """Bring notes back from the trash or the archive.

    An id gives the latest version. For an earlier one, give the time that `memkit trash` shows for it.
    """
    output.say("\n".join(f"Restored {path}" for path in output.memory().restore(*ids)))


@memkit.command(epilog="memkit trash\nmemkit trash empty")
@click.argument("action", type=click.Choice(["list", "empty"]), default="list")
@JSON
def trash(action: str, as_json: bool) -> None:
    """List what can be restored, or destroy it for good."""
    trash = output.memory().trash
    if action == "empty":
        count = trash.empty()
        return output.result(as_json, {"destroyed": count}, f"Destroyed {count} from the trash.")
    entries = trash.list()
    if unseen := len(trash.entries()) - len(entries):
        output.remark(f"{unseen} more, of private or off projects, are not shown. `trash empty` destroys those too.")
    rows = [{**entry._asdict(), "when": entry.when} for entry in entries]
    lines = "\n".join(f"{entry.when}  {entry.reason:9}  {entry.id}" for entry in entries)
    output.result(as_json, rows, lines, "" if unseen else "The trash is empty.")


@memkit.command(epilog="memkit prune --dry-run")
@click.option("--dry-run", is_flag=True, help="Only say what would go.")
@JSON
def prune(dry_run: bool, as_json: bool) -> None:
    """Archive low-priority notes, old Done items and old bank updates."""
    pruned = output.memory().prune(dry_run=dry_run)
    lines = "\n".join(f"{'Would archive' if dry_run else 'Archived'} {thing}" for thing in pruned)
    output.result(as_json, pruned, lines, "Nothing is old enough to archive.")


@memkit.command(epilog="memkit project private")
@click.argument("mode", type=click.Choice(["on", "private", "off"]), required=False)
@JSON
def project(mode: str | None, as_json: bool) -> None:
    """Show the current project, or set how it is remembered."""
    found = output.memory().project(mode)
    moved = f" ({found['moved']} notes and items moved)" * bool(found["moved"])
    output.result(as_json, found, f"{found['name']}: {found['mode']}{moved}")
