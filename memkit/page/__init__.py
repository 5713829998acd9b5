"""All that can be seen of the store, as one HTML file that needs no server and makes no request."""

import base64
import datetime as dt
import hashlib
import json
import os
from functools import cache
from pathlib import Path
from string import Template
from typing import Any

from memkit.errors import BadInput
from memkit.store import banks, files
from memkit.store.backlog import Backlog
from memkit.store.notes import Note
from memkit.store.view import View
from memkit.text import markdown, naming
from memkit.text.redact import redact

# Characters of text, in all and from one note. With much more, a browser is slow to open the page.
MAX_TEXT, MAX_NOTE = 50_000_000, 100_000
SCRIPTS = ("base", "markdown", "search", "notes", "boards", "insights", "app")


def write(view: View, out: Path | str | None = None) -> Path:
    """Write the page for its owner's eyes only, and return its path. By default it lies in the cache."""
    path = Path(os.path.abspath(os.path.expanduser(out))) if out else view.store.cache / "browse.html"
    if path.suffix.lower() not in (".html", ".htm"):  # So a slip cannot overwrite a note either.
        raise BadInput(f"{path} would not open as a page. Give a file name that ends in .html.")
    if not out:
        view.store.keep_out_of_git(view.store.state)
    style, script = _part("page.css"), "\n".join(_part(f"{name}.js") for name in SCRIPTS)
    data = json.dumps(_data(view), separators=(",", ":"))
    for sign in "'&<":  # Then nothing in a note can end the attribute that holds the data, or look like markup.
        data = data.replace(sign, f"\\u{ord(sign):04x}")
    page = Template(_part("page.html")).substitute(
        style=style, style_hash=_hash(style), script=script, script_hash=_hash(script), data=data
    )
    files.write(path, page, mode=0o600, durable=False)
    return path


def _part(name: str) -> str:
    return files.template(f"page/{name}").replace("\r\n", "\n")  # as a browser hashes it


def _hash(text: str) -> str:
    return "sha256-" + base64.b64encode(hashlib.sha256(text.encode()).digest()).decode()


def _data(view: View) -> dict[str, Any]:
    notes, successor = view.consult(lambda c: (c.select(view.everything), c.successors(view.everything)))
    # Banks go first, in their reading order, so that it is the oldest notes that the limit leaves without text.
    order = {name: place for place, name in enumerate(banks.DOCUMENTS)}
    notes.sort(key=lambda note: order.get(note.path.stem, len(order)) if "bank" in note.kind else len(order) + 1)
    clean = cache(lambda text: redact(text)[0])
    owner = cache(lambda name: project.name if (project := view.owner_of(name)) else "global")

    def fit(**fields: Any) -> dict[str, Any]:
        """The fields that say something, without their secrets."""
        return {
            key: clean(value) if isinstance(value, str) else list(map(clean, value))
            for key, value in fields.items()
            if value
        }

    records, room = [], MAX_TEXT
    for note in notes:
        text = _text(view, note) if room > 0 else None
        room -= min(len(text or ""), MAX_NOTE)
        record = fit(id=note.id, title=note.title, date=str(note.date), kind=note.kind, project=owner(note.project))
        record |= fit(type=note.type, tags=note.tags, branch=note.branch, session=note.session, files=note.files)
        about = " ".join([note.title, *note.tags, *note.files, text or ""])
        record |= fit(successor=successor(note.id), technologies=naming.technologies(about))
        record |= {"text": (text or "")[:MAX_NOTE], "cut": text is None or len(text) > MAX_NOTE, "pinned": note.pinned}
        records.append(record)
    if room <= 0:
        view.store.remark(f"The page is full at {MAX_TEXT:,} characters, so older notes are listed without their text.")
    items = [
        fit(text=item.text, status=item.status, project=owner(item.project), stamp=item.stamp, notes=item.notes)
        for item in Backlog(view).list(all_projects=True)
    ]
    return {"today": str(dt.date.today()), "notes": records, "items": items}


def _text(view: View, note: Note) -> str | None:
    try:
        return markdown.body(redact(files.read_text(note.path))[0])
    except (BadInput, OSError) as error:  # It changed after it was listed.
        view.store.remark(f"Skipped: {error}")
        return None
