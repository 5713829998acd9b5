"""The command that exchanges memory with other machines."""

import sys

import click

from memkit.cli import output
from memkit.cli.group import JSON, memkit

LISTED = 40


@memkit.command(epilog="memkit sync git@github.com:you/memory.git\nmemkit sync")
@click.argument("remote", required=False)
@click.option("--yes", is_flag=True, help="Agree to a new remote without being asked.")
@JSON
def sync(remote: str | None, yes: bool, as_json: bool) -> None:
    """Exchange notes and the backlog through a git remote, which is remembered."""

    def confirm(address: str, paths: list[str]) -> bool:
        output.remark(f"To be sent to {address}:" + "".join(f"\n  {path}" for path in paths[:LISTED]))
        if not paths or paths[LISTED:]:
            output.remark(f"  and {len(paths) - LISTED:,} more notes under memory/" if paths else "  nothing yet")
        output.remark("Whoever can read that repository can read these. Private projects are left out.")
        return yes or (sys.stdin.isatty() and click.confirm("Go ahead?", err=True))

    done = output.memory().sync(remote, confirm=confirm)
    counts = f"{len(done.sent):,} sent, {len(done.received):,} received, {len(done.removed):,} removed here"
    if as_json:
        output.say_json(done._asdict())
    else:
        output.say(f"Synced with {done.remote}: {counts if any(done[1:]) else 'nothing to do'}.")
