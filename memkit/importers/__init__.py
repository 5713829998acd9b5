"""Taking in what claude-mem, claude-ltm and memory banks hold. The source is only ever read."""

import os
from collections.abc import Callable
from itertools import islice
from pathlib import Path

from memkit.errors import BadInput, NotFound
from memkit.importers import claude_mem, folders
from memkit.importers.intake import Intake, Report
from memkit.store import places
from memkit.store.projects import real
from memkit.store.view import View

__all__ = ["TOOLS", "Report", "import_from"]

TOOLS = ("claude-mem", "ltm", "memory-bank")
BATCH = 250


def _default(view: View, tool: str) -> Path:
    top = (view.project and view.project.folder) or Path()
    if tool == "memory-bank":
        root = Path(os.environ.get("MEMORY_BANK_ROOT") or "~/memory-bank")
        return next(filter(Path.is_dir, (real(root), *(top / name for name in places.REPO_BANKS[:2]))), root)
    return top / folders.LTM if tool == "ltm" else claude_mem.default()


def import_from(
    view: View,
    tool: str,
    path: Path | str | None = None,
    *,
    project: str | None = None,
    is_global: bool = False,
    on_progress: Callable[[int], None] = lambda done: None,
) -> Report:
    """Import what is new at `path`, by default the tool's usual place. `on_progress` hears how many are done."""
    if tool not in TOOLS:
        raise BadInput(f"memkit cannot import from {tool!r}. It reads {', '.join(TOOLS)}.")
    source = real(path or _default(view, tool))
    if not source.exists():
        raise NotFound(f"There is nothing at {source}. Give the path: `memkit import {tool} PATH`.")
    override = [view.owner(project, is_global)] if project or is_global else []
    for owner in override:
        view.projects.require_on(owner)
    report, done = Report(str(source)), 0
    intake = Intake(view, tool, report, override)
    read = folders.read_ltm if tool == "ltm" else folders.read_banks
    records = claude_mem.read(source, intake.known) if tool == "claude-mem" else read(source)
    try:
        while batch := list(islice(records, BATCH)):
            intake.take(batch)
            on_progress(done := done + len(batch))
    finally:
        intake.finish()
    return report
