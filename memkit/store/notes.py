"""What memkit knows about a note, read from any Markdown file."""

import datetime as dt
import os
import re
import zlib
from collections.abc import Callable
from pathlib import Path
from typing import Any, NamedTuple

from memkit.errors import BadInput, disk_errors
from memkit.store import files
from memkit.store.places import Place
from memkit.text import dates, header, markdown


class Note(NamedTuple):
    id: str
    path: Path
    kind: str  # written, captured, bank, repo, repo-bank, auto or folder
    archived: bool
    title: str
    date: dt.date
    time: float  # when it was last written to, for ordering within a day
    project: str | None
    branch: str | None
    session: str | None
    type: str | None
    difficulty: float
    pinned: bool
    tags: list[str]
    files: list[str]
    supersedes: list[str]
    priority: float | None = None  # these two are filled in by `recent`
    phase: str | None = None

    @property
    def text(self) -> str:
        with disk_errors():
            return files.read_text(self.path)

    @property
    def mark(self) -> str:
        """Stands for the note in this machine's state. It survives moves, and gives nothing of the title away."""
        return f"{zlib.crc32(self.id.rpartition('/')[2].encode()):08x}"

    def section(self, name: str) -> str:
        """The text under a heading, such as "TODO", which also finds "Next steps". Empty if there is none."""
        return markdown.section_text(self.text, name)

    def as_dict(self) -> dict[str, Any]:
        fields = {**self._asdict(), "path": str(self.path), "date": self.date.isoformat()}
        return {key: value for key, value in fields.items() if key != "time"}


def _one(fields: header.Fields, *keys: str) -> str:
    for key in keys:
        value = fields.get(key, "")
        text = _clean(value if isinstance(value, str) else " ".join(value))
        if text:
            return text
    return ""


def _clean(text: str) -> str:
    return " ".join(text[:1000].encode("utf-8", "replace").decode().split())


def _many(fields: header.Fields, key: str, separators: str = ",") -> list[str]:
    value = fields.get(key, [])
    parts = re.split(separators, value) if isinstance(value, str) else value
    return list(dict.fromkeys(filter(None, map(_clean, parts))))


def tags(fields: header.Fields) -> list[str]:
    """Tags from a list, or from a text with commas or spaces between them."""
    found = _many(fields, "tags", r"[,;]" if re.search("[,;]", _one(fields, "tags")) else r"\s")
    return [tag.removeprefix("#") or tag for tag in found]


def _date(places: list[str], complain: Callable[[str], None]) -> dt.date | None:
    doubt = ""
    for text in filter(None, places):
        try:
            if found := dates.find(text):
                return found
        except BadInput as error:
            doubt = str(error)
    if doubt or places[0]:
        complain(doubt or f"{places[0][:60]!r} is not a date. Write it as YYYY-MM-DD.")
    return None


def without_date(title: str) -> str:
    """A title without the " - 2026-02-17" that ends it."""
    return re.sub(r" [-–—]{1,2} \d{4}-\d\d-\d\d$", "", title)


def read(place: Place, name: str, complain: Callable[[str], None] = lambda problem: None) -> Note:
    """The note at the relative path `name`."""
    path = place.folder / name
    lines = markdown.split_lines(files.read_text(path))
    fields, stem = header.read(lines), name.rpartition("/")[2].rpartition(".")[0]
    kind, archived, project = place.describe(name)
    trusted = not kind.startswith("repo")
    first = next((title for title, level, *_ in markdown.headings(lines[:200]) if level == 1 and title), "")
    called = _one(fields, "name")  # In auto memory this is often no more than the file's name.
    described = called if " " in called else markdown.shorten(_one(fields, "description"), 100) or called
    title = _one(fields, "title", "topic") or _clean(first) or described or stem

    stated = _one(fields, "date", "created", "created_at")
    modified, updated = os.stat(path).st_mtime, dates.moment(_one(fields, "updated"))
    date = _date([stated, stem, title, name, _one(fields, "modified")], complain)
    date = date or dt.date.fromtimestamp(modified)
    midnight = dt.datetime.combine(max(date, dt.date(1971, 1, 1)), dt.time()).timestamp()
    time = updated.timestamp() if updated and trusted else midnight
    # The file's own time refines this, unless a checkout or a later touch has moved it.
    if 0 <= modified - time < (2 if updated and trusted else 86400):
        time = modified
    if time > dt.datetime.now().timestamp() + 86400:  # A slip in the year must not make it the latest for ever.
        time = modified

    difficulty = re.fullmatch(r"[0-9]?\.?[0-9]+", _one(fields, "difficulty")) if trusted else None
    named = _one(fields, "project")
    return Note(
        id=place.prefix + name.rpartition(".")[0],
        path=path,
        kind=kind,
        archived=archived,
        title=without_date(title),
        date=date,
        time=time,
        project=project or (named if named.lower() not in ("", "global") else None),
        branch=_one(fields, "branch") or None,
        session=(trusted and _one(fields, "session")) or None,
        type=_one(fields, "type") or None,
        difficulty=min(float(difficulty[0]), 1.0) if difficulty else 0.5,
        pinned=trusted and _one(fields, "pinned").lower() in ("true", "yes", "on", "1"),
        tags=tags(fields),
        files=_many(fields, "files"),
        supersedes=_many(fields, "supersedes"),
    )
