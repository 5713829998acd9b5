"""The MCP server: `Memory` for Claude Desktop and other clients, over stdio."""

import functools
import os
import uuid
from typing import Annotated, Any, Literal

from mcp.types import ToolAnnotations
from pydantic import Field

from memkit.errors import BadInput
from memkit.memory import Memory
from memkit.server.base import Server, remarks
from memkit.store.banks import DOCUMENTS
from memkit.store.notes import Note
from memkit.text import display

BUDGET = 25_000  # characters of notes in one answer
READS = ToolAnnotations(read_only_hint=True, open_world_hint=False)
ADDS = ToolAnnotations(read_only_hint=False, destructive_hint=False, open_world_hint=False)
REPLACES = ToolAnnotations(read_only_hint=False, destructive_hint=True, open_world_hint=False)
Count = Annotated[int, Field(ge=1, le=50)]
Scope = Literal["auto", "global", "project", "repo"]
Texts = list[str] | str | None
server = Server()
tool, resource = server.add_answer, server.add_text


def _brief(note: Note) -> dict[str, Any]:
    return {"id": note.id, "date": note.date, "project": note.project, "title": note.title[:120]}


def _bank(memory: Memory, scope: Scope) -> Any:
    project = memory.project()["name"] if scope == "project" else None
    if scope == "project" and not project:
        raise BadInput("No project is selected. Call select_project first.")
    return memory.banks.choose(project=project, is_global=scope == "global", repo=scope == "repo")


@tool(READS)
def briefing() -> object:
    """Open work, where the last session stopped, and the notes that matter most. Call this first."""
    server.conversation = str(uuid.uuid4())
    if text := server.memory().context():
        return f"{text}\nIn place of those shell commands, use the tools get, search and backlog."
    return "Nothing is remembered here yet."


@tool(READS)
def search(
    query: str,
    limit: Count = 10,
    all_projects: bool = False,
    tags: Texts = None,
    type: str | None = None,
    since: str | None = None,
    until: str | None = None,
    archived: bool = False,
) -> object:
    """Find notes by keywords or a question. Returns a compact list; read hits with `get`."""
    filters: Any = {"tags": tags or (), "type": type, "since": since, "until": until, "archived": archived}
    hits = server.memory().search(query, limit=limit, all_projects=all_projects, **filters)
    if hits.elsewhere:
        remarks.get().append(f"{hits.elsewhere} more in other projects: set all_projects.")
    return [
        {**_brief(hit.note), "snippet": hit.snippet}
        | ({"superseded_by": hit.superseded_by} if hit.superseded_by else {})
        for hit in hits
    ]


@tool(READS)
def get(ids: Annotated[list[str], Field(min_length=1, max_length=20)], section: str | None = None) -> object:
    """Read notes, whole or one section of each. Any unambiguous part of an id will do."""
    notes = server.memory().show(*ids)
    return display.labelled({note.id: note.section(section) if section else note.text for note in notes}, BUDGET)


@tool(READS)
def timeline(id: str, around: Count = 5) -> object:
    """The notes before and after one, in the same project."""
    return [_brief(note) for note in server.memory().timeline(id, around=around)]


@tool(READS)
def recent(limit: Count = 10, all_projects: bool = False, by_priority: bool = False) -> object:
    """The newest notes, or those that matter most."""
    return [_brief(note) for note in server.memory().recent(limit, all_projects=all_projects, by_priority=by_priority)]


@tool(ADDS)
def save(
    title: str = "",
    context: str = "",
    decisions: Texts = None,
    resolved: Texts = None,
    learned: Texts = None,
    todo: Texts = None,
    body: str = "",
    tags: Texts = None,
    type: str | None = None,
    item: str | None = None,
    to: str | None = None,
    supersedes: str | None = None,
    is_global: bool = False,
) -> object:
    """Save a summary; the same title again updates it. `to` adds to a note, `item` links it from the backlog."""
    given: Any = {name: value for name, value in locals().items() if value}
    return f"Saved {server.memory().save(**given).id}"


@tool(REPLACES)
def forget(ids: Annotated[list[str], Field(min_length=1)]) -> object:
    """Move notes to the trash, from which the user can restore them."""
    return "Forgot " + ", ".join(note.id for note in server.memory().forget(*ids))


@tool(ADDS)
def backlog(
    action: Literal["list", "add", "start", "hold", "done"] = "list",
    item: str = "",
    reason: str | None = None,
    note: str | None = None,
) -> object:
    """List the open items, or change one. `item` is the text to add, or any part of an item's text."""
    items = server.memory().backlog
    if action == "list":
        return [entry.as_dict() for entry in items.list() if entry.status != "done"][:100]
    return getattr(items, action)(item, note=note, **({"reason": reason} if action == "hold" else {})).as_dict()


@tool(READS)
def status() -> object:
    """The store, the selected project and the known projects."""
    memory = server.memory()
    return {**memory.status(), "projects": memory.projects()}


@tool(ADDS)
def select_project(project: str) -> object:
    """Work in this project from now on: a name (new or known), a folder's path, or "global" for none."""
    folder = os.path.expanduser(project) if project.startswith(("/", "~")) else ""
    if folder and not os.path.isdir(folder):
        raise BadInput(f"There is no folder {folder}. Give an existing one, or a name.")
    name = "" if folder or project == "global" else server.memory().view().named(project).name
    chosen = Memory(cwd=folder or False, project=name, agent=True).project()
    if chosen["name"] != server.home["name"]:
        if server.home["mode"] != "on":
            raise BadInput(f"Memory for this project is {server.home['mode']}, so the server stays within it.")
        if chosen["mode"] != "on" and (server.home["name"] or not folder):
            raise BadInput(f"Memory for {project} is {chosen['mode']}. It is open only from its own folder.")
    server.folder, server.project = folder or False, name
    return chosen


@tool(READS)
def list_banks() -> object:
    """The memory banks (six standing documents each), and which is in use."""
    return server.memory().banks.describe()


@tool(READS)
def read_bank(document: str | None = None, scope: Scope = "auto") -> object:
    """One document of a bank, or all of them."""
    memory = server.memory()
    return display.labelled(memory.banks.read(document, bank=_bank(memory, scope)), BUDGET * 2) or "Empty."


@tool(REPLACES)
def update_bank(changes: dict[str, str | dict[str, str]], scope: Scope = "auto") -> object:
    """Replace documents ({name: text}) or sections ({name: {section: text}}), all or none. The names:
    projectbrief, productContext, systemPatterns, techContext, activeContext, progress."""
    memory = server.memory()
    return memory.banks.update(changes, bank=_bank(memory, scope)).as_dict()


def _documents(name: str | None = None) -> str:
    return "\n\n".join(server.memory().banks.read(name).values())


def _backlog() -> str:
    return "".join(f"- ({item.status}) {item.describe()}\n" for item in server.memory().backlog.list())


resource("backlog", "The backlog of this project", _backlog)
resource("bank", "Which bank is in use", lambda: server.memory().banks.choose().as_dict(), "application/json")
resource("bank/all", "All documents of the bank in use", _documents)
for _name in DOCUMENTS:
    resource(f"bank/{_name}", f"The document {_name} of the bank in use", functools.partial(_documents, _name))
