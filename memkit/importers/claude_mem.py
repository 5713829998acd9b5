"""claude-mem's database: a note for each observation, and one for the summaries of each session."""

import datetime as dt
import json
import os
import shutil
import sqlite3
import tempfile
from collections import defaultdict
from collections.abc import Container, Iterator
from contextlib import closing, suppress
from itertools import groupby
from pathlib import Path

from memkit.errors import BadInput
from memkit.importers.records import Entry, Fields, Record, Skipped, key
from memkit.store import files, sessions, writing
from memkit.text import dates, edits

Row = dict[str, str]
_RENAMED = {"sdk_session_id": "memory_session_id", "claude_session_id": "content_session_id"}
_SECTIONS = {"decision": "Decisions", "bugfix": "Resolved", "discovery": "Learned"}
_SUMMARY = {"request": "Context", "investigated": "Investigated", "completed": "Resolved", "learned": "Learned"}
_NEEDED = {"observations": "type", "session_summaries": "request"}


def default() -> Path:
    settings = files.read_state(Path.home() / ".claude-mem" / "settings.json")
    given = (os.environ, settings.get("env"), settings)
    moved = (place.get("CLAUDE_MEM_DATA_DIR") for place in given if place and hasattr(place, "get"))
    return Path(str(next(filter(None, moved), "~/.claude-mem")))


def read(path: Path, known: Container[str]) -> Iterator[Record]:
    path = (path / "claude-mem.db" if path.is_dir() else path).resolve()
    if not path.is_file():
        raise BadInput(f"There is no database at {path}. Give the path of claude-mem.db.")
    try:
        with tempfile.TemporaryDirectory() as scratch, closing(sqlite3.connect(_copy(path, scratch))) as db:
            db.text_factory = lambda data: data.decode("utf-8", "replace")
            if (verdict := db.execute("PRAGMA quick_check(1)").fetchone()[0]) != "ok":
                raise sqlite3.DatabaseError(verdict.split("\n")[-1])
            shutil.rmtree(scratch)  # The open copy stays readable, and is not left behind if we are killed.
            yield from _records(db, path, known)
    except sqlite3.Error as error:
        raise BadInput(f"{path} is damaged or not claude-mem's database: {error}. Try a backup of it.") from None


def _copy(path: Path, scratch: str) -> Path:
    """Even read-only, SQLite writes beside a WAL database, and when told not to it misses the newest rows."""
    for attempt in range(5):
        copy, before = Path(scratch, str(attempt)), path.stat().st_mtime_ns
        for ending in ("", "-wal", "-journal"):
            with suppress(FileNotFoundError):
                shutil.copyfile(f"{path}{ending}", f"{copy}{ending}")
        if path.stat().st_mtime_ns == before:  # No checkpoint came between the database and its log.
            return copy
        copy.unlink()
    raise BadInput(f"{path} keeps changing. Stop claude-mem's worker, then try again.")


def _records(db: sqlite3.Connection, path: Path, known: Container[str]) -> Iterator[Record]:
    def columns(table: str) -> list[str]:
        return [_RENAMED.get(column[1], column[1]) for column in db.execute(f"PRAGMA table_info({table})")]

    def rows(table: str) -> Iterator[Row]:
        """By session, then as added. Most columns came by migration, so any may be missing."""
        names = columns(table)
        if "memory_session_id" in names:
            for values in db.execute(f"SELECT * FROM {table} ORDER BY {names.index('memory_session_id') + 1}, rowid"):
                texts = (v.decode("utf-8", "replace") if isinstance(v, bytes) else str(v or "") for v in values)
                yield defaultdict(str, zip(names, map(str.strip, texts), strict=True))

    for table, own in _NEEDED.items():
        missing = {"id", "memory_session_id", "project", own}.difference(found := columns(table))
        if missing and (found or table == "observations"):
            lack = f"{table} has no column {min(missing)}" if found else f"there is no table {table}"
            raise BadInput(f"{path} has an unknown schema: {lack}. Give the claude-mem.db of upstream claude-mem.")

    yield from map(_observation, rows("observations"))
    about = {row["memory_session_id"]: (row["content_session_id"], row["custom_title"]) for row in rows("sdk_sessions")}
    for (id, _), group in groupby(rows("session_summaries"), lambda row: (row["memory_session_id"], _owner(row))):
        yield from _session(list(group), *about.get(id, ("", "")), known)
    for table in filter(columns, ("user_prompts", "prompts", "summaries", "memory_items")):
        if count := db.execute(f"SELECT count(*) FROM {table}").fetchone()[0]:
            why = "raw prompts are not notes" if "prompts" in table else "not one of upstream's local tables"
            yield Skipped(f"table {table} ({count:,} rows)", why)


