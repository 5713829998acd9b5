"""Pruning: what has aged goes to memory/archive/, from where `restore` brings it back."""

import datetime as dt
import re
from functools import cache
from pathlib import Path
from urllib.parse import unquote

from memkit.errors import BadInput
from memkit.store import files, priority, writing
from memkit.store.backlog import Backlog
from memkit.store.banks import DOCUMENTS, Bank, Banks
from memkit.store.catalog import OWN_OR_SHARED, Catalog
from memkit.store.items import DONE, LINK, Item
from memkit.store.notes import Note, stem
from memkit.store.projects import Project
from memkit.store.root import BACKLOG
from memkit.store.sheet import Sheet, relink
from memkit.store.view import View
from memkit.text import dates, edits, header, markdown

KEPT_UNDATED = 20


def _shelf(view: View, note: Note) -> Path:
    private = note.path.is_relative_to(view.store.private)
    return view.projects.shelf(view.project) if private else view.store.root


def _age(text: str) -> int | None:
    try:
        date = dates.find(text)
    except BadInput:
        return None
    return (dt.date.today() - date).days if date else None


def _set_aside(view: View, project: Project | None, title: str, origin: str, blocks: list[list[str]]) -> None:
    """Keep parts cut out of a file as an archived note that knows where they came from."""
    today, body = dt.date.today(), "".join("".join(block).rstrip("\r\n") + "\n" for block in blocks)
    path = writing.new_path(view.projects.shelf(project) / "memory" / "archive", title, today)
    files.write(path, writing.render(title, today, body, {"project": project and project.name, "origin": origin}))


def put_away(view: View, notes: list[Note]) -> list[Note]:
    links: dict[Path, dict[str, str]] = {}
    for note in notes:
        shelf = _shelf(view, note)
        target = files.move(note.path, shelf / "memory" / "archive" / note.path.relative_to(shelf / "memory"))
        links.setdefault(shelf, {})[str(note.path.relative_to(shelf))] = str(target.relative_to(shelf))
    for shelf, moves in links.items():
        relink(view.store, shelf, moves)
    return notes


def _prune_notes(view: View, dry_run: bool) -> list[str]:
    open_items = [item for item in Backlog(view).list(all_projects=True) if item.status != DONE]
    linked = {stem(id) for item in open_items for id in item.notes}
    is_ours = cache(lambda folder: files.inside(folder, view.store.memory))  # Not a repository's, nor linked in.

    def lowest(catalog: Catalog) -> dict[int, str]:
        standings = priority.across_projects(view, catalog)
        rows = catalog.rows("key, id, path, pinned, time", view.everything, OWN_OR_SHARED)
        own = [row for row in rows if is_ours(row[2].rpartition("/")[0])]
        spare = sorted(
            (standings[key].phase == "full", standings[key].priority, time, id, key)
            for key, id, _, pinned, time in own
            if not pinned and stem(id) not in linked
        )
        return {key: id for *_, id, key in spare[: max(len(own) - view.store.config.keep_notes, 0)]}

    if dry_run:
        return [f"note {id}" for id in view.consult(lowest).values()]
    notes = view.consult(lambda catalog: catalog.by_key(lowest(catalog)))
    return [f"note {note.id}" for note in put_away(view, list(notes.values()))]


def _prune_backlog(view: View, sheet: Sheet, dry_run: bool) -> list[str]:
    every, old, undated = sheet.items(), list[Item](), list[Item]()
    unfinished = {item.start for item in every if item.status != DONE}
    for item in every:
        if item.shape in ("bullet", "heading") and unfinished.isdisjoint(range(item.start, item.end)):
            age = _age(item.stamp or item.text[-14:])
            if age is None and item.under == DONE:
                undated.append(item)
            elif age is not None and age > view.store.config.keep_done_days:
                old.append(item)
    old = sorted(old + undated[KEPT_UNDATED:], key=lambda item: item.start)
    if old and not dry_run:
        blocks = {item.start: sheet.cut(item) for item in reversed(old)}
        for name in {item.project for item in old}:
            mine = [blocks[item.start] for item in old if item.project == name]
            _set_aside(view, view.owner_of(name), "Done items", BACKLOG, mine)
        sheet.commit()
    return [f"done item {item.text}" for item in old]


def _prune_bank(view: View, bank: Bank, dry_run: bool) -> list[str]:
    pruned, texts = [], {}
    for name, path in bank.paths().items():
        lines = markdown.split_lines(files.read_exact(path)) if name in DOCUMENTS else []
        updates = [s for s in markdown.sections(lines) if s.level == 2 and re.match(r"(?i)\W*update\b", s.title)]
        old = [section for section in updates if (_age(section.title) or 0) > DOCUMENTS[name]]
        pruned += [f"section {section.title!r} of {path}" for section in old]
        if old and not dry_run:
            blocks = [lines[section.start : section.end] for section in old]
            _set_aside(view, bank.project, f"Updates of {name}", f"{bank.scope}/{name}", blocks)
            for section in reversed(old):
                del lines[section.start : section.end]
            texts[path] = "".join(lines)
    if texts:
        bank.rewrite(view.store, texts)
    return pruned


def prune(view: View, dry_run: bool, repository: bool) -> list[str]:
    """Archive what has aged, and describe each thing. Of banks in repositories, only the current one's."""
    pruned = _prune_notes(view, dry_run)
    for sheet in Backlog(view).sheets():
        pruned += _prune_backlog(view, sheet, dry_run)
    for bank in Banks(view).list():
        if bank.scope != "repo" or (repository and bank.project is view.project):
            pruned += _prune_bank(view, bank, dry_run)
    return pruned


def _mend_links(view: View, shelf: Path, text: str) -> None:
    """While items lay in the archive, their notes may have gone into it or come out."""
    for link in map(unquote, re.findall(LINK, text)):
        name = link.removeprefix("memory/").removeprefix("archive/")
        for moved in (f"memory/{name}", f"memory/archive/{name}") if not (shelf / link).exists() else ():
            if (shelf / moved).exists():
                relink(view.store, shelf, {link: moved})


def bring_back(view: View, note: Note) -> Path:
    shelf, text = _shelf(view, note), files.read_exact(note.path)
    origin, body = header.read(text).get("origin"), markdown.body(text) + "\n"
    scope, _, name = str(origin).partition("/")
    if origin == BACKLOG:
        sheet, target = Sheet(view, shelf), shelf / BACKLOG
        sheet.paste(markdown.split_lines(body), DONE)
        sheet.commit()
        _mend_links(view, shelf, body)
    elif name in DOCUMENTS:
        bank = Banks(view).choose(project=note.project, is_global=not note.project, repo=scope == "repo")
        target = bank.target(name)
        lines = markdown.split_lines(files.read_exact(target))
        edits.insert(lines, len(lines), [body])
        bank.rewrite(view.store, {target: "".join(lines)})
    else:
        target = files.move(note.path, shelf / "memory" / note.path.relative_to(shelf / "memory" / "archive"))
        relink(view.store, shelf, {str(note.path.relative_to(shelf)): str(target.relative_to(shelf))})
        priority.count_use(view.store, [note])  # Or the next prune would take it straight back.
        return target
    note.path.unlink()
    return target
