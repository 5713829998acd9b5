"""`memkit watch`: capture, a warm cache and a briefing file, for those who cannot use hooks."""

import threading
import time
from collections.abc import Callable
from pathlib import Path

from watchdog import events
from watchdog.observers import Observer
from watchdog.observers.api import BaseObserver
from watchdog.observers.polling import PollingObserver

from memkit.capture.keeper import Keeper
from memkit.errors import MemkitError, disk_errors
from memkit.memory import Memory
from memkit.store import files, log, places, sessions
from memkit.text import blocks

QUIET_SECONDS, RESCAN_SECONDS = 0.3, 60


class _Cue(events.FileSystemEventHandler):
    """Events can be lost or misleading, so one only says that it is time to look at the files again."""

    def __init__(self) -> None:
        self.changed = threading.Event()

    def on_any_event(self, event: events.FileSystemEvent) -> None:
        if event.event_type not in ("opened", "closed_no_write"):
            self.changed.set()


def _observe(folders: dict[Path, bool], cue: _Cue) -> BaseObserver:
    def start(observer: BaseObserver) -> BaseObserver:
        for folder, recursive in folders.items():
            observer.schedule(cue, str(folder), recursive=recursive)
        observer.start()
        return observer

    try:
        return start(Observer())
    except OSError:  # The system's limit on watches.
        return start(PollingObserver(timeout=5))


def _sizes(memory: Memory) -> dict[Path, int]:
    return {path: path.stat().st_size for path in memory.root.glob("projects/*/*.jsonl") if path.is_file()}


def _refresh(memory: Memory, context: Path | None) -> None:
    memory.warm()
    if context:
        briefing = memory.context().replace(" @", " \\@")  # In a CLAUDE.md, @word would import a file.
        text = files.read_exact(context)
        if (new := blocks.set_block(text, "briefing", briefing, context)) != text:
            files.write(context.resolve(), new)


def watch(memory: Memory, context: Path | None, tell: Callable[[str], None]) -> None:
    """Run until interrupted. Transcripts are taken in when they grow; older ones are left to `capture --all`."""
    view, cue = memory.view(), _Cue()
    for folder in (view.store.memory, memory.root / "projects"):
        files.make_folder(folder)
    folders = {memory.root: False, memory.root / "projects": True}
    folders |= {p.folder.resolve(): True for p in places.visible(view.projects, view.project) if p.kind != "auto"}
    observer, sizes = _observe(folders, cue), _sizes(memory)
    try:
        _refresh(memory, context)
        tell(f"Watching {memory.root}. Ctrl-C stops.")
        while True:
            cue.changed.wait(RESCAN_SECONDS)
            time.sleep(QUIET_SECONDS)
            cue.changed.clear()
            try:
                with disk_errors():
                    keeper = Keeper(memory.view().store)
                    for path, size in _sizes(memory).items() if sessions.switch() != "off" else ():
                        if sizes.get(path) != size:
                            sizes[path] = size
                            if note := keeper.capture(path):
                                tell(f"Captured {note.id}")
                    _refresh(memory, context)
            except MemkitError as error:
                log.record(view.store, str(error))
                tell(str(error))
    finally:
        observer.stop()
