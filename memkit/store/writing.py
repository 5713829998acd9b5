"""Writing notes: new ones, a session's repeated saves, and additions to old ones."""

import datetime as dt
import os
import time
from collections.abc import Iterable, Mapping
from contextlib import suppress
from pathlib import Path

from memkit.errors import BadInput
from memkit.store import files, notes, places
from memkit.store.notes import Note
from memkit.store.projects import Project, owns
from memkit.store.trash import Trash
from memkit.store.view import View
from memkit.text import dates, edits, header, markdown, naming

MAX_TITLE, MAX_TAG, MAX_SECTIONS = 500, 100, 100
Texts = Iterable[str] | str


def many(texts: Texts) -> list[str]:
    return [text for text in ([texts] if isinstance(texts, str) else texts or ()) if text.strip()]


def render(title: str, date: dt.date, body: str, fields: Mapping[str, header.Value], start: str = "") -> str:
    """A note's whole text. `start` is a header whose other keys are to stay."""
    return header.update(f"{start}# {title} - {date}\n\n{body.strip()}".rstrip() + "\n", fields)


def new_path(folder: Path, title: str, date: dt.date) -> Path:
    return files.free_name(folder / f"{date}-{naming.slug(title)}.md")


def editable(view: View, note: Note, action: str, kinds: tuple[str, ...] = ("written", "captured")) -> Path:
    """The real file of a note that memkit may change."""
    if note.kind not in kinds or (
        view.agent and not note.kind.startswith("repo") and not files.inside(note.path, view.store.memory)
    ):
        how = "Use `memkit bank update`" if "bank" in note.kind else f"Its file is {note.path}"
        raise BadInput(f"memkit does not {action} {note.id}, which is not one of the store's own notes. {how}.")
    return note.path.resolve()


def target(view: View, id: str) -> Note:
    """The note that a save adds to or retires. Claude saves unasked, so it can reach less than a person."""
    [note] = view.find(id)
    if view.agent and note.pinned:
        raise BadInput(f"{note.id} is pinned, so it is in every session. Save a new note, or unpin that one first.")
    if id != note.id and not view.scope().admits(note.project):
        raise BadInput(f"{note.id} belongs to {note.project}. To change it from here, give its whole id.")
    return note


def reread(view: View, project: Project | None, path: Path) -> Note:
    place = places.shelf_place(view.projects, project if path.is_relative_to(view.store.private) else None)
    return notes.read(place, str(path.relative_to(place.folder)))


