"""The folders in which notes lie, and what the place says about a note."""

import os
import re
import zlib
from contextlib import suppress
from itertools import repeat
from pathlib import Path
from typing import NamedTuple

from memkit.store import files
from memkit.store.projects import Project, Projects, from_folder_name, real

REPO_NOTES = ".claude/memory"
REPO_BANKS = ("memory-bank", ".claude-memory", f"{REPO_NOTES}/bank")
SUFFIXES = (".md", ".MD", ".Md", ".mD", ".markdown", ".Markdown", ".MARKDOWN")


def fenced(path: Path, repository: Path) -> bool:
    """Whether a repository's file is Markdown of its own, and no link to some other file of the user's."""
    return files.inside(path, repository) and os.path.realpath(path).endswith(SUFFIXES)


class Scan(NamedTuple):
    """The relative path of every note in a place, and for each a number that changes whenever the file does."""

    names: list[str]
    stamps: list[int]

    def digest(self) -> int:
        return hash((zlib.crc32(files.encode("\0".join(self.names))), *self.stamps))

    def prints(self, salt: int) -> list[int]:
        """For each note, its name and stamp as one number."""
        names = files.encode("\0".join(self.names)).split(b"\0")
        return list(map(hash, zip(self.stamps, map(zlib.crc32, names), repeat(salt))))


class Place(NamedTuple):
    kind: str  # written (a store's memory/), repo, repo-bank, auto or folder
    folder: Path
    prefix: str = ""  # of the ids
    project: str | None = None
    fence: Path | None = None  # links that lead out of this folder are not followed

    def describe(self, name: str) -> tuple[str, bool, str | None]:
        """The kind of note at this relative path, whether it is archived, and its project if the place tells."""
        if self.kind != "written":
            return ("repo-bank" if self.kind == "repo" and name.startswith("bank/") else self.kind, False, self.project)
        first, *rest = name.removeprefix("archive/").split("/")
        kind = {"captured": "captured", "banks": "bank"}.get(first, "written")
        owner = from_folder_name(rest[0]) if kind == "bank" and len(rest) > 1 and rest[0] != "global" else None
        return kind, name.startswith("archive/"), self.project or owner

    def scan(self, *, strict: bool = False) -> Scan:
        """With `strict`, no link is followed, and a folder that cannot be read is an error."""
        scan, pending, seen = Scan([], []), [""], set()
        while pending:
            below = pending.pop()
            try:
                folder = os.open(self.folder / below, os.O_RDONLY | os.O_DIRECTORY)
            except OSError as error:
                if strict and not isinstance(error, FileNotFoundError):
                    raise
                continue
            try:
                identity = os.fstat(folder)[1:3]
                if identity not in seen and (not self.fence or files.inside(self.folder / below, self.fence)):
                    seen.add(identity)
                    self._list(folder, below, strict, scan, pending)
            finally:
                os.close(folder)
        return scan

    def _list(self, folder: int, below: str, strict: bool, scan: Scan, pending: list[str]) -> None:
        """This loop is most of a search's time."""
        (names, stamps), fence = scan, self.fence
        for entry in os.scandir(folder):
            name = entry.name
            if name[0] == "." or (strict and entry.is_symlink()):
                continue
            try:
                if name.endswith(SUFFIXES) and entry.is_file():
                    if not (fence and entry.is_symlink()) or fenced(self.folder / below / name, fence):
                        status = entry.stat()  # The change time is one that no editor can set back.
                        stamps.append(status.st_ctime_ns + status.st_size + status.st_ino % 2**32)
                        names.append(below + name)
                elif entry.is_dir() and name != "node_modules":
                    pending.insert(0 if entry.is_symlink() else len(pending), f"{below}{name}/")  # Links last.
            except OSError as error:  # Deleted this instant, or a loop of links.
                if strict and not isinstance(error, FileNotFoundError):
                    raise


def shelf_place(projects: Projects, project: Project | None) -> Place:
    shelf = projects.shelf(project)
    if project is None or shelf == projects.store.root:
        return Place("written", projects.store.memory)
    return Place("written", shelf / "memory", "private/", project.name)


def repo_places(project: Project) -> list[Place]:
    if project.folder is None or project.folder == real("~"):  # At home, .claude is a store and no repository's.
        return []
    top, prefix = project.folder, f"repo/{project.folder.name}/"
    banks = [Place("repo-bank", top / name, prefix + "bank/", project.name, top) for name in REPO_BANKS[:2]]
    return [Place("repo", top / REPO_NOTES, prefix, project.name, top), *banks]


def slug(folder: Path) -> str:
    """Claude Code's name for a folder under projects/."""
    return re.sub(r"[^A-Za-z0-9]", "-", str(folder))


def _auto_owners(projects: Projects, everyone: list[Project]) -> dict[str, str]:
    """The project of each folder under projects/ that has auto memory."""
    store, history = projects.store, projects.store.root / "projects"
    names = sorted(os.listdir(history)) if history.is_dir() else []
    names = [name for name in names if os.path.isdir(f"{history}/{name}/memory")]
    owners = {slug(real(entry.folder)): entry.name for entry in projects.ledger if entry.folder}
    owners |= {slug(path): project.name for project in everyone for path in (project.folder, project.main) if path}
    if unknown := [name for name in names if name not in owners]:
        # Only a transcript can tell, which is too slow to ask each time. The answers hold while the config does.
        cache, version = store.cache / "owners.json", repr((store.config.names, store.config.projects))
        known = files.read_state(cache).get(version, {})
        if missing := [name for name in unknown if name not in known]:
            from memkit.store.transcript import folder_of

            known |= {name: projects.at(Path(folder)).name for name in missing if (folder := folder_of(history / name))}
            if any(name in known for name in missing):
                with suppress(OSError):
                    store.keep_out_of_git(store.state)
                    files.write_state(cache, {version: known})
        owners |= {name: known.get(name, name) for name in unknown}
    return {name: owners[name] for name in names}


def visible(projects: Projects, current: Project | None) -> list[Place]:
    """Every place that can be read from within the `current` project."""
    store, hidden = projects.store, projects.hidden(current)
    places = [shelf_place(projects, None)]
    if projects.mode(current) == "private":
        places.append(shelf_place(projects, current))
    others = [project for project in projects.known() if not (current and project.names & current.names)]
    everyone = [*others, current] if current else others
    places += [place for project in everyone if not project.names & hidden for place in repo_places(project)]

    folders = [entry.folder for entry in projects.ledger if entry.name in hidden and entry.folder not in ("", "~")]
    apart = tuple(f"{slug(real(folder))}-" for folder in folders)  # What lies below a hidden folder is hidden.
    for name, owner in _auto_owners(projects, everyone).items():
        below = name.startswith(apart) and not (current and owner in current.names)
        if owner not in hidden and not below:
            label = owner.rpartition("/")[2].lstrip("-")
            places.append(Place("auto", store.root / "projects" / name / "memory", f"auto/{label}/", owner))
    places += [Place("folder", real(folder), f"{real(folder).name}/") for folder in store.config.folders]

    # One folder can be reached in two ways, as when the store lies in a repository.
    distinct = {real(place.folder): place for place in reversed(places) if os.path.isdir(place.folder)}
    return list(reversed(distinct.values()))
