"""The one object that programs, commands, hooks and the MCP server use."""

from __future__ import annotations

import datetime as dt
import os
from collections.abc import Callable, Iterable, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypedDict, Unpack

from memkit.errors import BadInput, public
from memkit.store import sessions
from memkit.store.config import MAX_BUDGET, MIN_BUDGET
from memkit.store.filters import Filter
from memkit.store.notes import Note
from memkit.store.root import Store, default_root
from memkit.store.view import View
from memkit.text import dates

# A command should load only what it uses, so the methods import their own subjects.
if TYPE_CHECKING:
    from memkit.importers import Report
    from memkit.search import Results
    from memkit.store.backlog import Backlog
    from memkit.store.banks import Banks
    from memkit.store.rules import Rules
    from memkit.store.trash import Trash
    from memkit.sync import Synced

Texts = Iterable[str] | str


class Filters(TypedDict, total=False):
    project: str | None
    all_projects: bool
    tags: Texts
    type: str | None
    since: dt.date | str | None
    until: dt.date | str | None
    file: str | None
    archived: bool


def _filter(view: View, given: Filters) -> Filter:
    if unknown := given.keys() - Filters.__annotations__.keys():
        raise TypeError(f"unexpected keyword argument {min(unknown)!r}")
    tags, since, until, file = (given.get("tags") or (), given.get("since"), given.get("until"), given.get("file"))
    if file:  # Notes name files from the top of their repository.
        file, top = os.path.normpath(os.path.expanduser(file)), view.project and view.project.folder
        file = file.removeprefix(f"{top}/").replace("../", "")
    return view.scope(given.get("project"), given.get("all_projects", False))._replace(
        tags=(tags,) if isinstance(tags, str) else tuple(tags),
        type=given.get("type"),
        since=dates.parse(since) if since else None,
        until=dates.parse(until, last=True) if until else None,
        file=file,
        archived=given.get("archived", False),
    )


