"""What the commands print. Results go to stdout and remarks to stderr, with no control characters in either."""

import io
import json
import os
import re
import sys
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from functools import cache
from typing import TYPE_CHECKING, Any

from memkit.errors import MemkitError, disk_errors
from memkit.memory import Memory
from memkit.store.notes import Note
from memkit.text import display

if TYPE_CHECKING:
    from memkit.search import Hit

HIT = 240  # characters for each hit, so that ten and a remark fit in 2,500
FOR_CLAUDE = 25_000  # Claude Code shows only a preview of much more than this
NO_NOTES = "No notes match."
_HIT_KEYS = ("score", "line", "snippet", "superseded_by")
_BOLD, _DIM, _MATCH = "1", "2", "1;33"


@contextmanager
def one_line_errors() -> Iterator[None]:
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(encoding="utf-8", errors="replace")
    try:
        with disk_errors():
            try:
                yield
                sys.stdout.flush()
            except BrokenPipeError:  # `| head`
                os._exit(0)
    except MemkitError as error:
        remark(f"memkit: {' '.join(str(error).split())}")
        sys.exit(1)
    except KeyboardInterrupt:
        sys.exit(130)


def memory() -> Memory:
    return Memory(on_remark=cache(remark))  # Each remark is made once.


def for_claude() -> bool:
    return os.environ.get("CLAUDECODE") == "1"


def piped() -> bool:
    return not (sys.stdout.isatty() or for_claude())


def remark(text: str) -> None:
    print(display.plain(text), file=sys.stderr)


def say(text: str, rest: str = "") -> None:
    """Print a result. `rest` tells Claude how to get what its budget cuts off."""
    if for_claude() and len(text) > FOR_CLAUDE:
        text = f"{text[:FOR_CLAUDE]}\n[{len(text) - FOR_CLAUDE:,} more characters. {rest}]"
    if text:
        print(display.plain(text))


def say_json(value: object) -> None:
    text = json.dumps(value, ensure_ascii=False, indent=2, default=str)
    print(re.sub("[\x7f-\x9f]", lambda match: f"\\u{ord(match[0]):04x}", text))


def result(as_json: bool, value: object, text: str, nothing: str = "", rest: str = "") -> None:
    """Print a command's result in the form asked for. With no text to print, remark that there is `nothing`."""
    if as_json:
        say_json(value)
    elif text:
        say(text, rest)
    elif nothing:
        remark(nothing)


def say_paths(found: Sequence["Note | Hit"]) -> None:
    for entry in found:
        print(display.plain(str(entry.path)))


def _style(text: str, style: str) -> str:
    coloured = sys.stdout.isatty() and not os.environ.get("NO_COLOR") and os.environ.get("TERM") != "dumb"
    return f"\x1b[{style}m{display.plain(text)}\x1b[0m" if coloured else display.plain(text)


def _facts(note: Note, *more: str | None) -> str:
    kind = {"auto": "auto memory", "repo": "repository", "repo-bank": "repository"}.get(note.kind)
    project = note.project or "global"
    return "  ".join(filter(None, (str(note.date), "…" * (len(project) > 40) + project[-40:], kind, *more)))


def notes(found: list[Note], as_json: bool, marked: str = "") -> None:
    if as_json:
        say_json([note.as_dict() for note in found])
    else:
        for note in found:
            facts = _facts(note, "pinned" * note.pinned, note.phase and f"{note.phase} {note.priority:.2f}")
            print(f"{'> ' * (note.id == marked)}{_style(note.id, _BOLD)}  {_style(facts, _DIM)}")
            say(f"  {display.shorten(note.title, 120)}")
    if not found:
        remark(NO_NOTES)


def _hit(hit: "Hit") -> None:
    id = hit.id[-110:]  # Any unambiguous part names a note.
    facts = _facts(hit.note, f"line {hit.line}", hit.superseded_by and f"superseded by {hit.superseded_by[-60:]}")
    room = max(HIT - len(id + facts) - 6, 0)
    start = max(min(hit.matches[0][0] - room // 3, len(hit.snippet) - room), 0) if hit.matches else 0
    end, pieces = start + room, []
    for first, last in hit.matches:
        if start <= first < end:
            pieces += [display.plain(hit.snippet[start:first]), _style(hit.snippet[first : min(last, end)], _MATCH)]
            start = min(last, end)
    print(f"{_style(id, _BOLD)}  {_style(facts, _DIM)}\n  {''.join(pieces)}{display.plain(hit.snippet[start:end])}")


def search(words: Sequence[str], *, as_json: bool, paths: bool, **options: Any) -> None:
    hits = memory().search(" ".join(words), **options)
    if as_json:
        say_json([{**hit.note.as_dict(), **{key: getattr(hit, key) for key in _HIT_KEYS}} for hit in hits])
    elif paths:
        say_paths(hits)
    else:
        for hit in hits:
            _hit(hit)
    if not hits:
        remark(NO_NOTES)
    if hits.elsewhere and not options.get("project"):
        remark(f"{hits.elsewhere} more in other projects: add --all-projects.")
