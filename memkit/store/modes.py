"""Making a project private or off, and on again."""

import os
from contextlib import suppress
from pathlib import Path
from urllib.parse import unquote

from memkit.errors import BadInput, StoreError
from memkit.store import config, files, ledger, places, projects
from memkit.store.cache import consult
from memkit.store.catalog import SUPERSEDING
from memkit.store.filters import Filter
from memkit.store.items import OPEN, Item
from memkit.store.notes import set_fields
from memkit.store.projects import Project
from memkit.store.root import CATALOG, VECTORS
from memkit.store.sheet import Sheet, relink, reworded
from memkit.store.trash import drop_mentions
from memkit.store.view import View
from memkit.text import fold


def set_mode(view: View, mode: str) -> int:
    """Set the current project's mode, and move what is stored. Returns how many things moved.

    The setting hides the project at once, so after an interruption the command can simply be run again.
    """
    store, project = view.store, view.project
    if mode not in ("on", "private", "off") or not project:
        raise BadInput("A project can be on, private or off. Say which, from inside the project.")
    if mode == "on" and (above := view.projects.enclosing(project)):
        raise BadInput(f"{project.name} takes its mode from {above[0]}. Run `memkit project on` there.")
    config.set_mode(store.config_file, project.names, project.name, mode)
    view.reload()
    chosen = [project]
    for other in view.projects.known():  # Those below a folder go with it, unless they have a setting of their own.
        below = other.folder and project.name != "~" and files.tilde(other.folder).startswith(f"{project.name}/")
        if below and (mode != "on" or not (view.projects.enclosing(other) or other.names & {*store.config.projects})):
            chosen.append(other)
    moved = sum(_move(view, one, apart=mode != "on") for one in chosen)
    store.drop_cache(keep=VECTORS)  # They hold no text, and take minutes to make.
    return moved


def _move(view: View, project: Project, apart: bool) -> int:
    store, own = view.store, view.projects.own_shelf(project)
    source, target = (store.root, own) if apart else (own, store.root)
    if apart:
        store.keep_out_of_git(store.private)
    old, mine = Sheet(view, source), Filter(project.names)
    items = [item for item in old.items() if item.shape != "child" and mine.admits(item.project)]
    links = _move_notes(view, project, source, target)
    _move_items(items, old, Sheet(view, target))
    staying = {unquote(link) for item in items for link in item.links if "://" not in link} - links.keys()
    relink(store, target, links | {link: os.path.relpath(source / link, target) for link in staying})
    relink(store, source, dict.fromkeys(links))  # Another project's item must not name a private note.

    entries = ledger.read(source)
    if ours := [entry for entry in entries if entry.name in project.names]:
        kept = [entry for entry in ledger.read(target) if entry not in ours]
        ledger.write(target, kept + ours)
        ledger.write(source, [entry for entry in entries if entry not in ours])
    if ours or apart:
        view.projects.remember(project, target)
    return len(links) + len(items)


def _move_notes(view: View, project: Project, source: Path, target: Path) -> dict[str, str]:
    """Returns each note's new path by its old one, both within their shelves."""
    store, place, links = view.store, places.Place("written", source / "memory"), {}
    common = source == store.root
    mine, others = Filter(project.names if common else None, archived=True), Filter(archived=True, hidden=project.names)
    file = store.cache / CATALOG if common and store.config.indexed else None
    notes, successors = consult(store, [place], file, lambda c: (c.select(mine), c.select(others, SUPERSEDING)), True)
    drop_mentions(successors if common else [], {note.path.stem for note in notes})
    for note in notes:
        if not os.path.normpath(note.path).startswith(f"{place.folder}/"):  # The sandbox can write the cache.
            raise StoreError(f"{file} names a file outside the store. Delete it and try again.")
        if not note.project:  # Put in the private store by hand; it must not become global.
            set_fields(note, project=project.name)
        name = note.path.relative_to(source)
        links[str(name)] = str(files.move(note.path, target / name).relative_to(target))
    for bank in map(projects.folder_name, project.names):
        with suppress(OSError):
            (source / "memory" / "banks" / bank).rmdir()
    return links


def _move_items(items: list[Item], old: Sheet, new: Sheet) -> None:
    groups: dict[tuple[str, str, int], list[str]] = {}
    for item in reversed(items):
        block, alone = old.cut(item), item.shape == "heading"
        if fold(f"({item.project})") not in fold("".join(block)):
            block = reworded(block, item, add=f" ({item.project})")
        heading = item.heading if item.under == OPEN and not alone else ""
        groups.setdefault((item.under, heading, item.start if alone else -1), [])[:0] = block
    for (status, heading, _), block in reversed(groups.items()):
        new.paste(block, status, heading)
    new.commit()
    old.commit()
