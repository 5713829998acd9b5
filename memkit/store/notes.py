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
from memkit.text import dates, display, encodable, header, markdown


def stem(id: str) -> str:
    """The part of an id that a note keeps when it is archived, shared or made private."""
    return id.rpartition("/")[2]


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
        return f"{zlib.crc32(stem(self.id).encode()):08x}"

    def section(self, name: str) -> str:
        """The text under a heading, such as "TODO", which also finds "Next steps". Empty if there is none."""
        return markdown.section_text(self.text, name)

    def as_dict(self) -> dict[str, Any]:
        fields = {**self._asdict(), "path": str(self.path), "date": self.date.isoformat()}
        return {key: value for key, value in fields.items() if key != "time"}


def _one(fields: header.Fields, *keys: str) -> str:
    for value in filter(None, map(fields.get, keys)):
        if text := _clean(value if isinstance(value, str) else " ".join(value)):
            return text
    return ""


def _clean(text: str) -> str:
    return " ".join(encodable(text[:1000]).split())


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


def below_title(text: str, title: str) -> str:
    """A text without its frontmatter, and without its first heading if that only repeats `title`."""
    first = next(markdown.headings(markdown.split_lines(text)), ("",))[0]
    repeated = without_date(first).casefold() == title.casefold()
    return markdown.body(text) if repeated else markdown.split_header(text)[1].strip("\n")


def _title(text: str, fields: header.Fields) -> str:
    headings = markdown.headings(markdown.split_lines(text)[:200])
    first = next((title for title, level, *_ in headings if level == 1 and title), "")
    called = _one(fields, "name")  # In auto memory this is often no more than the file's name.
    described = called if " " in called else display.shorten(_one(fields, "description"), 100) or called
    return _one(fields, "title", "topic") or _clean(first) or described


def _time(date: dt.date, updated: dt.datetime | None, modified: float) -> float:
    time = (updated or dt.datetime.combine(max(date, dt.date(1971, 1, 1)), dt.time())).timestamp()
    # The file's own time refines this, unless a checkout or a later touch has moved it.
    refines = 0 <= modified - time < (2 if updated else 86400)
    slipped = time > dt.datetime.now().timestamp() + 86400  # A wrong year must not make it the latest for ever.
    return modified if refines or slipped else time


def read(place: Place, name: str, complain: Callable[[str], None] = lambda problem: None) -> Note:
    """The note at the relative path `name`."""
    path, id = place.folder / name, name.rpartition(".")[0]
    text, modified = files.read_text(path), os.stat(path).st_mtime
    fields = header.read(text)
    kind, archived, project = place.describe(name)
    if kind.startswith("repo"):  # Anyone may have written it, so it cannot promote itself.
        fields = {key: fields[key] for key in fields.keys() - {"updated", "difficulty", "session", "pinned"}}
    title = _title(text, fields) or stem(id)
    stated = _one(fields, "date", "created", "created_at")
    date = _date([stated, stem(id), title, name, _one(fields, "modified")], complain) or dt.date.fromtimestamp(modified)
    difficulty = re.fullmatch(r"[0-9]?\.?[0-9]+", _one(fields, "difficulty").replace(",", "."))
    named = _one(fields, "project")
    return Note(
        id=place.prefix + id,
        path=path,
        kind=kind,
        archived=archived,
        title=without_date(title),
        date=date,
        time=_time(date, dates.moment(_one(fields, "updated")), modified),
        project=project or (named if named.lower() not in ("", "global") else None),
        branch=_one(fields, "branch") or None,
        session=_one(fields, "session") or None,
        type=_one(fields, "type") or None,
        difficulty=min(float(difficulty[0]), 1.0) if difficulty else 0.5,
        pinned=_one(fields, "pinned").lower() in ("true", "yes", "on", "1"),
        tags=tags(fields),
        files=_many(fields, "files"),
        supersedes=_many(fields, "supersedes"),
    )


def set_fields(note: Note, **fields: header.Value) -> None:
    """Change keys of a note's header. Its file keeps its time, which is the date of a note that states none."""
    path = note.path.resolve()
    times = path.stat()
    files.write(path, header.update(files.read_exact(path), fields))
    os.utime(path, ns=(times.st_atime_ns, times.st_mtime_ns))
