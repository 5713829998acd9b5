"""What memkit does on each of Claude Code's events."""

import os
import time
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from typing import TYPE_CHECKING, Any

from memkit.errors import CacheCold, MemkitError
from memkit.hooks import background
from memkit.store import files, sessions
from memkit.store.config import MAX_BUDGET
from memkit.store.root import Store

if TYPE_CHECKING:
    from memkit.memory import Memory
    from memkit.store.view import View

SHORT = 250_000  # bytes
AT_ONCE = 2_000_000  # Unread bytes of a transcript that a starting session waits for.


class Hook:
    def __init__(self, store: Store, payload: dict[str, Any], session: str) -> None:
        self.store, self.payload, self.session = store, payload, session
        self.event = self.text("hook_event_name")
        self.record = sessions.load(store, session)
        if not self.record.folder:
            self.record = self.record._replace(folder=os.environ.get("CLAUDE_PROJECT_DIR") or self.text("cwd"))
        scripted = os.environ.get("CLAUDE_CODE_ENTRYPOINT", "").startswith("sdk")
        self.counts = sessions.switch() == "on" or not scripted
        self.later: list[Callable[[], object]] = []

    def text(self, key: str) -> str:
        return value if isinstance(value := self.payload.get(key), str) else ""

    def memory(self) -> "Memory":
        from memkit.memory import Memory

        return Memory(self.store.root, cwd=self.record.folder or True, session=self.session, agent=True)

    def remember(self, alive: bool = True, **changes: Any) -> None:
        self.record = self.record._replace(transcript=self.text("transcript_path") or self.record.transcript, **changes)
        if self.counts:  # A script that continues a session does not take it over.
            process = int(number) if alive and (number := os.environ.get("CLAUDE_PID", "")).isdecimal() else 0
            self.record = self.record._replace(process=process, born=sessions.birth(process))
        with suppress(OSError):  # A store that cannot be written can still brief.
            sessions.save(self.store, self.session, self.record)
            if self.counts:
                sessions.set_unfinished(self.store, self.session, True)

    def is_on(self, view: "View") -> bool:
        if view.mode == "off":
            sessions.pause(self.store, self.session)
        else:
            sessions.resume(self.store, self.session, self.text("transcript_path"))
        return view.mode != "off"

    def recover(self, candidates: list[str], conversation: list[str]) -> None:
        """Capture the sessions that stopped unfinished; at once, the one that the briefing will continue."""
        stopped = {*sessions.unfinished(self.store)} - {*sessions.running(self.store), self.session}
        for session in (conversation or [id for id in candidates if id in stopped])[:1]:
            if sessions.unread(self.store, session) < AT_ONCE:
                try:
                    background.capture(self.store, session, wait=1)
                except (MemkitError, OSError) as error:
                    background.failed(self.store, "Capture", error)
        self.later += [partial(step, self.store, id) for step in background.ENDING for id in stopped]

    def start(self) -> str:
        memory, source = self.memory(), self.text("source")
        view = memory.view()
        if not self.is_on(view) or not view.project:
            return ""
        name, worktree = view.project.name, str(view.project.folder)
        self.remember(project=name, offered="" if source == "compact" else self.record.offered)
        earlier = [s for s in reversed(sessions.starts(self.store)) if s.session != self.session]
        cleared = [s.session for s in earlier if (s.process, s.worktree) == (self.record.process, worktree)]
        conversation = {"compact": [self.session], "clear": cleared[: 5 if self.record.process else 1]}.get(source, [])
        if self.counts and source != "compact":
            with suppress(OSError):
                sessions.count_start(self.store, self.session, name, worktree, self.record.process)
        if self.session != sessions.PROBE:
            self.recover([s.session for s in earlier if s.project == name], conversation)
        if source in ("resume", "fork"):
            return ""
        if not os.environ.get("CLAUDE_PLUGIN_ROOT"):
            return memory.context(conversation=conversation)
        from memkit.claude import wiring

        # A plugin cannot add to CLAUDE.md, so its hook brings the instructions, within the same limit.
        told = wiring.plugin_instructions()
        budget = min(self.store.config.budget, MAX_BUDGET - len(told))
        return told + memory.context(budget=budget, conversation=conversation)

    def recall(self) -> str:
        from memkit.hooks import offers

        if self.event == "UserPromptSubmit" and not self.text("prompt").startswith("<task-notification>"):
            self.remember(prompted=time.time())
        view = self.memory().view()
        if not self.is_on(view) or not view.store.config.recall or not view.store.config.indexed:
            return ""
        try:
            text, marks = offers.offer(view, self.payload, self.record.offered.split())
        except CacheCold:
            self.later.append(self._warm)
            return ""
        if marks:
            self.remember(offered=" ".join([self.record.offered, *marks]))
        return text

    def turn(self) -> str:
        if self.counts:
            self.remember()
            answer = self.text("last_assistant_message")
            self.later.append(partial(background.capture, self.store, self.session, answer=answer))
        return ""

    def end(self) -> str:
        if self.counts:
            self.remember(alive=False)
            self.later += [partial(step, self.store, self.session) for step in background.ENDING] + [self._tidy]
        return ""

    def is_quick(self) -> bool:
        """Whether the first thing left for later is the capture of a short transcript."""
        path = self.record.transcript
        return HANDLERS[self.event] in (Hook.turn, Hook.end) and os.path.isfile(path) and os.path.getsize(path) < SHORT

    def _warm(self) -> None:
        with files.locked(self.store.state / "warm.lock", 0) as held:
            if held:
                self.memory().warm()

    def _tidy(self) -> None:
        sessions.sweep(self.store)
        if self.store.config.auto_prune:
            self.memory().prune(repository=False)


HANDLERS = {
    "SessionStart": Hook.start,
    "UserPromptSubmit": Hook.recall,
    "PostToolUseFailure": Hook.recall,
    "Stop": Hook.turn,
    "PostCompact": Hook.turn,
    "SessionEnd": Hook.end,
}
