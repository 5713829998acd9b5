"""Build synthetic transcripts in the shape that Claude Code writes. Each call appends to the file."""

import json
import uuid
from datetime import UTC, datetime
from pathlib import Path
from typing import Any, Self


class Transcript:
    """`Transcript(path).user("Fix it").edit("app.py").claude("Fixed.")`. The file's stem is the id."""

    def __init__(
        self,
        path: Path,
        *,
        cwd: str | Path = "/home/dev/shop",
        branch: str = "main",
        entrypoint: str = "cli",
        time: float = 1_800_000_000,
    ) -> None:
        self.path, self.cwd, self.branch, self.entrypoint, self.time = (path, str(cwd), branch, entrypoint, time)
        path.parent.mkdir(parents=True, exist_ok=True)
        path.touch()

    def raw(self, data: bytes) -> Self:
        with self.path.open("ab") as file:
            file.write(data)
        return self

    def record(self, record: object) -> Self:
        return self.raw(json.dumps(record, separators=(",", ":")).encode() + b"\n")

    def message(self, role: str, content: object, **fields: Any) -> Self:
        """Append a message, one second after the last."""
        self.time += 1
        stamp = datetime.fromtimestamp(self.time, UTC).isoformat(timespec="milliseconds")
        return self.record(
            {
                "isSidechain": False,
                "type": role,
                "message": {"role": role, "content": content},
                "uuid": str(uuid.uuid4()),
                "timestamp": stamp.replace("+00:00", "Z"),
                "entrypoint": self.entrypoint,
                "cwd": self.cwd,
                "sessionId": self.path.stem,
                "gitBranch": self.branch,
                **fields,
            }
        )

    def user(self, text: str, **fields: Any) -> Self:
        return self.message("user", text, **fields)

    def claude(self, text: str, **fields: Any) -> Self:
        return self.message("assistant", [{"type": "text", "text": text}], **fields)

    def tool(self, name: str, arguments: object, output: str = "", *, failed: bool = False, **fields: Any) -> Self:
        """Append a call and its result, whose record gets the `fields`."""
        call = f"toolu_{uuid.uuid4().hex}"
        self.message("assistant", [{"type": "tool_use", "id": call, "name": name, "input": arguments}])
        result = {"tool_use_id": call, "type": "tool_result", "content": output, "is_error": failed}
        return self.message("user", [result], **fields)

    def bash(self, command: str, output: str = "", *, failed: bool = False) -> Self:
        return self.tool("Bash", {"command": command}, "Exit code 1\n" * failed + output, failed=failed)

    def edit(self, path: str, *, failed: bool = False) -> Self:
        return self.tool("Edit", {"file_path": str(Path(self.cwd, path))}, failed=failed)

    def compact(self, summary: str) -> Self:
        self.record({"type": "system", "subtype": "compact_boundary"})
        return self.user(f"This session is being continued.\n\nSummary:\n{summary}", isCompactSummary=True)

    def work(self, request: str = "Add retries to the client", answer: str = "Added three retries.") -> Self:
        """Append one turn that is worth a note."""
        return self.user(request).edit("client.py").claude(answer)

    def fork(self, path: Path) -> Self:
        """Copy the records so far into a new session, as `--fork-session` does."""
        fork = type(self)(path, cwd=self.cwd, branch=self.branch, entrypoint=self.entrypoint, time=self.time)
        for line in self.path.read_bytes().splitlines():
            fork.record({**json.loads(line), "sessionId": path.stem})
        return fork
