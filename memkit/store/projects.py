"""Which project a folder is, the other names it has had, and whether it is private or off."""

import os
from contextlib import suppress
from functools import cached_property
from pathlib import Path
from typing import NamedTuple
from unicodedata import normalize

from memkit.errors import Ambiguous, BadInput
from memkit.store import files, git, ledger
from memkit.store.root import Store
from memkit.text import fold


class Project(NamedTuple):
    name: str
    names: frozenset[str]  # the name and all earlier ones
    folder: Path | None = None  # this worktree
    main: Path | None = None
    branch: str | None = None


def owns(project: Project | None, name: str | None) -> bool:
    """Whether what is marked with this project name, or with none, is that project's."""
    return name in project.names if project else not name


def folder_name(project: str) -> str:
    """A project's name as one readable folder name, which `from_folder_name` reverses."""
    name = project.replace("%", "%25").replace("+", "%2B").replace("/", "+")
    return "%2E" + name[1:] if name.startswith(".") else name


def from_folder_name(name: str) -> str:
    return name.replace("+", "/").replace("%2E", ".").replace("%2B", "+").replace("%25", "%")


def real(folder: Path | str) -> Path:
    return Path(os.path.realpath(os.path.expanduser(folder)))


def _path_name(folder: Path) -> str:
    return files.tilde(folder).encode("utf-8", "backslashreplace").decode()


