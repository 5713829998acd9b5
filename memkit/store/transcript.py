"""Read Claude Code's transcript files, whose format is undocumented: trust no field to have any shape."""

import json
import os
import re
from collections.abc import Iterator
from datetime import datetime
from pathlib import Path
from typing import Any, NamedTuple

from memkit.text import encodable
from memkit.text.redact import redact

Record = dict[str, Any]

LONGEST_LINE = 16 << 20  # room for a prompt with pasted images
_WRAPPED = (
    r"(?s)(?<!`)<((?:memkit|local-command)-[\w-]{1,40}|ide_\w{1,40}|system-reminder|task-notification)"
    r"(?: [^<>]{0,400})?>.*?(?:</\1>|\Z)"
)
_ESCAPES = r"\x1b(?:\[[0-9;?]{0,40}[A-Za-z]|\][^\x07\x1b]{0,400}(?:\x07|\x1b\\))?|\x00"


def lines(path: Path, offset: int = 0) -> Iterator[tuple[bytes, int]]:
    """Yield each complete line with the offset after it. An overlong one comes back empty."""
    with path.open("rb", buffering=1 << 18) as file:
        file.seek(offset)
        overlong = False
        while line := file.readline(LONGEST_LINE):
            offset += len(line)
            complete = line[-1] == ord("\n")
            if complete:
                yield b"" if overlong else line, offset
            elif len(line) < LONGEST_LINE:
                if not overlong and parse(line):  # whole but for its line end
                    yield line, offset
                return
            overlong = not complete


def parse(line: bytes) -> Record:
    """Return the record on a line, or an empty one."""
    try:
        return mapping(json.loads(line.decode("utf-8", "replace").removeprefix("\ufeff")))
    except (ValueError, RecursionError):
        return {}


def is_bookkeeping(line: bytes) -> bool:
    """Recognise the bulk of a transcript without parsing it. When in doubt, the answer is no."""
    if line.startswith((b'{"type":"api-', b'{"type":"call-', b'{"type":"file-', b'{"type":"queue-')):
        return True
    head = line[:400]
    return b'"type":"progress"' in head or (b'"attachment":{' in head and b'"queued_command"' not in head)


def mapping(value: object) -> Record:
    return value if isinstance(value, dict) else {}


def string(record: Record, key: str) -> str:
    value = record.get(key)
    return value if isinstance(value, str) else ""


def blocks(content: object) -> list[Record]:
    if isinstance(content, str):
        return [{"type": "text", "text": content}]
    return [block for block in content if isinstance(block, dict)] if isinstance(content, list) else []


def text_of(content: object) -> str:
    return "\n".join(string(block, "text") for block in blocks(content) if block.get("type") == "text")


def clean(text: str, limit: int = LONGEST_LINE) -> str:
    """Make text safe to keep. Secrets go before any cutting, as half a secret is not recognised."""
    if "\x1b" in text or "\x00" in text:
        text = re.sub(_ESCAPES, "", text)
    if "<" in text:
        text = re.sub(_WRAPPED, "", text)
    return encodable(cut(redact(text)[0].strip(), limit))


def cut(text: str, limit: int) -> str:
    """Drop the middle of a long text: requests, conclusions and errors stand at one end or the other."""
    return text if len(text) <= limit else f"{text[: limit * 2 // 3]}…\n\n…{text[-(limit // 3) :]}"


def seconds(timestamp: str) -> float:
    try:
        return datetime.fromisoformat(timestamp).timestamp()
    except (ValueError, OverflowError, OSError):
        return 0.0


class Opening(NamedTuple):
    cwd: str
    scripted: bool
    uuid: str
    session: str
    time: float


def opening(path: Path) -> Opening | None:
    """Return what the main conversation's first message says of the session."""
    for line, _ in lines(path):
        record = {} if is_bookkeeping(line) else parse(line)
        if record.get("type") in ("user", "assistant") and not record.get("isSidechain"):
            cwd, uuid, session, time = (string(record, key) for key in ("cwd", "uuid", "sessionId", "timestamp"))
            # The editor extensions and the desktop app use the SDK too, but under entry points of their own.
            scripted = string(record, "entrypoint").startswith(("sdk", "claude-code-github-action"))
            return Opening(cwd.replace("\0", ""), scripted, uuid, session, seconds(time))
    return None


def folder_of(history: Path) -> str:
    """Where the sessions in one of Claude Code's projects/ folders began. Its name cannot be read backwards."""
    openings = (opening(path) for path in sorted(history.glob("*.jsonl")) if os.access(path, os.R_OK))
    return next((first.cwd for first in openings if first and first.cwd), "")


def uuids(path: Path) -> set[str]:
    """Return the uuids of a transcript's records. Quotes within strings are escaped, so only keys match."""
    find = re.compile(rb'"uuid": ?"([\w-]{1,100})"').findall
    return {uuid.decode() for line, _ in lines(path) for uuid in find(line)}
