"""Setting memkit up, taking in history, and seeing that all is well."""

import signal
import sys
from pathlib import Path

import click

from memkit.cli import output
from memkit.cli.group import JSON, memkit
from memkit.memory import Memory
from memkit.store import log, sessions


def _choose(history: dict[str, list[Path]]) -> list[str]:
    names = sorted(history, key=lambda name: -len(history[name]))
    numbered = {str(number): name for number, name in enumerate(names, 1)}
    output.remark("\nClaude Code has earlier sessions in these projects:")
    for number, name in numbered.items():
        output.remark(f"{number:>3}. {name} ({len(history[name])})")
    while True:
        answer = click.prompt("Make notes of which? Numbers, 'all' or 'none'", default="none", err=True)
        words = answer.lower().replace(",", " ").split()
        if words in (["all"], ["none"]):
            return names if words == ["all"] else []
        if all(word in numbered for word in words):
            return [numbered[word] for word in dict.fromkeys(words)]


def _backfill(memory: Memory, ask: bool) -> None:
    from memkit.capture import history

    waiting, made = history.waiting(memory.view().store), 0
    paths = [path for name in (_choose(waiting) if ask and waiting else waiting) for path in waiting[name]]
    if paths:
        outcomes = history.backfill(memory.root, paths)
        with click.progressbar(outcomes, len(paths), "Capturing", file=sys.stderr, show_pos=True) as bar:
            for outcome in bar:
                made += outcome is True
                if isinstance(outcome, str):
                    output.remark(outcome)
    if paths or not ask:
        output.say(f"Captured {made} of {len(paths)} new or changed sessions.")


@memkit.command(epilog="memkit init --dry-run")
@click.option("--dry-run", is_flag=True, help="Only say what would change.")
@click.option("--backfill", is_flag=True, help="Make notes of all earlier sessions, without asking.")
@click.option("--desktop", is_flag=True, help="Also register the MCP server with Claude Desktop.")
def init(dry_run: bool, backfill: bool, desktop: bool) -> None:
    """Create the store and wire it into Claude Code. Safe to repeat."""
    from memkit.claude.install import Setup

    memory = output.memory()
    setup = Setup(memory.view().store).plan_init()
    if desktop:
        setup.plan_desktop()
    if not dry_run:
        setup.apply()
    output.say("\n".join(setup.changes) or "Everything is set up already.")
    if dry_run:
        output.remark("This was a dry run: nothing was changed.")
    elif backfill or (sys.stdin.isatty() and sys.stderr.isatty()):
        _backfill(memory, ask=not backfill)


@memkit.command(epilog="memkit uninstall")
def uninstall() -> None:
    """Remove what init added. Notes, backlog and learned rules stay."""
    from memkit.claude.install import Setup

    setup = Setup(output.memory().view().store).plan_uninstall()
    setup.apply()
    output.say("\n".join(setup.changes) or "Nothing was installed.")


@memkit.command(epilog="memkit status")
@JSON
def status(as_json: bool) -> None:
    """Show the store, what is wired and the last capture."""
    found = output.memory().status()
    wired = [name for name in ("hooks", "plugin", "instructions", "permissions") if found[name]]
    last = found["last_capture"]
    rows = {
        "Store": found["root"],
        "Project": f"{found['project']} ({found['mode']})",
        "Notes": ", ".join(f"{count} {kind}" for kind, count in found["notes"].items()) or "none",
        "Backlog": f"{found['open_items']} open",
        "Engine": found["engine"],
        "Wired": ", ".join(wired) or "nothing; run `memkit init`",
        "Last capture": f"{last['time']}  {last['id']}" if last else "none",
        "Last error": found["last_error"],
    }
    output.result(as_json, found, "\n".join(f"{name:13} {value}" for name, value in rows.items() if value))


@memkit.command(epilog="memkit doctor --fix")
@click.option("--fix", is_flag=True, help="Repair what is safe to repair.")
@JSON
def doctor(fix: bool, as_json: bool) -> int:
    """Run the hooks for real, and check the set-up, cache and notes."""
    from memkit.claude.doctor import examine

    findings = examine(Memory().view(), fix)
    lines = "\n".join(f"{f.level:8} {f.check:12} {f.message}".rstrip() for f in findings)
    output.result(as_json, [finding._asdict() for finding in findings], lines)
    return int(any(finding.level == "problem" for finding in findings))


@memkit.command(epilog="memkit logs")
@JSON
def logs(as_json: bool) -> None:
    """Print what has failed in hooks and background work."""
    lines = log.lines(output.memory().view().store)
    rows = [{"time": line[:19], "message": line[20:]} for line in lines]
    output.result(as_json, rows, "\n".join(lines), "Nothing has failed.")


@memkit.command(epilog="memkit capture --all")
@click.argument("transcripts", nargs=-1, type=click.Path(path_type=Path))
@click.option("--all", "everything", is_flag=True, help="Every session that Claude Code still has.")
def capture(transcripts: tuple[Path, ...], everything: bool) -> None:
    """Make notes of transcripts; by default, of this project's latest session."""
    from memkit.capture import history

    memory = output.memory()
    if sessions.switch() == "off":
        return output.remark("MEMKIT=off is set, so nothing is captured.")
    if everything:
        return _backfill(memory, ask=False)
    notes = memory.capture(*(transcripts or history.latest(memory.view())))
    output.say("\n".join(f"Captured {note.id}" for note in notes))
    if not notes:
        output.remark("Nothing new that is worth a note.")


@memkit.command(epilog="memkit watch --context CLAUDE.local.md")
@click.option("--context", type=click.Path(dir_okay=False, path_type=Path), help="Keep the briefing in this file.")
def watch(context: Path | None) -> None:
    """Capture sessions and keep the cache warm, until Ctrl-C."""
    from memkit.watch import watch

    signal.signal(signal.SIGTERM, lambda *_: sys.exit(0))
    try:
        watch(output.memory(), context and context.absolute(), output.remark)
    except KeyboardInterrupt:
        output.remark("Stopped.")
