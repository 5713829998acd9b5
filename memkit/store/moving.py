"""Notes that change place: to the trash and back, or into a repository."""

import os
import re
from pathlib import Path

from memkit.errors import BadInput, NotFound
from memkit.store import archive, files, notes, places, projects, sessions, writing
from memkit.store.catalog import OWN, Catalog
from memkit.store.notes import Note, stem
from memkit.store.sheet import relink
from memkit.store.trash import Discarded, Trash
from memkit.store.view import View, pick
from memkit.text import header


def forget(view: View, ids: tuple[str, ...]) -> list[Note]:
    """Move notes to the trash, each with what was captured of its session."""

    def along(catalog: Catalog) -> list[Note]:
        named = [view.find_in(catalog, id) for id in ids]
        captured = "session = ? AND +kind = 'captured'"
        return named + [other for note in named for other in catalog.select(view.with_archive, captured, note.session)]

    chosen = list({note.path: note for note in view.consult(along)}.values())
    for note in chosen:
        writing.editable(view, note, "forget", ("written", "captured", "bank", "repo", "repo-bank"))
    for note in chosen:
        sessions.set_off(view.store, note.session)
        Trash(view).take(note, "forgotten")
    return chosen


def restore(view: View, ids: tuple[str, ...]) -> list[Path]:
    """Bring back what is in the trash or the archive. Returns the files that now hold it."""
    trash = Trash(view)
    entries, archived = trash.list(), view.select(view.with_archive, "archived")
    latest: dict[str, Note | Discarded] = {note.id: note for note in archived}
    latest |= {entry.id: entry for entry in reversed(entries)}
    missing = "Nothing in the trash or the archive has {} in its id. See `memkit trash list`."
    versions, restored = {entry.when: entry for entry in entries}, []
    chosen = [versions.get(id) or latest[pick(id.removesuffix(".md"), list(latest), str, missing)] for id in ids]
    for found in {found.path: found for found in chosen}.values():
        if isinstance(found, Note):
            restored.append(archive.bring_back(view, found))
            continue
        along = [found]
        if found.reason == "forgotten" and found.session:
            sessions.set_off(view.store, found.session, off=False)
            along += [e for e in entries if e.session == found.session and e.origin.startswith("captured/")]
        restored += [trash.put_back(entry) for entry in along if entry.path.exists()]
    return restored


def _without_paths(text: str, tops: set[Path]) -> str:
    """Make paths within the repository relative, and write the home folder as `~`."""
    for top in (spelling for path in tops for spelling in (str(path), files.tilde(path))):
        text = re.sub(rf"{re.escape(top)}(?:/(?=[\w.])|(?![\w-]))", lambda m: "" if m[0][-1] == "/" else ".", text)
    for home in {str(Path.home()), str(projects.real("~"))} - {"/"}:
        text = re.sub(rf"{re.escape(home)}(?![\w-])", "~", text)
    return text


def share(view: View, note: Note) -> Note:
    """Move a note into the current repository, without this machine's paths and state."""
    project = view.project
    writing.editable(view, note, "share")
    if not project or not project.folder or not (project.folder / ".git").exists():
        raise NotFound("This folder is in no git repository. Run `memkit share` inside the one to share with.")
    if note.project and note.project not in project.names:
        raise BadInput(f"{note.id} belongs to {note.project}. Share it from that repository.")
    if view.mode != "on":
        raise BadInput(f"Memory for {project.name} is {view.mode}. Run `memkit project on` before sharing.")
    top, folder = project.folder, project.folder / places.REPO_NOTES
    if top == projects.real("~") or not files.inside(folder, top) or files.inside(folder, view.store.memory):
        raise BadInput(f"{folder} is not the repository's own folder, so nothing can be shared there.")

    text = _without_paths(view.store.scrub(note.text), {top, project.main or top})
    inside = [os.path.relpath(name, top) if name.startswith(f"{top}/") else name for name in note.files]
    fields: dict[str, header.Value] = dict.fromkeys(("project", "session", "updated", "pinned", "difficulty"))
    fields |= {"date": str(note.date), "files": [name for name in inside if not name.startswith(("/", "~", ".."))]}
    # The random ending lets two branches share the same title on the same day and still merge.
    target = folder / f"{note.path.stem[:80]}-{os.urandom(3).hex()}.md"
    view.projects.prepare(project)
    files.write(target, header.update(text, fields))
    Trash(view).take(note, "shared")
    if note.pinned:
        view.store.remark("A repository's note cannot be pinned, so it no longer is.")
    # Nor can it supersede the user's own notes, so those that it had retired would come back.
    names = set(map(stem, note.supersedes))
    own = view.select(view.nearby, OWN) if names else []
    for old in archive.put_away(view, [other for other in own if other.path.stem in names]):
        view.store.remark(f"{old.id}, which it supersedes, is now in the archive.")
    link = os.path.relpath(note.path, view.store.root)
    relink(view.store, view.store.root, {link: os.path.relpath(target, view.store.root)})
    return notes.read(places.repo_places(project)[0], target.name)