class Draft:
    """What one `save` was given, made fit to store."""

    def __init__(self, view: View, sections: Mapping[str, Texts], body: str, tags: Texts, type: str | None) -> None:
        self.view, store = view, view.store
        self.text = store.scrub(body)
        self.header, fields = markdown.split_header(self.text)[0], header.read(self.text)
        self.sections = {}
        for name, given in sections.items():
            if texts := [edits.contained(store.scrub(text)) for text in many(given)]:
                self.sections[name] = "\n\n".join(texts) if name == "Context" else edits.bullets(texts)
        self.tags = notes.tags(fields) + [store.scrub_line(t, "A tag", MAX_TAG) for t in many(tags)]
        self.type = store.scrub_line(type, "A type", MAX_TAG) if type else None
        self.date = dates.find(str(fields.get("date", "")))
        self.header = self.header and header.update(self.header, {"title": None, "date": None})
        self.supersedes: list[str] = []

    def retire(self, id: str, project: Project | None) -> None:
        old, store = target(self.view, id), self.view.store
        if old.path.is_relative_to(store.private) and self.view.projects.shelf(project) == store.root:
            raise BadInput(f"{old.id} is private, so a note outside its project cannot name it.")
        self.supersedes = [old.id.removeprefix("private/")]

    def _fields(self, old: Note | None, tags: list[str]) -> dict[str, header.Value]:
        """The keys to set: those that change."""
        tags = list(dict.fromkeys([*(old.tags if old else ()), *tags]))
        supersedes = list(dict.fromkeys([*(old.supersedes if old else ()), *self.supersedes]))
        fields = {"tags": tags, "type": self.type, "supersedes": supersedes}
        return {key: value for key, value in fields.items() if value and value != getattr(old, key, None)}

    def save(self, title: str, project: Project | None, date: dt.date | None) -> Note:
        view, day = self.view, date or self.date or dt.date.today()
        title = view.store.scrub_line(title, "A title", MAX_TITLE).removesuffix(f" - {day}")
        body = notes.below_title(self.text, title)
        for name, content in self.sections.items():
            body = edits.edit_section(body + "\n", name, content, replace=False).strip("\n")

        folder = view.projects.prepare(project) / "memory"
        old = self._earlier(folder, title, project)
        old = old if old and date in (None, old.date) else None
        before = files.read_exact(old.path) if old else ""
        body = body or markdown.body(before)  # A save that only adds a tag or a link empties nothing.
        fields: dict[str, header.Value] = {
            "project": project and project.name,
            "branch": view.store.scrub(project.branch or "") if project else None,
            **self._fields(None if self.header else old, naming.tags(self.tags, title, body)),
            "session": view.session,
            "pinned": bool(old and old.pinned),  # Pinning needs the user's consent, so a body cannot ask for it.
        }
        text = render(title, old.date if old else day, body, fields, self.header or markdown.split_header(before)[0])
        path = old.path if old else new_path(folder, title, day)
        if files.readable(path, text) != before:
            if old and not set(markdown.split_header(before)[1].split("\n")) <= set(text.split("\n")):
                Trash(view).keep_copy(old, "replaced")
                view.store.remark("This replaces the session's earlier save, which is in the trash.")
            now = dates.stamp(time.time()) if day == dt.date.today() else None
            files.write(path, header.update(text, {"updated": now}))
        return reread(view, project, path)

    def _earlier(self, folder: Path, title: str, project: Project | None) -> Note | None:
        """The note that this session has already saved under this title."""
        part, wanted = f"-{naming.slug(title)}", (self.view.session, notes.without_date(title).casefold())
        for name in os.listdir(folder) if self.view.session and folder.is_dir() else ():
            if name.startswith(part, 10) and name.endswith(".md"):
                with suppress(BadInput, OSError):
                    note = reread(self.view, project, folder / name)
                    if (note.session, note.title.casefold()) == wanted and owns(project, note.project):
                        return note
        return None

    def _parts(self) -> list[tuple[str, str]]:
        """The name and text of each section given. What comes before the body's first heading is context."""
        lines, tops = markdown.split_lines(markdown.body(self.text)), list[markdown.Section]()
        for section in markdown.sections(lines):
            if not tops or section.start >= tops[-1].end:
                tops.append(section)
        context = "".join(lines[: tops[0].start if tops else None])
        parts = [("Context", context), *((s.title, s.text(lines)) for s in tops), *self.sections.items()]
        if len(parts) > MAX_SECTIONS:
            raise BadInput(f"That is more than {MAX_SECTIONS} sections. Save them as a note of their own.")
        return [(name, content) for name, content in parts if content.strip() or name != "Context"]

    def add_to(self, note: Note, replace: bool) -> Note:
        path, fields, done = editable(self.view, note, "add to"), self._fields(note, self.tags), set()
        text = before = files.read_exact(path)
        for name, content in self._parts():
            first = replace and markdown.literal(name) not in done
            present = markdown.section_text(text, name).replace("\r", "")
            if first or f"\n{content.strip()}\n" not in f"\n{present}\n":
                text = edits.edit_section(text, name, content, replace=first)
            done.add(markdown.literal(name))
        if files.readable(path, text) != before and replace:
            Trash(self.view).keep_copy(note, "replaced")
        if text != before and "updated" in header.read(text):
            fields["updated"] = dates.stamp(time.time())
        if fields or text != before:
            files.write(path, header.update(text, fields) if fields else text)
        return reread(self.view, self.view.owner_of(note.project), note.path)


def pin(view: View, id: str, pinned: bool) -> Note:
    note, successor = view.consult(lambda catalog: (view.find_in(catalog, id), catalog.successors(view.everything)))
    editable(view, note, "pin")
    if pinned != note.pinned:
        notes.set_fields(note, pinned=pinned)
    if pinned and (newer := successor(note.id)):
        view.store.remark(f"No briefing shows it while {newer} supersedes it.")
    return note._replace(pinned=pinned)
