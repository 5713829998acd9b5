"""The store as one caller sees it at one moment: from which project, and what can be seen from there."""

import os
import zlib
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from functools import cached_property
from pathlib import Path
from typing import Self, TypeVar

from memkit.errors import Ambiguous, BadInput, NotFound
from memkit.store import cache, places
from memkit.store.catalog import Catalog
from memkit.store.filters import Filter
from memkit.store.notes import Note
from memkit.store.projects import Project, Projects
from memkit.store.root import CATALOG, Store
from memkit.text import encodable, fold

T = TypeVar("T")


def pick(name: str, choices: Sequence[T], label: Callable[[T], str], missing: str) -> T:
    """The one choice whose label is `name`, else ends in it after a slash, else contains it."""
    wanted = " ".join(fold(name).split())
    labels = [" ".join(fold(label(choice)).split()) for choice in choices]
    tests: list[Callable[[str], bool]] = [wanted.__eq__, lambda s: s.endswith(f"/{wanted}"), lambda s: wanted in s]
    for test in tests if wanted else ():
        found = [choice for choice, text in zip(choices, labels, strict=True) if test(text)]
        if len(found) == 1:
            return found[0]
        if found:
            raise Ambiguous(name, [label(choice) for choice in found])
    raise NotFound(missing.format(repr(name[:100])))


class View:
    def __init__(
        self, store: Store, folder: Path | None, project: str | None, session: str | None, agent: bool
    ) -> None:
        self.store, self.session, self.agent = store, session, agent
        self._folder, self._name = folder, project

    @cached_property
    def projects(self) -> Projects:
        return Projects(self.store)

    @cached_property
    def project(self) -> Project | None:
        if self._name:
            return self.named(self._name)
        return self.projects.at(self._folder) if self._folder else None

    @contextmanager
    def writing(self) -> Iterator[Self]:
        """Hold the store's lock, and see the projects as they are now that nobody else can change them."""
        with self.store.lock():
            self.reload()
            yield self

    def reload(self) -> None:
        for owner, name in ((self.store, "config"), (self, "projects"), (self, "project")):
            vars(owner).pop(name, None)

    @property
    def mode(self) -> str:
        return self.projects.mode(self.project)

    @property
    def everything(self) -> Filter:
        return Filter(hidden=self.projects.hidden(self.project))

    @property
    def with_archive(self) -> Filter:
        return self.everything._replace(archived=True)

    @property
    def nearby(self) -> Filter:
        """This project's notes and the global ones."""
        return self.everything._replace(projects=frozenset({"", *(self.project.names if self.project else ())}))

    def named(self, name: str) -> Project:
        """The project meant by a name or, from a person, by a folder."""
        name = self.store.scrub_line(name, "A project's name", 200)
        if name.lower() == "global":
            raise BadInput("'global' is not a project's name. Use --global.")
        if not self.agent and name[0] in "./~" and os.path.isdir(os.path.expanduser(name)):
            return self.projects.at(Path(name))
        here = self.projects.at(self._folder) if self._folder else None
        if here and any(f"/{known}".lower().endswith(f"/{name.lower()}") for known in here.names):
            return here
        return self.projects.named(name)

    def owner(self, project: str | None, is_global: bool) -> Project | None:
        """The project that something new is written for."""
        if project and is_global:
            raise BadInput("Give either --project or --global, not both.")
        chosen = None if is_global else self.named(project) if project else self.project
        if self.agent and project and chosen and not self.everything.admits(chosen.name):
            raise BadInput(f"Memory for {project} is {self.projects.mode(chosen)}, so it is not open from here.")
        return chosen

    def owner_of(self, project: str | None) -> Project | None:
        """The project that a stored note or item names."""
        if self.project and project in self.project.names:
            return self.project
        return self.projects.exactly(project) if project else None

    def scope(self, project: str | None = None, all_projects: bool = False) -> Filter:
        if project and all_projects:
            raise BadInput("Give either --project or --all-projects, not both.")
        if project:
            names = frozenset({""}) if project == "global" else self.named(project).names | {project}
            return self.everything._replace(projects=names)
        return self.nearby if self.agent and self.project and not all_projects else self.everything

    def consult(self, work: Callable[[Catalog], T], *, patient: bool = True) -> T:
        """Run `work` on the catalog of all that can be seen. A private project has a cache of its own."""
        shelf = self.projects.shelf(self.project) if self.mode == "private" else None
        name = f"private-{zlib.crc32(os.fsencode(shelf.name)):08x}.db" if shelf else CATALOG
        file = self.store.cache / name if self.store.config.indexed else None
        return cache.consult(self.store, places.visible(self.projects, self.project), file, work, patient)

    def select(self, where: Filter, also: str = "1", *values: object) -> list[Note]:
        return self.consult(lambda catalog: catalog.select(where, also, *values))

    def find(self, *names: str) -> list[Note]:
        """The note that each id, unambiguous part of an id, or path names."""
        return self.consult(lambda catalog: [self.find_in(catalog, name) for name in names])

    def find_in(self, catalog: Catalog, name: str) -> Note:
        name = encodable(name.strip())
        part = fold(name).removesuffix(".md").removeprefix("memory/")
        path, where = os.path.abspath(os.path.expanduser(name)), self.with_archive
        folding = "lower" if part.isascii() else "fold"  # SQLite's own is much the quicker.
        found = catalog.select(where, f"path = ? OR instr({folding}(id), ?)", path, part)
        if exact := [n for n in found if str(n.path) == path] or [n for n in found if n.id == name]:
            if len(exact) > 1:
                raise Ambiguous(name, [str(note.path) for note in exact])
            return exact[0]
        scope = self.scope()
        found = [note for note in found if scope.admits(note.project)] or found
        return pick(part, found, lambda note: note.id, "No note has {} in its id. Try `memkit search`.")
