"""What this machine knows of Claude Code's sessions: where each began, and whether it still runs."""

import os
import re
import time
from contextlib import suppress
from pathlib import Path
from typing import Any, NamedTuple

from memkit.store import files
from memkit.store.root import Store

KEPT_STARTS = 2000
PROBE = "memkit-doctor"  # the session in whose name the hooks are tried


class Start(NamedTuple):
    time: float
    session: str
    project: str
    worktree: str
    process: int


class Session(NamedTuple):
    """What the hooks record. The sandbox can write this, so it is never taken as a command or a path to write."""

    folder: str = ""
    project: str = ""
    transcript: str = ""
    process: int = 0
    born: str = ""  # tells that process from a later one with its number
    prompted: float = 0.0  # when the user last said something
    offered: str = ""  # the marks of the notes that it has been given


class Progress(NamedTuple):
    """How far a session has been captured. The numbers are offsets in its transcript."""

    note: str = ""  # relative to memory/
    start: int = 0  # the note covers from here
    covered: int = 0  # to here
    offset: int = 0  # all before this has been read
    rewritten: int = 0  # not an offset: a checksum of the plain note that the summariser last had
    parents: str = ""  # the sessions whose messages it copied
    first: float = 0.0  # the times of its first and last message
    last: float = 0.0


def valid(session: object) -> str | None:
    """A session id, if it is safe as a file name."""
    return session if isinstance(session, str) and re.fullmatch(r"\w[\w.-]{0,99}", session, re.ASCII) else None


def file(store: Store, session: str, ending: str) -> Path:
    return store.state / "sessions" / f"{session}.{ending}"


def _fields(path: Path, defaults: dict[str, Any]) -> dict[str, Any]:
    return {key: value for key, value in files.read_state(path).items() if type(value) is type(defaults.get(key, ...))}


def load(store: Store, session: str) -> Session:
    return Session(**_fields(file(store, session, "json"), Session._field_defaults))


def progress(store: Store, session: str) -> Progress:
    found = Progress(**_fields(file(store, session, "capture"), Progress._field_defaults))
    return found if re.fullmatch(r"(captured/[^/\0]+\.md)?", found.note) else Progress()


def save(store: Store, session: str, record: Session | Progress) -> None:
    store.keep_out_of_git(store.state)
    path = file(store, session, "json" if isinstance(record, Session) else "capture")
    files.write_state(path, record._asdict())


def unread(store: Store, session: str) -> int:
    """How many bytes of its transcript the next capture has to read."""
    path, done = load(store, session).transcript, progress(store, session)
    size = os.path.getsize(path) if os.path.isfile(path) else 0
    return size - (done.offset if size == done.offset or file(store, session, "digest").exists() else done.start)


def sweep(store: Store) -> None:
    """Drop the working files of sessions long over. What keeps a note from coming back stays."""
    for path in (store.state / "sessions").glob("*"):
        with suppress(OSError):
            if path.suffix in (".json", ".digest", ".lock") and time.time() - path.stat().st_mtime > 45 * 86400:
                path.unlink()


def transcript(store: Store, session: str) -> Path | None:
    return next((store.root / "projects").glob(f"*/{session}.jsonl"), None)


def is_off(store: Store, session: str) -> bool:
    return file(store, session, "off").exists()


def set_off(store: Store, session: str | None, off: bool = True) -> None:
    """Keep a forgotten session from ever being captured again, or lift that."""
    if session := valid(session):
        if off:
            store.keep_out_of_git(store.state)
            files.write(file(store, session, "off"), "forgotten", durable=False)
        file(store, session, "digest" if off else "off").unlink(missing_ok=True)


def pause(store: Store, session: str | None) -> None:
    """Memory is off for now. What is said meanwhile is never captured, by a later backfill either."""
    if session and store.state.exists() and not is_off(store, session):
        files.write(file(store, session, "off"), "", durable=False)


def resume(store: Store, session: str, transcript: str) -> None:
    """End a pause. What is said from here on goes to a new note."""
    marker = file(store, session, "off")
    if marker.exists() and not marker.stat().st_size:
        size = os.path.getsize(transcript) if os.path.isfile(transcript) else 0
        save(store, session, progress(store, session)._replace(note="", start=size, offset=size))
        file(store, session, "digest").unlink(missing_ok=True)
        marker.unlink()


def switch() -> str:
    """What $MEMKIT says: on, off or nothing."""
    value = os.environ.get("MEMKIT", "").lower()
    return "off" if value in ("off", "0", "false") else "on" if value in ("on", "1", "true") else ""


def drop_digests(store: Store) -> None:
    """Delete what has been read of transcripts. It holds notes' text, and is read again when needed."""
    for digest in (store.state / "sessions").glob("*.digest"):
        digest.unlink(missing_ok=True)


def unfinished(store: Store) -> list[str]:
    """The sessions that began and have not had their last capture: running or crashed."""
    return [path.name for path in (store.state / "live").glob("*") if valid(path.name)]


def set_unfinished(store: Store, session: str, unfinished: bool) -> None:
    marker = store.state / "live" / session
    if not unfinished:
        marker.unlink(missing_ok=True)
    elif not marker.exists():
        files.write(marker, "", durable=False)


def birth(process: int) -> str:
    """When a process began, as far as the system tells. Empty if it is not running."""
    if process <= 0:
        return ""
    try:
        if os.path.isdir("/proc/self"):
            state, *fields = Path(f"/proc/{process}/stat").read_bytes().rpartition(b")")[2].split()
            return "" if state == b"Z" else fields[18].decode()
        os.kill(process, 0)  # Signal 0 only asks whether the process exists.
        return "unknown"
    except (OSError, OverflowError):
        return ""


def running(store: Store) -> dict[str, Session]:
    records = {session: load(store, session) for session in unfinished(store)}
    return {id: record for id, record in records.items() if record.born and record.born == birth(record.process)}


def starts(store: Store) -> list[Start]:
    """The latest sessions, oldest first."""
    rows, found = files.read_state(store.state / "starts.json").get("starts"), []
    for row in rows if isinstance(rows, list) else ():
        match row:
            case [float(), str(), str(), str(), int()]:
                found.append(Start(*row))
    return found


def successor(store: Store, session: str) -> str:
    """The session that the same process runs now, which after /clear is another."""
    known = starts(store)
    own = next((start for start in known if start.session == session and start.process), None)
    same = [s.session for s in known if own and (s.process, s.worktree) == (own.process, own.worktree)]
    return same[-1] if same else session


def count_start(store: Store, session: str, project: str, worktree: str, process: int) -> None:
    with files.locked(store.state / "starts.lock", 0.2):
        known = [start for start in starts(store) if start.session != session][-KEPT_STARTS:]
        known.append(Start(time.time(), session, project, worktree, process))
        files.write_state(store.state / "starts.json", {"starts": known})
