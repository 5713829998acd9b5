"""claude-ltm folders and memory banks, which are Markdown already."""

import datetime as dt
import os
from collections.abc import Iterator
from pathlib import Path

from memkit.errors import BadInput
from memkit.importers.records import Document, Entry, Fields, Owner, Record, Skipped, key
from memkit.store import files, notes, places
from memkit.store.banks import DOCUMENTS, Bank
from memkit.text import dates, header, markdown
from memkit.text.redact import redact

LTM = ".claude/ltm"


def _listing(folder: Path, fence: Path) -> Iterator[Path | Skipped]:
    for path in sorted(folder.iterdir()) if folder.is_dir() else ():
        if path.name.startswith(".") or path.name in ("index.json", "project.json"):
            continue
        if not files.inside(path, fence):  # The folder may have come with a stranger's repository.
            yield Skipped(str(path), "a link that leads out of the source")
        elif path.name.endswith(places.SUFFIXES) and path.is_file():
            yield path
        else:
            yield Skipped(str(path), "a folder" if path.is_dir() else "not a Markdown file")


def read_ltm(path: Path) -> Iterator[Record]:
    top = path / LTM if (path / LTM).is_dir() else path
    live = top if any(top.glob("mem_*.md")) else top / "memories"
    if not live.is_dir():
        raise BadInput(f"{path} holds no claude-ltm memories. Give a project's {LTM} folder.")
    top = live.parent if live.name in ("memories", "archives") else live
    for found in _listing(live, top):
        try:
            yield _memory(found, top) if isinstance(found, Path) else found
        except (BadInput, OSError) as error:
            yield Skipped(str(found), str(error))
    if live.name == "memories":
        for old in sorted(top.glob("archives/*.md")):
            if not (live / old.name).exists():
                yield Skipped(str(old), "forgotten or evicted in claude-ltm; import the archives folder to have it")
        index = files.read_state(top / "index.json").get("memories")
        if not isinstance(index, dict) and (top / "index.json").exists():
            yield Skipped(str(top / "index.json"), "damaged, so only the memory files were read")
        for id in index if isinstance(index, dict) else ():
            if not any(os.path.lexists(top / place / f"{id}.md") for place in ("memories", "archives")):
                yield Skipped(id, "listed in index.json, but its file is missing")


def _memory(path: Path, top: Path) -> Entry:
    note = notes.read(places.Place("folder", path.parent), path.name)
    text, original = note.text, top / "archives" / path.name
    given = header.read(text)
    if not given.keys() & {"id", "topic"}:
        raise BadInput("its claude-ltm header is missing or damaged")
    tags = notes.tags(header.read(redact(markdown.split_header(text)[0])[0]))  # Once split, a secret would pass.
    if given.get("phase", "0") != "0" and original.is_file() and files.inside(original, top):
        text = files.read_text(original)  # Eviction has cut the live file short.
    created = str(given.get("created_at", ""))
    when = dates.moment(created) or dt.datetime.combine(note.date, dt.time())
    fields: Fields = {"tags": tags, "type": note.type, "difficulty": note.difficulty}
    body = notes.below_title(text, note.title)
    return Entry(path.stem, [key(path.stem, created)], top, note.title, when, body, fields)


def _documents(folder: Path) -> dict[Path, str]:
    """The name of each document, or nothing if the folder is no bank."""
    paths = Bank("repo", folder, None).paths()
    return {path: name for name, path in paths.items()} if DOCUMENTS.keys() & paths else {}


def _bank_owner(folder: Path) -> Owner:
    if folder.parent.name not in ("projects", "repositories"):
        return None if folder.name == "global" else folder
    about = files.read_state(folder / "project.json") | files.read_state(Path(f"{folder}.json"))
    stated = str(about.get("repository") or about.get("path"))
    return Path(stated) if os.path.isabs(stated) and os.path.isdir(stated) else folder.name


def read_banks(path: Path) -> Iterator[Record]:
    """One bank, the banks of a repository, or claude-desktop-memory-bank's root with all that it holds."""
    patterns = (*places.REPO_BANKS[:2], "global", "projects/*", "repositories/*")
    below = [folder for pattern in patterns for folder in sorted(path.glob(pattern)) if _documents(folder)]
    if not below and not _documents(path):
        raise BadInput(f"{path} holds no memory bank. Give the folder with activeContext.md or projectbrief.md.")
    for folder in below or [path]:
        owner, names = _bank_owner(folder), _documents(folder)
        for found in _listing(folder, path):
            yield Document(str(found), owner, names.get(found, found.stem), found) if isinstance(found, Path) else found
    for other in (path, path / "templates") if below else ():
        if _documents(other):
            yield Skipped(str(other), "its own files are not part of a bank")
    for record in sorted(path.glob("repositories/*.json")):
        if record.with_suffix("") not in below:
            yield Skipped(str(record), "its bank lies in the repository, where memkit reads it in place")
