"""The ledger of projects, by which a project is still known after its remote or its folder has changed."""

import json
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


def parse(text: str) -> list[Entry]:
    entries = []
    for line in text.splitlines():
        try:
            match json.loads(line):
                case {"name": str(name), "folder": str(folder), "commit": str(commit), "was": list(was), **rest}:
                    entries.append(Entry(name, folder, commit, list(map(str, was)), str(rest.get("host", ""))))
        except ValueError:
            continue
    return entries


def render(entries: Iterable[Entry]) -> str:
    return "".join(json.dumps(entry._asdict()) + "\n" for entry in entries)


def read(shelf: Path) -> list[Entry]:
    return parse(files.read_exact(shelf / LEDGER))


def write(shelf: Path, entries: list[Entry]) -> None:
    files.write(shelf / LEDGER, render(entries))