def _owner(row: Row) -> str:
    return row["merged_into_project"] or row["project"] or "unknown-project"


def _when(row: Row) -> dt.datetime | None:
    with suppress(ValueError, OverflowError, OSError):
        if (seconds := float(row["created_at_epoch"]) / 1000) > 1e8:
            return dt.datetime.fromtimestamp(seconds).astimezone()
    return dates.moment(row["created_at"])


def _key(row: Row, *columns: str) -> str:
    # Row and session ids differ between machines, and claude-mem rewrites the latter.
    return key(*(row[column] for column in ("project", "created_at", "created_at_epoch", *columns)))


def _list(text: str) -> list[str]:
    """The items of a JSON array. Anything else is one item."""
    with suppress(ValueError, RecursionError):
        if isinstance(items := json.loads(text) or [], list):
            return writing.many(str(item) for item in items if item)
    return writing.many(text)


def _section(name: str, texts: list[str]) -> str:
    points = [edits.contained(text) for text in dict.fromkeys(texts) if text]
    listed = [text if text.startswith(("- ", "* ", "1. ")) else edits.bullets([text]) for text in points]
    return f"## {name}\n" + "\n".join(listed) + "\n\n" if points else ""


def _observation(row: Row) -> Record:
    name, manual = f"observation {row['id']}", row["memory_session_id"].startswith("manual-")
    if row["type"] == "sensitive":
        return Skipped(name, "claude-mem marked it sensitive")
    if not (when := _when(row)):
        return Skipped(name, "no readable date")
    story = [row["subtitle"] * (not manual), row["narrative"], row["text"]]
    body = "".join(f"{edits.contained(text)}\n\n" for text in dict.fromkeys(story) if text)
    if facts := _list(row["facts"]):
        body += _section(_SECTIONS.get(row["type"], "Facts"), facts)
    elif body and row["type"] in _SECTIONS:
        body = f"## {_SECTIONS[row['type']]}\n{body}"
    lists = {"tags": "concepts", "files": "files_modified", "files_read": "files_read"}
    fields: Fields = {"type": row["type"], **{field: _list(row[column]) for field, column in lists.items()}}
    keys = [_key(row, "type", "title", "narrative", "text", "facts")]
    return Entry(name, keys, _owner(row), row["title"], when, body, fields, "" if manual else "captured")


def _session(rows: list[Row], session: str, title: str, known: Container[str]) -> Iterator[Record]:
    """Summaries added since an earlier import make a second note, so that the first is never rewritten."""
    keys = [_key(row, *_SUMMARY, "next_steps") for row in rows]
    new = next((index for index in range(len(rows), 0, -1) if keys[index - 1] in known), 0)
    for part in (slice(new), slice(new, None)):
        group = sorted(rows[part], key=lambda row: row["prompt_number"].zfill(9))
        if not group:
            continue
        name = f"summary {', '.join(row['id'] for row in group)}"
        if not (times := list(filter(None, map(_when, group)))):
            yield Skipped(name, "no readable date")
            continue
        *earlier, last = [row["next_steps"] for row in group]
        body = "".join(_section(heading, [row[column] for row in group]) for column, heading in _SUMMARY.items())
        body += _section("Notes", [row["notes"] for row in group]) + _section("TODO", [last])
        body += _section("Planned along the way", [steps for steps in earlier if steps != last])
        fields: Fields = {"session": sessions.valid(session), "updated": dates.stamp(max(times).timestamp())}
        for field, column in (("files", "files_edited"), ("files_read", "files_read")):
            fields[field] = [file for row in group for file in _list(row[column])]
        yield Entry(name, keys[part], _owner(group[0]), title, min(times), body, fields, "captured")
