"""`doctor`: try everything for real, and say what to do about what fails."""

import json
import os
import shutil
import sqlite3
import subprocess
from collections.abc import Callable, Iterator
from contextlib import closing
from typing import NamedTuple

from memkit.claude import wiring
from memkit.claude.install import Setup
from memkit.errors import MemkitError, disk_errors
from memkit.store import files, log, sessions
from memkit.store.catalog import Catalog
from memkit.store.root import BACKLOG, Store
from memkit.store.view import View
from memkit.text import fold, markdown

Found = Iterator[tuple[str, str]]  # levels and messages
FIX = "`memkit doctor --fix` repairs this."


class Finding(NamedTuple):
    check: str
    level: str  # ok, note or problem
    message: str


def _config(view: View, fix: bool) -> Found:
    for folder in view.store.config.folders:
        if not os.path.isdir(os.path.expanduser(folder)):
            yield "problem", f"{folder} is listed in the config but is no folder."
    used = {fold(name) for project in (*view.projects.known(), view.project) if project for name in project.names}
    for name in view.store.config.projects:
        if name[0] in "~/" and not os.path.isdir(os.path.expanduser(name)) and not view.projects.exactly(name).folder:
            yield "note", f"{name}, which is private or off, is gone. If it moved, give it that name under [names]."
        elif name[0] not in "~/" and fold(name) not in used:
            yield "problem", f"No project is called {name}, as under [projects]. Use `memkit project` in its folder."
    found = wiring.read_settings(view.store)
    if found.get("disableAllHooks") or found.get("cleanupPeriodDays") == 0:
        yield "problem", "No hook runs while settings.json has disableAllHooks, or cleanupPeriodDays of 0. Remove it."
    if sessions.switch() == "off":
        yield "note", "MEMKIT=off is set in this shell, which silences every hook."
    yield "note", f"Transcripts last {found.get('cleanupPeriodDays', 30)} days; `memkit capture --all` takes them in."


def _wiring(view: View, fix: bool) -> Found:
    setup = Setup(view.store).plan_init()
    missing = [what.partition(": ")[0] for what in setup.changes]
    wired = wiring.hook_commands(found := wiring.read_settings(view.store)) or setup.has_changed(setup.settings)
    if not wired and wiring.has_plugin_here(view, found):
        yield "note", "The plugin gives the hooks. `memkit init` would wire every project, with permissions."
    elif not wired:
        yield "problem", "memkit is not wired into Claude Code. Run `memkit init`."
    elif missing and fix:
        setup.apply()
        yield "note", f"Repaired {', '.join(missing)}."
    elif missing:
        yield "problem", f"Missing or out of date: {', '.join(missing)}. {FIX}"


def _complaint(command: str, event: str, store: Store) -> str:
    """Run a hook as a scripted session would, which is neither captured nor counted."""
    env = {**os.environ, "CLAUDE_CODE_ENTRYPOINT": "sdk-cli", "MEMKIT": "", "CLAUDE_CONFIG_DIR": str(store.root)}
    payload = json.dumps({"hook_event_name": event, "session_id": sessions.PROBE, "cwd": os.getcwd(), "prompt": "test"})
    before = log.lines(store)
    try:
        done = subprocess.run(command, shell=True, input=payload, env=env, capture_output=True, text=True, timeout=20)
    except subprocess.TimeoutExpired:
        return "no answer in 20 seconds"
    said = "".join(done.stderr.splitlines()[-1:]) or f"exit status {done.returncode}" * bool(done.returncode)
    return said or "".join(line for line in log.lines(store) if line not in before)


def _hooks(view: View, fix: bool) -> Found:
    for event, command in wiring.hook_commands(wiring.read_settings(view.store)).items():
        if complaint := _complaint(command, event, view.store):
            yield "problem", f"The {event} hook failed: {complaint}"
    for ending in ("json", "off", "capture"):
        sessions.file(view.store, sessions.PROBE, ending).unlink(missing_ok=True)


def _path(view: View, fix: bool) -> Found:
    command = view.store.config.summariser
    for program in (command.split() if isinstance(command, str) else command)[:1]:
        if not shutil.which(os.path.expanduser(program.strip("'\""))):
            yield "problem", f"The summariser {program} is not on PATH. Give its full path in the config."
    if not shutil.which("memkit"):
        launcher = files.tilde(view.store.root / "scripts/memkit")
        yield "note", f"memkit is not on PATH, and need not be: run {launcher}."


def _access(view: View, fix: bool) -> Found:
    store = view.store
    for path in (store.memory, store.root / BACKLOG, store.state):
        if path.exists() and not os.access(path, os.R_OK | os.W_OK):
            yield "problem", f"{path} cannot be written. Check its owner and mode."
    for path in (store.state, store.private):
        if path.exists() and path.stat().st_mode & 0o077:
            if fix:
                path.chmod(0o700)
            else:
                yield "problem", f"Other users can read {path}. {FIX}"


def _cache(view: View, fix: bool) -> Found:
    for path in view.store.cache.glob("*.db"):
        try:
            with closing(sqlite3.connect(path)) as db:
                sound = db.execute("PRAGMA quick_check").fetchone() == ("ok",)
        except sqlite3.OperationalError:  # In use.
            continue
        except sqlite3.DatabaseError:
            sound = False
        if not sound and fix:
            path.unlink()
        elif not sound:
            yield "problem", f"{path} is damaged. {FIX}"


def _conflicted(text: str) -> bool:
    lines = markdown.prose(markdown.split_lines(text)) if "<<<<<<< " in text else ()
    return any(line.startswith("<<<<<<< ") for _, line in lines)


def _notes(view: View, fix: bool) -> Found:
    def look(catalog: Catalog) -> list[str]:
        paths = [view.store.root / BACKLOG, *(note.path for note in catalog.select(view.everything))]
        marked = [path for path in paths if _conflicted(files.read_exact(path))]
        return catalog.problems + [f"{path} has merge conflict markers. Edit them out." for path in marked]

    yield from (("problem", problem) for problem in view.consult(look))


def _log(view: View, fix: bool) -> Found:
    yield from (("note", f"The last failure: {line}") for line in log.lines(view.store)[-1:])


CHECKS: dict[str, Callable[[View, bool], Found]] = {
    "settings": _config, "set-up": _wiring, "cache": _cache, "hooks": _hooks,
    "PATH": _path, "permissions": _access, "notes": _notes, "log": _log,
}  # fmt: skip


def examine(view: View, fix: bool) -> list[Finding]:
    findings = []
    for name, check in CHECKS.items():
        try:
            with disk_errors():
                found = list(check(view, fix))
        except MemkitError as error:
            found = [("problem", str(error))]
        findings += [Finding(name, *finding) for finding in found or [("ok", "")]]
    return findings