@public
class Memory:
    """A store of notes and a backlog, seen from one project. Every call reads the files afresh.

    `root` defaults to $CLAUDE_CONFIG_DIR, else ~/.claude. The project is the one named, else that of `cwd`,
    else that in which the Claude Code session began, else that of the working directory; with `cwd=False`
    there is none. `agent` (by default, whether Claude Code runs us) narrows reading to that project and
    global notes. `on_remark` hears of things worth a word, such as a skipped file or a removed secret.
    """

    def __init__(
        self,
        root: Path | str | None = None,
        *,
        cwd: Path | str | bool = True,
        project: str | None = None,
        session: str | None = None,
        agent: bool | None = None,
        on_remark: Callable[[str], None] = lambda remark: None,
    ) -> None:
        self.root = Path(os.path.abspath(os.path.expanduser(root))) if root else default_root()
        self.session = sessions.valid(session or os.environ.get("CLAUDE_CODE_SESSION_ID"))
        self.agent = os.environ.get("CLAUDECODE") == "1" if agent is None else agent
        self._cwd, self._project, self._on_remark = cwd, project, on_remark

    def view(self) -> View:
        """The store as it is at this moment. For memkit's own front ends."""
        store, cwd = Store(self.root, self._on_remark), self._cwd
        if cwd is True and os.path.exists("."):
            cwd = self._first_folder(store) or os.path.abspath(".")
        folder = Path(cwd) if isinstance(cwd, str | Path) else None
        return View(store, folder, self._project, self.session, self.agent)

    def _first_folder(self, store: Store) -> str:
        if not self.session:
            return ""
        folder = sessions.load(store, self.session).folder
        if not folder and (path := sessions.transcript(store, self.session)):
            from memkit.store.transcript import opening

            folder = first.cwd if (first := opening(path)) else ""
        return folder

    @property
    def backlog(self) -> Backlog:
        from memkit.store.backlog import Backlog

        return Backlog(self.view())

    @property
    def rules(self) -> Rules:
        from memkit.store.rules import Rules

        return Rules(self.view())

    @property
    def banks(self) -> Banks:
        from memkit.store.banks import Banks

        return Banks(self.view())

    @property
    def trash(self) -> Trash:
        from memkit.store.trash import Trash
        from memkit.sync import purge

        return Trash(self.view(), before_emptying=purge)

    def save(
        self,
        title: str = "",
        *,
        context: Texts = (),
        decisions: Texts = (),
        resolved: Texts = (),
        learned: Texts = (),
        todo: Texts = (),
        body: str = "",
        tags: Texts = (),
        type: str | None = None,
        date: dt.date | str | None = None,
        project: str | None = None,
        is_global: bool = False,
        supersedes: str | None = None,
        item: str | None = None,
        to: str | None = None,
        replace: bool = False,
    ) -> Note:
        """Write a note, or with `to` add to one. The same session and title update one note."""
        from memkit.store.writing import Draft, target

        if replace and not to:
            raise BadInput("--replace needs --to ID, the note whose sections are to be replaced.")
        if to and (date or project or is_global):
            raise BadInput("--to keeps the note's date and project. Leave out --date, --project and --global.")
        view, day = self.view(), dates.parse(date) if date else None
        sections = {"Context": context, "Decisions": decisions, "Resolved": resolved, "Learned": learned, "TODO": todo}
        draft = Draft(view, sections, body, tags, type)
        if to and not (draft.sections or body.strip() or tags or type or supersedes or item):
            raise BadInput("There is nothing to add to that note. Give the text with --learned, --todo or the like.")
        with view.writing():
            view.projects.require_on(view.project)
            old = target(view, to) if to else None
            owner = view.owner_of(old.project) if old else view.owner(project, is_global)
            if supersedes:
                draft.retire(supersedes, owner)
            if item:
                from memkit.store.backlog import Backlog

                sheet, entry = Backlog(view).find(item)
            note = draft.add_to(old, replace) if old else draft.save(title, owner, day)
            if item:
                Backlog(view).change(sheet, entry, note=note)
        return note

    def search(
        self,
        query: str,
        *,
        limit: int = 10,
        section: str | None = None,
        engine: str | None = None,
        regex: bool = False,
        **filters: Unpack[Filters],
    ) -> Results:
        """The notes that best match any typed text. `.elsewhere` counts those in other projects."""
        from memkit.search import search

        view = self.view()
        where = _filter(view, filters)._replace(section=section)
        chosen = engine or ("grep" if regex else view.store.config.engine)
        favour = view.project.names if view.project else frozenset[str]()
        return view.consult(
            lambda c: search(c, query, engine=chosen, where=where, limit=limit, regex=regex, favour=favour)
        )

    def recent(
        self, limit: int = 10, *, by_priority: bool = False, pinned: bool = False, **filters: Unpack[Filters]
    ) -> list[Note]:
        """The newest notes, or those that matter most, each with its priority and phase."""
        from memkit.store import listing

        view = self.view()
        where = _filter(view, filters)
        return view.consult(lambda catalog: listing.recent(view, catalog, where, max(limit, 0), by_priority, pinned))

    def show(self, *ids: str) -> list[Note]:
        """The notes with these ids, or unambiguous parts of ids. This counts as a use of each."""
        from memkit.store import priority

        view = self.view()
        notes = view.find(*ids)
        priority.count_use(view.store, notes)
        return notes

    def get(self, id: str) -> Note:
        """`show` for one note."""
        return self.show(id)[0]

    def timeline(self, id: str, *, around: int = 5) -> list[Note]:
        """A note among its neighbours in time from the same project, oldest first."""
        before, note, after = self.neighbours(id, around=around)
        return [*before, note, *after]

    def neighbours(self, id: str, *, around: int = 5) -> tuple[list[Note], Note, list[Note]]:
        """`timeline` in three parts."""
        from memkit.store import listing

        view = self.view()
        return view.consult(lambda catalog: listing.neighbours(view, catalog, id, max(around, 0)))

    def context(
        self, *, budget: int | None = None, project: str | None = None, conversation: Sequence[str] = ()
    ) -> str:
        """The briefing, in at most `budget` characters. `conversation` has the sessions to continue, if any."""
        from memkit import briefing

        view = self.view()
        if budget is not None and budget < MIN_BUDGET:
            raise BadInput(f"A briefing needs a budget of at least {MIN_BUDGET} characters.")
        if project:
            chosen = view.named(project)
            if not view.everything.admits(chosen.name):
                return ""
            view.project = chosen
        room = min(budget or view.store.config.budget, MAX_BUDGET)
        return "" if view.mode == "off" else view.consult(lambda c: briefing.write(view, c, room, conversation))

    def changelog(self, **filters: Unpack[Filters]) -> list[dict[str, Any]]:
        """For each note that has any, what was resolved and decided."""
        from memkit import changelog

        view = self.view()
        return view.consult(lambda catalog: changelog.entries(catalog, _filter(view, filters)))

    def pin(self, id: str, pinned: bool = True) -> Note:
        """Keep a note in every briefing, and out of the archive."""
        from memkit.store import writing

        with self.view().writing() as view:
            return writing.pin(view, id, pinned)

    def unpin(self, id: str) -> Note:
        return self.pin(id, False)

    def forget(self, *ids: str) -> list[Note]:
        """Move notes to the trash, with what was captured of their sessions."""
        from memkit.store import moving

        with self.view().writing() as view:
            return moving.forget(view, ids)

    def restore(self, *ids: str) -> list[Path]:
        """Bring notes back from the trash or the archive."""
        from memkit.store import moving

        with self.view().writing() as view:
            return moving.restore(view, ids)

    def share(self, id: str) -> Note:
        """Move a note into the repository's .claude/memory/, for the team."""
        from memkit.store import moving

        with self.view().writing() as view:
            return moving.share(view, view.find(id)[0])

    def prune(self, *, dry_run: bool = False, repository: bool = True) -> list[str]:
        """Archive what has aged, and describe each thing. `repository` includes a bank that lies in it."""
        from memkit.store import archive

        with self.view().writing() as view:
            return archive.prune(view, dry_run, repository)

    def project(self, mode: str | None = None) -> dict[str, Any]:
        """The current project. With a mode (on, private or off), set that first and move what is stored."""
        view, moved = self.view(), 0
        if mode:
            from memkit.store import modes

            with view.writing():
                moved = modes.set_mode(view, mode)
            view.reload()
        name, _, folder, _, branch = view.project or [None] * 5
        return {"name": name, "mode": view.mode, "folder": folder and str(folder), "branch": branch, "moved": moved}

    def projects(self) -> list[str]:
        """The names of the projects for which something has been written, private and off ones apart."""
        view = self.view()
        return sorted(project.name for project in view.projects.known() if view.everything.admits(project.name))

    def download_model(self, progress: Callable[[str], None] = lambda line: None) -> Path:
        """Fetch the semantic engine's model, which is memkit's only download, and embed the notes."""
        from memkit.search import model

        view = self.view()
        folder = model.download(view.store, progress)
        from memkit.search import semantic

        semantic.embed_all(view.store, view.select(view.everything), progress)
        return folder

    def capture(self, *transcripts: Path | str) -> list[Note]:
        """Make or update the captured note of each transcript. Returns the notes that changed."""
        from memkit.capture.keeper import Keeper

        keeper = Keeper(self.view().store)
        return [note for path in transcripts if (note := keeper.capture(Path(path), asked=True))]

    def import_from(self, tool: str, path: Path | str | None = None, **options: Any) -> Report:
        """Take in what claude-mem, ltm or memory-bank holds. Options: project, is_global, on_progress."""
        from memkit import importers

        return importers.import_from(self.view(), tool, path, **options)

    def sync(self, remote: str | None = None, *, confirm: Callable[[str, list[str]], bool] | None = None) -> Synced:
        """Exchange notes and backlog through git. A new remote needs `confirm(address, paths)` to agree."""
        from memkit.sync import sync

        return sync(self.view(), remote, confirm=confirm)

    def page(self, out: Path | str | None = None) -> Path:
        """Write the store as one self-contained HTML file."""
        from memkit import page

        return page.write(self.view(), out)

    def warm(self) -> None:
        """Bring the search cache up to date, so that the next search need not."""
        from memkit.search import index

        view = self.view()
        if view.store.config.indexed:
            view.consult(index.update)

    def status(self) -> dict[str, Any]:
        """What is stored, what is wired into Claude Code, and the last capture."""
        from memkit.claude import status

        return status.status(self.view())
