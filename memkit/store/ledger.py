"""The ledger of projects, by which a project is still known after its remote or its folder has changed."""

import json
import os
import zlib
from collections.abc import Iterable
from pathlib import Path
from typing import NamedTuple

from memkit.store import files

LEDGER = "memory/.projects.jsonl"


class Entry(NamedTuple):
    """A line of the ledger: something was written for this project, from this folder."""

    name: str
    folder: str
    commit: str
    was: list[str]
    host: str = ""
    identity: str = ""  # of a private folder that is no repository, by which it is known once it has moved


def identity(folder: Path) -> str:
    """The folder's inode and, since inodes are used again, checksums of its own and its oldest entries' facts."""
    with os.scandir(folder) as entries:
        facts = sorted((entry.stat(follow_symlinks=False).st_mtime_ns, entry.inode()) for entry in entries)
    own = folder.stat()
    sums = (f"{zlib.crc32(repr(fact).encode()):08x}" for fact in [*facts[:5], own.st_mtime_ns])
    return " ".join([str(own.st_ino), *sums])


def has_moved_to(entry: Entry, folder: Path) -> bool:
    inode, *sums = entry.identity.split()
    try:
        return inode == str(folder.stat().st_ino) and not set(sums).isdisjoint(identity(folder).split())
    except OSError:
        return False


def parse(text: str) -> list[Entry]:
    entries = []
    for line in text.splitlines():
        try:
            match json.loads(line):
                case {"name": str(name), "folder": str(folder), "commit": str(commit), "was": list(was), **rest}:
                    optional = (str(rest.get(key, "")).strip() for key in Entry._field_defaults)
                    entries.append(Entry(name, folder, commit, list(map(str, was)), *optional))
        except ValueError:
            continue
    return entries


def render(entries: Iterable[Entry]) -> str:
    rows = ({key: value for key, value in entry._asdict().items() if value or key != "identity"} for entry in entries)
    return "".join(json.dumps(row) + "\n" for row in rows)


def read(shelf: Path) -> list[Entry]:
    return parse(files.read_exact(shelf / LEDGER))


def write(shelf: Path, entries: list[Entry]) -> None:
    files.write(shelf / LEDGER, render(entries))
