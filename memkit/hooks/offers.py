"""The notes offered, unasked, for a prompt or a failed command."""

from typing import Any

from memkit.search import Hit, recall
from memkit.store import sessions
from memkit.store.catalog import Catalog
from memkit.store.view import View
from memkit.text import display
from memkit.wording import FRAME, launcher, origin, quoted, size

BUDGET = 1000


def offer(view: View, payload: dict[str, Any], offered: list[str]) -> tuple[str, list[str]]:
    """The text to inject, and the marks of the notes in it."""
    agent = sessions.valid(payload.get("agent_id")) or ""  # A subagent has a context of its own.
    own = [view.session, *sessions.progress(view.store, view.session or "").parents.split()]  # A fork has parents.

    def find(catalog: Catalog) -> list[Hit]:
        skip = {note.id for session in own for note in catalog.select(view.nearby, "session = ?", session)}
        match payload:
            case {"hook_event_name": "UserPromptSubmit", "prompt": str(prompt)}:
                return recall.for_prompt(catalog, prompt, where=view.nearby, skip=skip)
            case {"tool_input": {"command": str(command)}, "error": str(error)} if not payload.get("is_interrupt"):
                return recall.for_error(catalog, command, error, where=view.nearby, skip=skip)
        return []

    found = [hit for hit in view.consult(find, patient=False) if agent + hit.note.mark not in offered]
    written = {hit.note.session for hit in found if hit.note.kind == "written"}
    hits = [hit for hit in found if hit.note.kind != "captured" or hit.note.session not in written - {None}]
    about = "may bear on this" if "prompt" in payload else "met this error before"
    opening = f"<memkit-recall>\n{FRAME} These {about}; read one with {launcher(view, 'show')} 'ID'.\n"
    closing, lines, marks = "</memkit-recall>", "", []
    for number, hit in enumerate(hits):
        retired = f" (superseded by [{hit.superseded_by}])" if hit.superseded_by else ""
        head = f"- [{hit.id}] {hit.date}{origin(hit.note)}{retired}: "
        room = (BUDGET - size(opening + lines + closing)) // (len(hits) - number) - size(head) - 1
        if room > 40:
            width = room - (size(hit.snippet) - len(hit.snippet))
            lines += quoted(head + display.shorten(hit.snippet, max(width, room // 2))) + "\n"
            marks.append(agent + hit.note.mark)
    return (opening + lines + closing if lines else ""), marks
