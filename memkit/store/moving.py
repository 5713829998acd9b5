"""Notes that change place: to the trash and back, into a repository, into or out of a private store."""

import os
import re
from pathlib import Path

from memkit.errors import BadInput, NotFound
from memkit.store import archive, backlog, config, files, header, places, projects, sessions, writing
from memkit.store.backlog import Sheet
from memkit.store.catalog import consult
from memkit.store.filters import Filter
from memkit.store.notes import Note
from memkit.store.trash import Discarded, Trash
from memkit.store.view import View, pick


def forget(view: View, ids: tuple[str, ...]) -> list[Note]:
    """Move notes to the trash, each with what was captured of its session."""
    chosen = {note.path: note for note in view.find(*ids)}
    for note in chosen.values():
        writing.editable(view, note, "forget", ("written", "captured", "bank", "repo", "repo-bank"))
    where = view.everything._replace(archived=True)
    ended = {note.session for note in chosen.values() if note.session}
    if ended:
        condition = f"kind = 'captured' AND session IN ({','.join('?' * len(ended))})"
        chosen |= {note.path: note for note in view.consult(lambda c: c.select(where, condition, *ended))}
    for session in ended:
        sessions.set_off(view.store, session)
    for note in chosen.values():
        Trash(view).take(note, "forgotten")
    return list(chosen.values())


def restore(view: View, ids: tuple[str, ...]) -> list[Path]:
    """Bring back what is in the trash or the archive. Returns the files that now hold it."""
    trash, entries = Trash(view), Trash(view).list()
    archived = view.consult(lambda catalog: catalog.select(view.everything._replace(archived=True), "archived"))
    latest: dict[str, Note | Discarded] = {note.id: note for note in archived}
    latest |= {entry.id: entry for entry in reversed(entries)}
    missing = "Nothing in the trash or the archive has {} in its id. See `memkit trash list`."
    chosen = {pick(id.removesuffix(".md"), list(latest), str, missing): None for id in ids}
    restored = []
    for found in (latest[id] for id in chosen):
        if isinstance(found, Note):
            restored.append(archive.bring_back(view, found))
            continue
        along = [found]
        if found.reason == "forgotten" and found.session:
            sessions.set_off(view.store, found.session, off=False)
            along += [e for e in entries if e.session == found.session and e.origin.startswith("captured/")]
        restored += [trash.put_back(entry) for entry in along if entry.path.exists()]
    return restored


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
    if not files.inside(folder, top) or files.inside(folder, view.store.memory):
        raise BadInput(f"{folder} is not the repository's own folder, so nothing can be shared there.")

    text = view.store.scrub(note.text)
    for base in {str(path) for path in (top, project.main) if path}:
        for spelling in (base, files.tilde(base)):
            text = re.sub(
                rf"{re.escape(spelling)}(?:/(?=[\w.])|(?![\w-]))", lambda m: "" if m[0][-1] == "/" else ".", text
            )
    for home in {str(Path.home()), str(projects.real("~"))} - {"/"}:
        text = re.sub(rf"{re.escape(home)}(?![\w-])", "~", text)
    inside = [os.path.relpath(name, top) if name.startswith(f"{top}/") else name for name in note.files]
    fields: dict[str, header.Value] = dict.fromkeys(("project", "session", "updated", "pinned", "difficulty"))
    fields |= {"date": str(note.date), "files": [name for name in inside if not name.startswith(("/", "~", ".."))]}
    # The random ending lets two branches share the same title on the same day and still merge.
    target = folder / f"{note.path.stem[:80]}-{os.urandom(3).hex()}.md"
    view.projects.prepare(project)
    files.write(target, header.update(text, fields))
    Trash(view).take(note, "shared")
    link = os.path.relpath(note.path, view.store.root)
    backlog.relink(view.store, view.store.root, {link: os.path.relpath(target, view.store.root)})
    return view.find(str(target))[0]


def set_mode(view: View, mode: str) -> int:
    """Make the current project on, private or off, and move what is stored. Returns how many things moved.

    The setting hides the project at once, so after an interruption the command can simply be run again.
    """
    store, project = view.store, view.project
    if mode not in ("on", "private", "off") or not project:
        raise BadInput("A project can be on, private or off. Say which, from inside the project.")
    own = view.projects.own_shelf(project)
    source, target = (own, store.root) if mode == "on" else (store.root, own)
    sheets = Sheet(view, source), Sheet(view, target)
    config.set_mode(store.config_file, project.names, project.name, mode)
    if mode != "on":
        store.keep_out_of_git(store.private)

    ledger = projects.read_ledger(source)
    if ours := [entry for entry in ledger if entry.name in project.names]:
        projects.write_ledger(target, projects.read_ledger(target) + ours)
        projects.write_ledger(source, [entry for entry in ledger if entry not in ours])
    if ours or mode != "on":
        view.projects.remember(project, target)

    mine, place = Filter(project.names, archived=True), places.Place("written", source / "memory")
    notes = consult(store, [place], None, lambda c: c.select(Filter(archived=True) if mode == "on" else mine), True)
    links = {}
    for note in notes:
        if not note.project:  # Put in the private store by hand; it must not become global.
            files.write(note.path.resolve(), header.update(files.read_exact(note.path), {"project": project.name}))
        name = note.path.relative_to(source)
        links[str(name)] = str(files.move(note.path, target / name).relative_to(target))

    moved = [item for item in sheets[0].items() if item.shape != "child" and mine.admits(item.project)]
    blocks = [sheets[0].cut(item) for item in reversed(moved)][::-1]
    for item, block in zip(moved, blocks, strict=True):
        named = f"({item.project})" in "".join(block)
        sheets[1].paste(block if named else backlog.reworded(block, item, add=f" ({item.project})"), item.under)
    sheets[1].commit()
    sheets[0].commit()
    backlog.relink(store, target, links)
    backlog.relink(store, source, dict.fromkeys(links))  # Another project's item must not name a private note.
    for folder in (source / "memory" / "banks" / projects.folder_name(name) for name in project.names):
        if folder.is_dir() and not any(folder.iterdir()):
            folder.rmdir()
    store.drop_cache()
    return len(notes) + len(moved)
