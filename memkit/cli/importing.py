"""The command that takes in other tools' memories."""

import sys
from typing import Any

import click

from memkit import importers
from memkit.cli import output
from memkit.cli.group import JSON, OWNER, memkit

SHOWN = 10


def _progress(done: int) -> None:
    if sys.stderr.isatty():
        click.echo(f"Read {done:,}...\r", err=True, nl=False)
    elif done <= importers.BATCH or done % 2000 == 0:
        output.remark(f"Read {done:,}...")


@memkit.command("import", epilog="memkit import claude-mem\nmemkit import ltm ~/code/bridge/.claude/ltm")
@click.argument("tool", type=click.Choice(importers.TOOLS))
@click.argument("path", required=False, type=click.Path(readable=False))
@OWNER
@JSON
def import_(tool: str, path: str | None, as_json: bool, **owner: Any) -> None:
    """Take in another tool's memories. It can be run again, and only reads PATH.

    PATH is by default where the tool keeps them. --project and --global say where everything goes.
    """
    memory = output.memory()
    report = memory.import_from(tool, path, on_progress=_progress, **owner)
    if as_json:
        return output.say_json({**vars(report), "skipped": [entry._asdict() for entry in report.skipped]})
    counts = f"{report.imported:,} imported, {report.already:,} imported before, {len(report.skipped):,} skipped"
    output.say(f"{report.source}: {counts}.")
    output.say("\n".join(f"{count:7,}  {name}" for name, count in report.projects.most_common(SHOWN)))
    reasons: dict[str, list[str]] = {}
    for name, reason in report.skipped:
        reasons.setdefault(reason, []).append(name.removeprefix(f"{report.source}/"))
    for reason, names in list(reasons.items())[:SHOWN]:
        output.remark(f"Skipped {', '.join(names[:3])}{f' and {len(names) - 3:,} more' * (len(names) > 3)}: {reason}")
    if report.unmatched:
        output.remark("No single project goes by these names, so their notes reach no briefing yet.")
        output.remark(f"Give each its folder under [names] in {memory.root}/memkit/config.toml, which is enough:")
    for name, could in list(report.unmatched.items())[:SHOWN]:
        output.remark(f'  "~/path/to/{name}" = "{name}"' + f"  # {' or '.join(could)}?" * bool(could))
    if max(len(reasons), len(report.unmatched)) > SHOWN or any(len(names) > 3 for names in reasons.values()):
        output.remark("Run it again with --json for the whole list.")
