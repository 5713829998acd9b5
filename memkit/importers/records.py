"""What a reader finds in another tool's store. None of its text has been scrubbed yet."""

import datetime as dt
import hashlib
from pathlib import Path
from typing import NamedTuple

# Whose it is: the project of that name in the source, the one that a folder lies in, or everyone's.
Owner = str | Path | None
Fields = dict[str, str | float | list[str] | None]


class Entry(NamedTuple):
    """A note to be."""

    name: str  # what the source calls it
    keys: list[str]  # one for each record in it, the newest last
    owner: Owner
    title: str
    when: dt.datetime
    body: str
    fields: Fields
    folder: str = ""  # below memory/


class Document(NamedTuple):
    name: str
    owner: Owner
    title: str  # as a bank spells it
    path: Path


class Skipped(NamedTuple):
    name: str
    reason: str


Record = Entry | Document | Skipped


def key(*parts: object) -> str:
    """Stands for a record in every run and on every machine, and gives nothing of it away."""
    return hashlib.sha256(ascii(parts).encode()).hexdigest()[:12]