class Projects:
    """The projects as the config and the ledgers have them at this moment."""

    def __init__(self, store: Store) -> None:
        self.store = store
        self.shelves = sorted(p for p in store.private.iterdir() if p.is_dir()) if store.private.is_dir() else []
        self._shelved = [entry for shelf in self.shelves for entry in ledger.read(shelf)]
        self.ledger = ledger.read(store.root) + self._shelved
        self._groups: dict[str, frozenset[str]] = {}
        for entry in self.ledger:
            self._link(entry.name, *entry.was)

    def _link(self, *names: str) -> None:
        group = self._aliases(*names)
        self._groups.update(dict.fromkeys(group, group))

    def _aliases(self, *names: str) -> frozenset[str]:
        return frozenset(names).union(*(self._groups.get(name, ()) for name in names))

    def at(self, folder: Path) -> Project:
        """The project that a folder belongs to."""
        folder = real(folder)
        for entry in self._shelved:
            if entry.identity and not real(entry.folder).exists():
                for place in (folder, *folder.parents):
                    if ledger.has_moved_to(entry, place):
                        self._link(entry.name, _path_name(place))
        repository = git.find(folder)
        if not repository and not folder.exists():  # An old transcript's folder may be gone.
            for entry in reversed(self.ledger):
                if entry.folder and folder.is_relative_to(real(entry.folder)) and not real(entry.folder).exists():
                    return self.exactly(entry.name)
        chosen = {real(path): name for path, name in self.store.config.names.items()}
        if repository:
            top, main, branch = repository.worktree, repository.main, repository.branch
            derived = self._repository_name(repository)
        else:  # What lies below a named folder is part of it.
            top = main = next((p for p in (folder, *folder.parents) if p in chosen.keys() - {real("~")}), folder)
            derived, branch = _path_name(top), None
        in_main = main / folder.relative_to(top)
        named = next((p for p in (in_main, *in_main.parents) if p in chosen and p.is_relative_to(main)), None)
        if named and named != main:  # One package of a larger repository.
            return Project(chosen[named], self._aliases(chosen[named]), top, None, branch)
        name = chosen[named] if named else derived
        names = {name, derived, *self._earlier_names(name, main, bool(repository))}
        if _path_name(main) not in self._groups:
            names.add(_path_name(main))
        return Project(name, self._aliases(*names), top, main, branch)

    def _repository_name(self, repository: git.Repository) -> str:
        if repository.remote and not git.remote_name(repository.remote):  # A clone of a local repository.
            origin = real(repository.main / repository.remote.removeprefix("file://"))
            source = git.find(origin) if os.path.exists(origin / ".git") else None
            return (source and git.remote_name(source.remote)) or _path_name(origin)
        name, host = git.remote_name(repository.remote), git.host(repository.remote)
        if f"{host}/{name}" in self._groups:
            return f"{host}/{name}"
        # The same name on another host is a mirror if the history is the same, and otherwise a stranger.
        namesakes = [entry for entry in self.ledger if entry.name == name and entry.host and entry.commit]
        if namesakes and not any(e.host == host or e.folder == files.tilde(repository.main) for e in namesakes):
            commit = git.first_commit(repository.main)
            return name if not commit or any(entry.commit == commit for entry in namesakes) else f"{host}/{name}"
        return name or _path_name(repository.main)

    def _earlier_names(self, name: str, main: Path, is_repository: bool) -> list[str]:
        """Names not yet linked in the ledger: the remote changed, or a repository with none was moved."""
        here = files.tilde(main)
        if any(entry.name == name and entry.folder == here for entry in self.ledger):
            return []
        same = [entry for entry in self.ledger if entry.folder == here]
        moved = [e for e in self.ledger if e.commit and e.name == e.folder and not real(e.folder).exists()]
        commit = git.first_commit(main) if is_repository and (same or moved) else ""
        return [
            entry.name for entry in same + moved if entry.commit == commit or (not entry.commit and entry.name == here)
        ]

    def names(self) -> set[str]:
        return {*self._groups, *self.store.config.names.values(), *self.store.config.projects}

    def named(self, name: str) -> Project:
        """The project that has this name, or whose name or folder ends in it. Otherwise a new one."""
        known = self.names()
        if name not in known:
            tail = "/" + files.tilde(name.rstrip("/")).lower().lstrip("/")
            found = {entry.name for entry in self.ledger if f"/{entry.folder.lower()}".endswith(tail)}
            found |= {other for other in known if f"/{other.lower()}".endswith(tail)}
            if len({self._aliases(other) for other in found}) > 1:
                raise Ambiguous(name, sorted(found))
            if not found:
                from difflib import get_close_matches

                tails = {other.rpartition("/")[2]: other for other in known - self._apart}
                near = get_close_matches(name.rpartition("/")[2], tails, 1, 0.7)
                guess = f" Did you mean {tails[near[0]]}?" if near else ""
                self.store.remark(f"No project is known as {name} so far.{guess}")
            name = next(iter(found), name)
        return self.exactly(name)

    def exactly(self, name: str) -> Project:
        names = self._aliases(name)
        entries = [entry for entry in reversed(self.ledger) if entry.name in names]
        folder = next((real(e.folder) for e in entries if e.folder and real(e.folder).is_dir()), None)
        return Project(entries[0].name if entries else name, names, folder, folder)

    def known(self) -> list[Project]:
        return [self.exactly(min(group)) for group in dict.fromkeys(self._groups.values())]

    def mode(self, project: Project | None) -> str:
        """on, private or off. What lies in a private store stays private even if its setting is lost."""
        if not project:
            return "on"
        names, settings = set(map(fold, project.names)), self.store.config.projects
        modes = [mode for name, mode in settings.items() if fold(name) in names]
        modes += [settings[name] for name in self.enclosing(project)]
        return min(modes, default="private" if any(entry.name in project.names for entry in self._shelved) else "on")

    def enclosing(self, project: Project) -> list[str]:
        """The private and off folders that a project lies in, and whose mode it takes."""
        folder = normalize("NFC", files.tilde(project.main or project.folder) if project.folder else project.name)
        paths = [name for name in self.store.config.projects if name[:1] in "~/" and name != "~"]
        tops = {name: tuple(normalize("NFC", f"{top}/") for top in self._aliases(name)) for name in paths}
        return [name for name in paths if folder.startswith(tops[name])]

    @cached_property
    def _apart(self) -> frozenset[str]:
        names = {*self.store.config.projects, *(entry.name for entry in self._shelved)}
        if names:  # Others take their mode from a folder that they lie in.
            names |= {e.name for e in self.ledger if self.mode(Project(e.folder, frozenset({e.name}))) != "on"}
            names |= {name for path, name in self.store.config.names.items() if self.mode(self.at(Path(path))) != "on"}
        return self._aliases(*names)

    def hidden_folders(self, current: Project | None) -> list[Path]:
        """Where the projects lie that cannot be seen from `current`, but for any that has it within."""
        hidden, here = self.hidden(current), (current and current.folder) or real("~")
        folders = {real(entry.folder) for entry in self.ledger if entry.folder and entry.name in hidden}
        return [folder for folder in folders if folder != real("~") and not here.is_relative_to(folder)]

    def hidden(self, current: Project | None) -> frozenset[str]:
        """The names of the projects that cannot be seen from `current`."""
        return self._apart - current.names if current and self.mode(current) == "private" else self._apart

    def own_shelf(self, project: Project) -> Path:
        """The second store, with its own memory/ and BACKLOG.md, in which a private or off project lies."""
        existing = (shelf for shelf in self.shelves if from_folder_name(shelf.name) in project.names)
        return next(existing, self.store.private / folder_name(project.name))

    def shelf(self, project: Project | None) -> Path:
        return self.own_shelf(project) if project and self.mode(project) != "on" else self.store.root

    def require_on(self, project: Project | None) -> None:
        if project and self.mode(project) == "off":
            raise BadInput(f"Memory is off for {project.name}. Run `memkit project on` there to turn it on.")

    def prepare(self, project: Project | None) -> Path:
        """The shelf to write this project's things to, once the ledger knows it. Needs the lock."""
        self.require_on(project)
        shelf = self.shelf(project)
        if shelf != self.store.root:
            self.store.keep_out_of_git(self.store.private)
        if project:
            self.remember(project, shelf)
        return shelf

    def remember(self, project: Project, shelf: Path) -> None:
        folder = files.tilde(project.main) if project.main else ""
        entries = ledger.read(shelf)
        if not folder and any(entry.name == project.name for entry in entries):
            return
        old = [entry for entry in entries if (entry.name, entry.folder) == (project.name, folder)]
        commit = old[0].commit if old else ""
        if repository := git.find(project.main) if project.main else None:
            commit = commit or git.first_commit(repository.main)
        was = sorted(project.names & self._groups.keys() - {project.name})
        entry = ledger.Entry(project.name, folder, commit, was, git.host(repository.remote) if repository else "")
        if project.main and not repository and shelf != self.store.root:
            with suppress(OSError):
                entry = entry._replace(identity=ledger.identity(project.main))
        if old != [entry]:
            ledger.write(shelf, [other for other in entries if other not in old] + [entry])
